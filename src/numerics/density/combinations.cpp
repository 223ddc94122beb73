// The densities that are made of others: sums and products.

#include <algorithm>

#include "numerics/density/shape_table.hpp"
#include "numerics/density/template.hpp"

namespace hemera {

namespace {

/// The base class of the densities whose key `of` lists other densities.
class Combination : public Density {
  public:
    Combination(const Entry& table, DensityReader& reader, std::vector<std::string> keys)
        : Density(table, std::move(keys)) {
        for (const Entry& name : table.required("of").elements()) {
            members.push_back(reader.density(name));
            names.push_back(name.text());
            observables.insert(members.back()->observables.begin(), members.back()->observables.end());
        }
        if (members.empty()) table.required("of").fail("a list of densities");
    }

    void find_features(Scope& scope, NarrowFeatures& features) const override {
        for (const auto& member : members) member->find_features(scope, features);
    }

    void review(std::span<Scope> examples, double events, std::vector<std::string>& warnings) const override {
        for (const auto& member : members) member->review(examples, events, warnings);
    }

    bool has_closed_integral() const override {
        return std::ranges::all_of(members, [](const auto& member) { return member->has_closed_integral(); });
    }

    bool has_known_peak() const override {
        return std::ranges::all_of(members, [](const auto& member) { return member->has_known_peak(); });
    }

  protected:
    std::vector<std::unique_ptr<const Density>> members;
    std::vector<std::string> names;
};

/// The mixture sum_i c_i f_i of densities f_i of the same observables. With `fractions`, the card gives all c_i but the
/// last, and they add up to 1. With `yields` N_i, c_i = N_i / N and the fit is extended: it expects N = sum_i N_i
/// events (Barlow, Nucl. Instrum. Meth. A297 (1990) 496). With neither, the N_i are those that the members expect.
class Sum : public Combination {
  public:
    Sum(const Entry& table, DensityReader& reader)
        : Combination(table, reader, {"of", "yields", "fractions", "range"}) {
        if (std::ranges::any_of(members, [&](const auto& member) { return member->observables != observables; }))
            table.required("of").fail(
                "densities of the same observables; a polynomial without coefficients is a flat factor");
        is_extended = table.find("fractions") == nullptr;
        const Entry* sizes = table.find(is_extended ? "yields" : "fractions");
        const bool are_extended = std::ranges::all_of(members, [](const auto& member) { return member->is_extended; });
        if (sizes == nullptr ? !are_extended : !is_extended && table.find("yields") != nullptr)
            table.fail("a sum with either `yields` or `fractions`, unless all its terms have yields of their own");
        if (sizes != nullptr) read_sizes(*sizes, reader);
        if (const Entry* range = table.find("range")) {
            if (sizes == nullptr) range->fail("left out of a sum without `yields` or `fractions`");
            if (std::ranges::any_of(members, [](const auto& member) { return !member->given.empty(); }))
                range->fail("left out if the terms are conditional");
            region_ = reader.region(*range, observables);
        }
    }

    Scaled at(Scope& scope) const override {
        std::vector<Scaled> terms;
        for (const Part& part : parts(scope)) terms.push_back(part.term());
        return sum_of(terms);
    }

    std::optional<Real> expected(Scope& scope) const override {
        return is_extended ? std::optional(total(scope)) : std::nullopt;
    }

    Parts parts(Scope& scope) const override {
        Parts found;
        for (std::size_t i = 0; i < members.size(); ++i)
            found.push_back({names[i], share(scope, i), members[i]->at(scope)});
        return found;
    }

    Scaled share_in(Scope& scope, const Bin& bin) const override {
        std::vector<Scaled> terms;
        terms.reserve(members.size());
        for (std::size_t i = 0; i < members.size(); ++i) terms.push_back(part_in(scope, bin, i));
        return sum_of(terms);
    }

    Scaled part_in(Scope& scope, const Bin& bin, std::size_t part) const override {
        const Scaled own{share(scope, part)};
        return own * members[part]->share_in(scope, bin);
    }

    std::vector<Simulated> simulated_in(Scope& scope, const Bin& bin) const override {
        std::vector<Simulated> found;
        for (std::size_t i = 0; i < members.size(); ++i) {
            for (const auto& [own, worth] : members[i]->simulated_in(scope, bin))
                found.push_back({share(scope, i) * own, worth});
        }
        return found;
    }

    std::vector<Landmark> landmarks(Scope& scope) const override {
        std::vector<Landmark> found;
        for (const auto& member : members) std::ranges::copy(member->landmarks(scope), std::back_inserter(found));
        return merged(found);
    }

