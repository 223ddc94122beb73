#include "jobs/fit/workspace.hpp"

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "core/support/files.hpp"
#include "jobs/fit/bin_likelihood.hpp"

namespace hemera {

namespace {

using Json = nlohmann::ordered_json;
using Role = Workspace::Role;

auto all_terms(const std::vector<Workspace::Channel>& channels) {
    return channels | std::views::transform(&Workspace::Channel::terms) | std::views::join;
}

/// It is the number of parameters if none has that name.
std::size_t index_of(const std::string& name, const FitCard& card) {
    return std::ranges::find(card.parameters, name, &FitParameter::name) - card.parameters.begin();
}

/// A card's own names have no dots, so those with a dot cannot clash with them.
std::string name_in_pyhf(const FitParameter& parameter, Role role) {
    return role == Role::lumi ? "lumi" : parameter.name + (role == Role::pull ? ".pull" : "");
}

bool is_morphed(const TemplateTerm& term) {
    return std::ranges::any_of(term.source->variations, [](const Template::Variation& each) { return !each.factors; });
}

/// The number that multiplies the term's contents, when its modifiers are at rest.
double coefficient_of(const TemplateTerm& term, const FitCard& card, const std::vector<Role>& roles) {
    Reals values;
    for (std::size_t i = 0; i < roles.size(); ++i)
        values.emplace_back(roles[i] == Role::absent ? card.parameters[i].value : 1);
    Scope scope{card.with_derived(values), {}};
    const ScopedFormula size(term.size, [&](const std::string& name) {
        const auto derived = std::ranges::find(card.derived, name, &DerivedParameter::name) - card.derived.begin();
        const std::size_t index = index_of(name, card);
        return ScopedFormula::Meaning{true, index < roles.size() ? index : index + derived};
    });
    double coefficient = term.normalisation * size(scope).constant();
    for (const std::size_t i : term.factors)
        coefficient *= roles[i] == Role::pull ? card.parameters[i].constraint->mean : 1;
    return coefficient;
}

/// The fit keeps each expectation from falling below 0. In an empty bin, pyhf does not.
void warn_of_negative_terms(const SampleModel& model, const SampleData& data, const Numbers& values,
                            Reporter& reporter) {
    const BinRows rows = bin_rows(model, data);
    for (auto row = rows.begin(); const auto& bin : BinExpectations(model, *data.binning).at(values, rows)) {
        if (row->count == 0 && bin.adjusted_events < 1e-6 * bin.events) {
            return reporter.note(fmt::format(
                "Warning: {}: a template is negative in the empty bin from {} to {}. pyhf lets such a bin expect "
                "fewer than 0 events, so its fit will differ. Use wider bins, or give the parameters limits.",
                model.card.density->place(), row->edges[0], row->edges[1]));
        }
        ++row;
    }
}

class WorkspaceWriter {
  public:
    WorkspaceWriter(const FitCard& card, const std::vector<Role>& roles) : card_(card), roles_(roles) {}

    void add(const Workspace::Channel& channel) {
        Json samples;
        std::map<std::string, int> uses;
        for (const TemplateTerm& term : channel.terms) {
            const int use = ++uses[term.source->name];
            const std::string name = use == 1 ? term.source->name : fmt::format("{}.{}", term.source->name, use);
            const double coefficient = coefficient_of(term, card_, roles_);
            Json modifiers = modifiers_of(term, coefficient);
            if (term.source->has_errors)
                modifiers.push_back(shapesys(channel.name + "." + name, term, coefficient, channel.counts));
            samples.push_back({{"name", name},
                               {"data", term.in_bins(term.source->nominal.contents, coefficient)},
                               {"modifiers", modifiers}});
        }
        channels_.push_back({{"name", channel.name}, {"samples", samples}});
        observations_.push_back({{"name", channel.name}, {"data", channel.counts}});
    }

    void add(const FitParameter& parameter, Role role, const FitResult::Parameter& fitted) {
        const auto [low, high] = bounds_of(parameter, fitted);
        const auto in_pyhf = [&](double value) {
            return role == Role::pull ? (value - parameter.constraint->mean) / parameter.constraint->sigma : value;
        };
        Json& entry = parameters_.emplace_back(Json{{"name", name_in_pyhf(parameter, role)},
                                                    {"inits", {in_pyhf(parameter.value)}},
                                                    {"bounds", Json::array({{in_pyhf(low), in_pyhf(high)}})},
                                                    {"fixed", parameter.is_fixed}});
        if (parameter.is_fixed || !parameter.constraint) return;
        entry["auxdata"] = {in_pyhf(parameter.constraint->mean)};
        if (role == Role::lumi) entry["sigmas"] = {parameter.constraint->sigma};
    }

