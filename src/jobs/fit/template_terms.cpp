#include "jobs/fit/template_terms.hpp"

#include <algorithm>
#include <numeric>

#include "core/support/text.hpp"
#include "jobs/fit/binning.hpp"

namespace hemera {

namespace {

StepCurve curve_of(const Template& source, const Numbers& contents) {
    return {std::make_shared<const Numbers>(source.edges()), contents};
}

double content_in(const Intervals& intervals, const Template& source, const Numbers& contents) {
    const Numbers inside = curve_of(source, contents).contents_in(intervals);
    return std::accumulate(inside.begin(), inside.end(), 0.0);
}

/// Sorts the parameters of a term's formula into its factors and its constants.
class FactorFinder {
  public:
    FactorFinder(const FitCard& card, TemplateTerm& term) : card_(card), term_(term) {}

    /// `is_factor` tells whether the whole formula is this part times something else.
    void search(const jit::Formula& part, bool is_factor) {
        if (part.kind == jit::Formula::Kind::name) return search_name(part.name, is_factor);
        const bool is_product = part.is_call("*", 2) || part.is_call("neg", 1);
        for (std::size_t i = 0; i < part.arguments.size(); ++i)
            search(part.arguments[i], is_factor && (is_product || (i == 0 && part.is_call("/", 2))));
    }

  private:
    void search_name(const std::string& name, bool is_factor) {
        // A second visit finds all that further ones would.
        if (++visits_[{name, is_factor}] > 2) return;
        const Entry* derived = card_.all.find("derived");
        if (const Entry* formula = derived != nullptr ? derived->find(name) : nullptr)
            return search(jit::parse_formula(formula->formula().text), is_factor);
        const auto parameter = std::ranges::find(card_.parameters, name, &FitParameter::name);
        if (parameter == card_.parameters.end()) return;
        const auto index = static_cast<std::size_t>(parameter - card_.parameters.begin());
        if (is_factor && term_.factors.insert(index).second) return;
        if (!parameter->is_fixed) {
            throw InputError(
                "{}: a workspace can only scale a template by a product of different parameters, and {} enters '{}' in "
                "another way. Fix it, or make the whole formula a parameter.",
                term_.size.place, name, excerpt(term_.size.text));
        }
        term_.constants.insert(index);
    }

    const FitCard& card_;
    TemplateTerm& term_;
    std::map<std::pair<std::string, bool>, int> visits_;
};

class TermFinder {
  public:
    TermFinder(const FitCard& card, const SampleModel& model, Intervals bins)
        : card_(card), model_(model), bins_(std::move(bins)) {}

    /// Adds the terms of a density that keeps its own yield.
    void add(const Entry& name) {
        const Entry& table = table_of(name);
        if (shape_of(table) != "sum") return add_with_scale(table);
        if (const Entry* fractions = table.find("fractions")) {
            throw InputError("{}: a workspace has no `fractions`. Give the sum `yields`, or each template a `scale`.",
                             fractions->place());
        }
        const Entry* yields = table.find("yields");
        for (std::size_t i = 0; const Entry& member : table.required("of").elements()) {
            if (yields == nullptr) {
                add(member);
            } else {
                add_with_yield(table_of(member), yields->formulas()[i++], range_of_yields(table));
            }
        }
    }

    std::vector<TemplateTerm> terms;

  private:
    const Entry& table_of(const Entry& name) const { return card_.all.required("densities").required(name.text()); }
    static std::string shape_of(const Entry& table) { return lower_case(table.required("shape").text()); }

    Intervals range_of_yields(const Entry& sum) const {
        const std::size_t axis = model_.axes[0];
        const Entry* name = sum.find("range");
        if (name == nullptr) return model_.columns[axis].selected;
        return region_of(card_.all.required("ranges").required(name->text()), model_.columns, {axis}).at(axis);
    }

    TemplateTerm& new_term(const Entry& table, UserFormula size) {
        if (shape_of(table) != "template") {
            throw InputError("{}: a workspace holds only templates and their sums, and '{}' has the shape {}. {}.",
                             table.place(), table.name(), shape_of(table),
                             shape_of(table) == "histogram"
                                 ? "Give it shape = \"template\" and errors = false"
                                 : "Make it a template, or set limits with hepstats, which takes any density");
        }
        const Template* source = *std::ranges::find(model_.templates, table.name(), &Template::name);
        TemplateTerm& term = terms.emplace_back(TemplateTerm{source, bins_, std::move(size)});
        FactorFinder(card_, term).search(jit::parse_formula(term.size.text), true);
        return term;
    }

    void add_with_scale(const Entry& table) {
        const Entry* scale = table.find("scale");
        new_term(table, scale != nullptr ? scale->formula() : UserFormula{"1", table.place()});
    }

    /// A yield normalises its density, which pyhf cannot do. So the density's total must be a constant.
    void add_with_yield(const Entry& table, const UserFormula& yield, const Intervals& range) {
        // This allows for histograms that were normalised in single precision.
        constexpr double tolerance = 1e-6;
        if (shape_of(table) == "sum") {
            throw InputError(
                "{}: a workspace cannot give one yield to the whole sum '{}'. Leave out `yields`, and give each "
                "template a `scale`.",
                yield.place, table.name());
        }
        TemplateTerm& term = new_term(table, yield);
        const Template& source = *term.source;
        term.normalisation = 1 / content_in(range, source, source.nominal.contents);
        const auto changes_total = [&](const Numbers& contents) {
            return std::abs(content_in(range, source, contents) * term.normalisation - 1) > tolerance;
        };
        for (const Template::Variation& variation : source.variations) {
            if (std::ranges::any_of(variation.contents, changes_total)) {
                throw InputError(
                    "{}: the variation {} changes the total of '{}', and a workspace cannot normalise that to a yield. "
                    "Leave out `yields` and give each template a `scale`, or give the variation the template's total.",
                    source.place, variation.name, source.name);
            }
        }
    }

    const FitCard& card_;
    const SampleModel& model_;
    Intervals bins_;
};

}  // namespace

Numbers TemplateTerm::in_bins(const Numbers& contents, double factor) const {
    const StepCurve curve = curve_of(*source, contents);
    Numbers sums;
    for (const auto& [from, to] : bins) sums.push_back(factor * curve.content_between(from, to).constant());
    return sums;
}

std::vector<TemplateTerm> template_terms(const FitCard& card, const SampleModel& model, const SampleData& data) {
    const Entry& density = *model.card.density;
    if (!data.binning) {
        throw InputError("{}: a workspace holds only binned fits, and '{}' is fitted to events. Set binned = true.",
                         density.place(), density.text());
    }
    if (data.binning->is_weighted) {
        throw InputError("{}: a workspace holds only counts, and the data of '{}' are weighted. Give unweighted data.",
                         density.place(), density.text());
    }
    Intervals bins;
    for (const BinRow<double>& row : bin_rows(model, data)) bins.push_back({row.edges[0], row.edges[1]});
    TermFinder finder(card, model, std::move(bins));
    finder.add(density);
    return std::move(finder.terms);
}

}  // namespace hemera