  private:
    void read_sizes(const Entry& sizes, DensityReader& reader) {
        for (const auto& member : members) {
            if (const auto* simulated = dynamic_cast<const Template*>(member.get())) simulated->require_pure_shape();
        }
        for (const UserFormula& formula : sizes.formulas()) {
            if (!sizes_.emplace_back(reader.expression(formula, observables)).columns().empty() && is_extended)
                sizes.fail("the same for all events");
        }
        if (sizes_.size() + (is_extended ? 0 : 1) != members.size())
            sizes.fail(is_extended ? "one for each density" : "one for each density but the last");
    }

    /// The yield or the fraction as the card states it.
    Real stated_size(Scope& scope, std::size_t i) const {
        if (i < sizes_.size()) return sizes_[i](scope);
        if (is_extended) return *members[i]->expected(scope);
        Real rest = 1;
        for (const ScopedFormula& size : sizes_) rest -= size(scope);
        return rest;
    }

    /// A number in proportion to the member's events in the fit's own range.
    Real size(Scope& scope, std::size_t i) const {
        const Real stated = stated_size(scope, i);
        return region_ ? stated / members[i]->share_of(scope, {this, "in_range", i}, *region_) : stated;
    }

    Real total(Scope& scope) const {
        Real sum = 0;
        for (std::size_t i = 0; i < members.size(); ++i) sum += size(scope, i);
        return sum;
    }

    Real share(Scope& scope, std::size_t i) const {
        return scope.shared({this, "share", i}, [&] {
            const Real own = size(scope, i);
            return is_extended || region_ ? own / total(scope) : own;
        });
    }

    /// The formulas of the yields, or of the fractions.
    std::vector<ScopedFormula> sizes_;
    /// The named range that those refer to, if it is not the fit's own.
    std::optional<Region> region_;
};

/// The product of densities of different observables. A factor may be conditional on another factor's observables, as
/// in f(x | y) g(y). The product is extended if one of its factors is.
class Product : public Combination {
  public:
    Product(const Entry& table, DensityReader& reader) : Combination(table, reader, {"of"}) {
        std::size_t count = 0;
        for (const auto& member : members) {
            count += member->observables.size();
            is_extended = is_extended || member->is_extended;
            for (const std::size_t column : member->given)
                is_separable_ = is_separable_ && !observables.contains(column);
        }
        if (count != observables.size()) table.required("of").fail("densities of different observables");
    }

    Scaled at(Scope& scope) const override { return product_without(nullptr, scope); }

    Real log_value(Scope& scope) const override {
        Real sum = 0;
        for (const auto& member : members) sum += member->log_value(scope);
        return sum;
    }

    std::optional<Real> expected(Scope& scope) const override {
        for (const auto& member : members) {
            if (const std::optional<Real> count = member->expected(scope)) return count;
        }
        return std::nullopt;
    }

    Parts parts(Scope& scope) const override {
        for (const auto& member : members) {
            Parts terms = member->parts(scope);
            for (Part& part : terms) part.density = part.density * product_without(member.get(), scope);
            if (!terms.empty()) return terms;
        }
        return {};
    }

    bool has_closed_integral() const override { return is_separable_ && Combination::has_closed_integral(); }

    Scaled share_in(Scope& scope, const Bin& bin) const override {
        if (!is_separable_) return Density::share_in(scope, bin);
        Scaled product;
        for (const auto& member : members) product = product * member->share_in(scope, bin);
        return product;
    }

    Scaled part_in(Scope& scope, const Bin& bin, std::size_t part) const override {
        if (!is_separable_) return Density::part_in(scope, bin, part);
        const auto sum =
            std::ranges::find_if(members, [&](const auto& member) { return !member->parts(scope).empty(); });
        Scaled product;
        for (const auto& member : members)
            product = product * (member == *sum ? member->part_in(scope, bin, part) : member->share_in(scope, bin));
        return product;
    }

  private:
    Scaled product_without(const Density* excluded, Scope& scope) const {
        Scaled product;
        for (const auto& member : members) product = member.get() == excluded ? product : product * member->at(scope);
        return product;
    }

    /// Whether no factor is conditional on another's observables, so that the integral over a box is a product too.
    bool is_separable_ = true;
};

}  // namespace

ShapeTable combination_shapes() {
    return {{"sum", make_density<Sum>}, {"product", make_density<Product>}};
}

}  // namespace hemera