    std::string text() const {
        const Json config{{"poi", parameter_of_interest()}, {"parameters", parameters_}};
        const Json workspace{{"channels", channels_},
                             {"observations", observations_},
                             {"measurements", Json::array({{{"name", "fit"}, {"config", config}}})},
                             {"version", "1.0.0"}};
        return workspace.dump(1) + "\n";
    }

    /// The first free parameter without a constraint. The name is empty if there is none.
    std::string parameter_of_interest() const {
        for (std::size_t i = 0; i < roles_.size(); ++i) {
            if (roles_[i] == Role::normfactor && !card_.parameters[i].is_fixed) return card_.parameters[i].name;
        }
        return "";
    }

  private:
    static Json modifier(const std::string& name, const char* type, const Json& data) {
        return {{"name", name}, {"type", type}, {"data", data}};
    }

    static Json histosys(const std::string& name, const Numbers& up, const Numbers& down) {
        return modifier(name, "histosys", {{"hi_data", up}, {"lo_data", down}});
    }

    static Interval bounds_of(const FitParameter& parameter, const FitResult::Parameter& fitted) {
        const double reach =
            parameter.constraint ? 10 * parameter.constraint->sigma : 20 * std::max(parameter.step, fitted.error);
        return {std::isfinite(parameter.low) ? parameter.low : std::min(parameter.value, fitted.value) - reach,
                std::isfinite(parameter.high) ? parameter.high : std::max(parameter.value, fitted.value) + reach};
    }

    Json modifiers_of(const TemplateTerm& term, double coefficient) const {
        Json found = Json::array();
        for (const std::size_t i : term.factors) {
            const std::string name = name_in_pyhf(card_.parameters[i], roles_[i]);
            if (roles_[i] == Role::pull) {
                const auto [mean, sigma] = *card_.parameters[i].constraint;
                const Numbers& contents = term.source->nominal.contents;
                found.push_back(histosys(name, term.in_bins(contents, coefficient * (1 + sigma / mean)),
                                         term.in_bins(contents, coefficient * (1 - sigma / mean))));
            } else if (roles_[i] != Role::absent) {
                found.push_back(modifier(name, roles_[i] == Role::lumi ? "lumi" : "normfactor", nullptr));
            }
        }
        for (const Template::Variation& variation : term.source->variations) {
            if (const auto& factors = variation.factors) {
                found.push_back(modifier(variation.name, "normsys", {{"hi", (*factors)[0]}, {"lo", (*factors)[1]}}));
            } else {
                found.push_back(histosys(variation.name, term.in_bins(variation.contents[0], coefficient),
                                         term.in_bins(variation.contents[1], coefficient)));
            }
        }
        return found;
    }

    /// Like the fit, pyhf takes a bin as exact unless its content and its error are positive. The best factor of a bin
    /// with n events that is worth m simulated ones can reach 1 + n / m, and so exceed pyhf's own bound of 10.
    Json shapesys(const std::string& name, const TemplateTerm& term, double coefficient, const Numbers& counts) {
        const Numbers contents = term.in_bins(term.source->nominal.contents, coefficient);
        Numbers errors = term.in_bins(term.source->nominal.variances, coefficient * coefficient);
        std::vector<Interval> bounds;
        for (std::size_t bin = 0; bin < errors.size(); ++bin) {
            errors[bin] = std::sqrt(std::max(errors[bin], 0.0));
            const double per_event = contents[bin] > 0 ? std::pow(errors[bin] / contents[bin], 2) : 0;
            bounds.push_back({1e-10, std::max(10.0, 2 + 2 * counts[bin] * per_event)});
        }
        parameters_.push_back({{"name", name}, {"bounds", bounds}});
        return modifier(name, "shapesys", errors);
    }

