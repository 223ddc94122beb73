#include "physics/phasespace/cut_regions.hpp"

#include <cmath>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "core/support/error.hpp"
#include "physics/phasespace/cuts_by_pdg.hpp"
#include "physics/phasespace/formula_bounds.hpp"
#include "physics/phasespace/named_cuts.hpp"

namespace hemera {

namespace {

/// Finds the bounds that the named cuts imply, beyond the simple limits that Cuts gives. They only make the sampling
/// more efficient, so a cut that is missing here still gives the right result.
class NamedBounds {
  public:
    NamedBounds(const Cuts& cuts, const FormulaBounds& formulas)
        : cuts_(cuts), state_(cuts.state()), formulas_(formulas) {}

    BoundCases all() const {
        return of_vetoes() && of_single_legs() && of_pdg_codes() && of_ordered_objects() && of_sums() &&
               of_scalar_sums();
    }

  private:
    using Quantity = KinematicBound::Quantity;

    /// The values of the keys of a minimum and a maximum.
    ValueRange range(const std::string& least, const std::string& greatest = "") const {
        const std::map<std::string, double>& values = cuts_.settings().values;
        ValueRange limits;
        if (is_alternative(cuts_.settings(), least)) return limits;
        if (values.contains(least)) limits.least = values.at(least);
        if (values.contains(greatest) && values.at(greatest) >= 0) limits.greatest = values.at(greatest);
        return limits;
    }

    /// A veto window leaves a pair's mass below its maximum or above its minimum.
    BoundCases of_vetoes() const {
        BoundCases bounds;
        for (const auto [a, b] : pairs_among(cuts_.subject_legs())) {
            const std::string name = "mm" + cuts_.pair_label(a, b);
            if (!cuts_.has_pair_mass(a, b) || !cuts_.settings().is_veto(name)) continue;
            const ValueRange ends = range(name, name + "max");
            const LegSet pair = LegSet::of(a).with(b);
            bounds = bounds && (FormulaBounds::of_legs(Quantity::mass, pair, {0, ends.greatest}) ||
                                FormulaBounds::of_legs(Quantity::mass, pair, {ends.least}));
        }
        return bounds;
    }

    BoundCases of_single_legs() const {
        BoundCases bounds;
        for (const LegIndex leg : cuts_.subject_legs()) {
            const FinalState::Leg& particle = state_.legs[leg];
            const std::string kind(1, particle.kind);
            if (const ValueRange pt = range("pt" + kind, "pt" + kind + "max"); pt.is_window())
                bounds = bounds && FormulaBounds::of_legs(Quantity::pt, LegSet::of(leg), pt);
            // In the partonic frame the other legs carry the opposite momentum, so the total energy is at least E +
            // |p|.
            if (const double energy = range("e" + kind).least; energy > particle.mass)
                bounds =
                    bounds && formulas_.of_energy(energy + std::sqrt(energy * energy - particle.mass * particle.mass));
        }
        return bounds;
    }

    BoundCases of_pdg_codes() const {
        BoundCases bounds;
        for (const LegIndex leg : state_.outgoing()) {
            const std::optional<double> least = cut_by_pdg(cuts_, "pt_min_pdg", leg);
            const std::optional<double> greatest = cut_by_pdg(cuts_, "pt_max_pdg", leg);
            if (least || greatest)
                bounds = bounds && FormulaBounds::of_legs(Quantity::pt, LegSet::of(leg),
                                                          {least.value_or(0), greatest.value_or(ValueRange::infinity)});
            if (const std::optional<double> energy = cut_by_pdg(cuts_, "e_min_pdg", leg))
                bounds = bounds && formulas_.of_energy(*energy);
        }
        return bounds;
    }

    BoundCases of_ordered_objects() const {
        const auto of_pt = [&](char kind, std::size_t rank, ValueRange limits) {
            return formulas_.of_number(jit::parse_formula(fmt::format("pt({}{})", kind, rank)), limits);
        };
        BoundCases bounds;
        for (const char kind : std::string_view("jbal")) {
            bounds = bounds && of_pt(kind, 1, range(fmt::format("xpt{}", kind)));
            for (std::size_t rank = 1; rank <= state_.of_kind(kind).size(); ++rank) {
                const std::string name = fmt::format("pt{}{}", kind, rank);
                bounds = bounds && of_pt(kind, rank, range(name + "min", name + "max"));
            }
        }
        std::vector<LegSet> heavy;
        for (const LegIndex leg : cuts_.heavy_legs()) heavy.push_back(LegSet::of(leg));
        return heavy.empty() ? bounds : bounds && BoundCases("heavy", {Quantity::pt, heavy, range("ptheavy")});
    }

    BoundCases of_sums() const {
        const LegSet neutrinos = state_.of_kind('n');
        BoundCases bounds =
            FormulaBounds::of_legs(Quantity::pt, neutrinos, range("misset", "missetmax")) &&
            FormulaBounds::of_legs(Quantity::mass, neutrinos | state_.of_kind('l'), range("mmnl", "mmnlmax"));
        for (const LegSet pair : cuts_.lepton_pairs())
            bounds = bounds && FormulaBounds::of_legs(Quantity::pt, pair, range("ptllmin", "ptllmax"));
        return bounds;
    }

    BoundCases of_scalar_sums() const {
        const auto of_sum = [&](LegSet legs, ValueRange limits) {
            return legs.is_single() ? FormulaBounds::of_legs(Quantity::pt, legs, limits)
                                    : formulas_.of_scalar_pt(legs, limits.least);
        };
        const LegSet jets = state_.of_kind('j');
        BoundCases bounds =
            of_sum(jets, range("htjmin", "htjmax")) && of_sum(jets | state_.of_kind('b'), range("ihtmin", "ihtmax"));
        for (std::size_t count = 2; count <= jets.size(); ++count)
            bounds = bounds && formulas_.of_scalar_pt(jets, range(fmt::format("ht{}min", count)).least);
        return bounds;
    }

    const Cuts& cuts_;
    const FinalState& state_;
    const FormulaBounds& formulas_;
};

}  // namespace

std::vector<BoundedRegion> regions_of(const Cuts& cuts, Energy energy) {
    const FormulaBounds formulas(cuts.model(), cuts.state());
    BoundCases bounds = NamedBounds(cuts, formulas).all();
    for (const UserFormula& formula : cuts.settings().formulas) {
        try {
            bounds = bounds && formulas.of_condition(jit::parse_formula(formula.text));
        } catch (const InputError&) {
            // The fault is reported with its place when the cuts are traced.
            return {{cuts, {}}};
        }
    }
    std::vector<BoundedRegion> regions;
    for (std::vector<KinematicBound>& own : bounds.cases()) regions.emplace_back(cuts, std::move(own));
    std::erase_if(regions, [&](const BoundedRegion& region) { return region.is_empty(energy); });
    return regions;
}

}  // namespace hemera
