#include "physics/cross_section/cross_section.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/support/error.hpp"
#include "physics/collider/luminosity.hpp"

namespace hemera {

namespace {

/// One way in which a pair of flavours can come from the two beams.
struct BeamAssignment {
    /// The number of subprocesses that have these flavours in this orientation.
    Real count;
    PartonDensities::Pair densities;

    Real luminosity() const { return count * densities.first * densities.second; }
};

}  // namespace

CrossSection::Columns::Columns(const Layout& sampler, std::size_t legs)
    : Layout(sampler), momenta(columns(Momenta(legs))) {}

void CrossSection::Columns::write(const Setup& setup, const FinalState& state, const Collision& point,
                                  Real acceptance) const {
    const EventScale event_scale = scale_of_event(setup.collider, setup.model, state, point.laboratory);
    passes.write(select(point.passes && event_scale.is_valid, acceptance, 0));
    sample_columns.fault.write(select(point.passes && !event_scale.is_valid, 1, 0));
    sample_columns.weight.write(0);
    sample_columns.redone.write(0);
    exp_rapidity.write(point.exp_rapidity);
    orientation.write(point.orientation);
    scale.write(event_scale.value);
    flavour_unit.write(point.flavour_unit);
    momenta.write(point.partonic);
    alpha_s.write(alpha_s_at(setup.collider, setup.model, square(event_scale.value)));
}

Real flux_of(const Collider& collider, const Momenta& partonic) {
    return collider.is_decay() ? 2 * partonic[0].e
                               : partonic[0].z * (partonic[0].e + partonic[1].e) * (4 / picobarn_per_inverse_gev2);
}

CrossSection::CrossSection(const Setup& setup, const AmplitudeClass& members)
    : setup_(setup), members_(members), cuts_(setup.cuts_for(members[0])) {
    std::map<std::vector<int>, std::vector<const Subprocess*>> by_incoming;
    for (const Subprocess& member : members) by_incoming[member.incoming].push_back(&member);
    for (auto& [incoming, list] : by_incoming) by_initial_state_.push_back(std::move(list));
}

bool CrossSection::is_mirrored() const {
    return std::ranges::any_of(members_, &Subprocess::mirrored);
}

std::vector<const Subprocess*> CrossSection::members_with(std::size_t initial_state, bool swapped) const {
    std::vector<const Subprocess*> list = by_initial_state_[initial_state];
    std::erase_if(list, [&](const Subprocess* member) { return swapped && !member->mirrored; });
    return list;
}

MatrixElement::Kernels CrossSection::trace_amplitude(Precision precision, const Layout& in_use) const {
    const AmplitudeColumns columns{.alpha_s = layout().alpha_s,
                                   .momenta = layout().momenta,
                                   .result = layout().me2,
                                   .redone = sample_columns.redone,
                                   .in_use = Layout(in_use.size()),
                                   .wanted = layout().passes};
    return setup_.matrix_element(members_[0], Setup::Beams::along_z)
        ->kernels(columns, precision, inline_limit_among(setup_.classes.size()));
}

jit::Kernel CrossSection::trace_random_numbers() const {
    return jit::trace([&] {
        const Reals numbers = random_numbers();
        Layout(columns()).column().write(std::accumulate(numbers.begin(), numbers.end(), Real(0)));
    });
}

Real CrossSection::trace_luminosity() const {
    const Collider& collider = setup_.collider;
    if (!collider.pdf) {
        layout().initial_state.write(0);
        return parameter(static_cast<double>(members_.size()));
    }
    const Momenta momenta = layout().momenta.read();
    const Real sqrt_tau = (momenta[0].e + momenta[1].e) * parameter(1 / collider.energy.greatest);
    const Real exp_rapidity = layout().exp_rapidity.read();
    const Real scale_squared = square(layout().scale.read());
    PartonDensities densities(*collider.pdf, {sqrt_tau * exp_rapidity, sqrt_tau / exp_rapidity}, scale_squared);

    const auto assignment = [&](std::size_t state, bool swapped) {
        const std::vector<int>& partons = by_initial_state_[state][0]->incoming;
        return BeamAssignment{.count = parameter(static_cast<double>(members_with(state, swapped).size())),
                              .densities = densities.of_pair(collider.in_proton(partons[0], swapped ? 1 : 0),
                                                             collider.in_proton(partons[1], swapped ? 0 : 1))};
    };
    Subroutine luminosity_of([](Real orientation, const BeamAssignment& direct, const BeamAssignment& mirror) {
        return select(orientation < 0, mirror.luminosity(), direct.luminosity());
    });
    Reals luminosities;
    for (std::size_t state = 0; state < by_initial_state_.size(); ++state) {
        const BeamAssignment direct = assignment(state, false);
        const BeamAssignment mirror = assignment(state, true);
        luminosities.push_back(luminosity_of(layout().orientation.read(), direct, mirror));
    }

    // A PDF may be negative. So a state is picked by the size of its luminosity, and gives the weight its sign.
    Real total = 0;
    for (const Real& luminosity : luminosities) total += abs(luminosity);
    Real left = total * layout().flavour_unit.read();
    Real picked = 0;
    Real picked_luminosity = luminosities[0];
    for (std::size_t state = 1; state < luminosities.size(); ++state) {
        left -= abs(luminosities[state - 1]);
        picked = select(left > 0, static_cast<double>(state), picked);
        picked_luminosity = select(left > 0, luminosities[state], picked_luminosity);
    }
    layout().initial_state.write(picked);
    return select(picked_luminosity < 0, -total, total);
}

void CrossSection::throw_fault() const {
    const UserFormula& formula = setup_.collider.scale;
    throw FutileWork(
        "{}{}the scale '{}' is zero, negative or not finite in an event that passes the cuts. It must be positive: "
        "bound it with max().",
        formula.place, formula.place.empty() ? "" : ": ", formula.text);
}

}  // namespace hemera