    const FitCard& card_;
    const std::vector<Role>& roles_;
    Json channels_;
    Json observations_;
    Json parameters_ = Json::array();
};

}  // namespace

Workspace::Workspace(const FitCard& card, const FitSamples& samples)
    : card_(card), samples_(samples), roles_(card.parameters.size()) {
    for (auto data = samples.data.begin(); const SampleModel& model : samples.models) {
        Channel& channel = channels_.emplace_back(
            Channel{model.card.name.empty() ? "data" : model.card.name, {}, template_terms(card, model, *data)});
        for (const BinRow<double>& row : bin_rows(model, *data++)) channel.counts.push_back(row.count);
    }
    find_variations();
    find_factors();
    choose_lumi();
    for (const TemplateTerm& term : all_terms(channels_)) check(term);
}

void Workspace::find_variations() {
    for (const TemplateTerm& term : all_terms(channels_)) {
        for (const Template::Variation& variation : term.source->variations) {
            const std::size_t i = index_of(variation.name, card_);
            if (i == roles_.size()) {
                throw InputError(
                    "{}: in a workspace, the variation {} must be a parameter. List it under [parameters].",
                    term.source->place, variation.name);
            }
            const FitParameter& parameter = card_.parameters[i];
            if (!parameter.is_fixed && !(parameter.constraint && parameter.constraint->sigma == 1)) {
                throw InputError(
                    "{}: a workspace constrains each variation with a width of 1. Give {} constraint = [0, 1], or fix "
                    "it.",
                    parameter.place, parameter.name);
            }
            roles_[i] = Role::variation;
        }
    }
}

void Workspace::find_factors() {
    std::set<std::size_t> factors;
    std::set<std::size_t> constants;
    for (const TemplateTerm& term : all_terms(channels_)) {
        factors.insert(term.factors.begin(), term.factors.end());
        constants.insert(term.constants.begin(), term.constants.end());
    }
    for (std::size_t i = 0; const FitParameter& parameter : card_.parameters) {
        if (roles_[i] == Role::variation && (factors.contains(i) || constants.contains(i))) {
            throw InputError(
                "{}: in a workspace, {} cannot be both a variation and part of a `scale` or yield. Use two parameters.",
                parameter.place, parameter.name);
        }
        if (factors.contains(i) && !constants.contains(i))
            roles_[i] = parameter.constraint && !parameter.is_fixed ? Role::pull : Role::normfactor;
        ++i;
    }
}

/// The name goes to the parameter that has it in the card. Otherwise it goes to the one that scales the most morphed
/// templates, where no pull can serve, and then the most templates of any kind.
void Workspace::choose_lumi() {
    std::vector<std::array<int, 2>> needs(roles_.size());
    for (const TemplateTerm& term : all_terms(channels_)) {
        for (const std::size_t i : term.factors) {
            if (roles_[i] == Role::pull) ++needs[i][is_morphed(term) ? 0 : 1];
        }
    }
    std::size_t chosen = index_of("lumi", card_);
    if (chosen == roles_.size()) chosen = std::ranges::max_element(needs) - needs.begin();
    if (chosen < roles_.size() && roles_[chosen] == Role::pull) roles_[chosen] = Role::lumi;
}

void Workspace::check(const TemplateTerm& term) const {
    bool has_histosys = is_morphed(term);
    for (const std::size_t i : term.factors) {
        const FitParameter& parameter = card_.parameters[i];
        if (roles_[i] != Role::pull || !(std::exchange(has_histosys, true) || parameter.constraint->mean <= 0))
            continue;
        throw InputError(
            "{}: a workspace cannot scale '{}' by the constrained {}, since pyhf has only one such factor, lumi. Make "
            "it a variation with factors, as variations.{} = {{ up = 1.1, down = 0.9 }} with constraint = [0, 1].",
            term.size.place, term.source->name, parameter.name, parameter.name);
    }
    if (coefficient_of(term, card_, roles_) < 0 && term.source->has_errors) {
        throw InputError(
            "{}: pyhf ignores the errors of negative contents, such as those of '{}' here. Put the sign into a fixed "
            "parameter, or set errors = false.",
            term.size.place, term.source->name);
    }
}

void Workspace::write(const std::filesystem::path& path, const FitResult& fit, Reporter& reporter) const {
    WorkspaceWriter writer(card_, roles_);
    for (std::size_t i = 0; i < roles_.size(); ++i) {
        const FitParameter& parameter = card_.parameters[i];
        if (roles_[i] != Role::absent) writer.add(parameter, roles_[i], fit.parameters[i]);
        if (roles_[i] == Role::lumi && parameter.name != "lumi") {
            reporter.note(fmt::format("In the workspace, {} is named lumi.", parameter.name));
        } else if (roles_[i] == Role::pull) {
            reporter.note(fmt::format("In the workspace, {0}.pull stands for ({0} - {1}) / {2}.", parameter.name,
                                      parameter.constraint->mean, parameter.constraint->sigma));
        } else if (roles_[i] == Role::absent && !parameter.is_fixed) {
            reporter.note(fmt::format("The workspace leaves out {}, on which no bin depends.", parameter.name));
        }
    }
    for (const Channel& channel : channels_) writer.add(channel);
    if (writer.parameter_of_interest().empty())
        reporter.note("The workspace has no parameter of interest, since none is free and without a constraint.");
    for (std::size_t i = 0; i < channels_.size(); ++i)
        warn_of_negative_terms(samples_.models[i], samples_.data[i], fit.values(), reporter);
    PendingFile file(path);
    file.write(writer.text());
    file.commit();
}

}  // namespace hemera
