#include "physics/cross_section/cross_section.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/support/error.hpp"
#include "physics/collider/luminosity.hpp"
#include "physics/phasespace/multi_channel.hpp"
#include "physics/phasespace/rambo.hpp"

namespace hemera {

namespace {

/// A logarithm or a gather takes about as long as this many multiply-adds, averaged over a kernel's operations.
constexpr double relative_cost_outside_amplitude = 3;

/// The smallest squared mass, in GeV^2, down to which the mappings follow a massless pole. It is a small part of s, or
/// the mass of a light particle.
double finest_scale(const FinalState& state, Energy energy) {
    const double s = energy.greatest * energy.greatest;
    double finest = 1e-8 * s;
    for (const FinalState::Leg& leg : state.legs) {
        if (leg.mass > 0) finest = std::min(finest, leg.mass * leg.mass);
    }
    return std::max(finest, 1e-14 * s);
}

std::unique_ptr<PhaseSpace> phase_space_for(const Setup& setup, const std::vector<ChannelGroup>& channels,
                                            const Cuts& cuts) {
    if (setup.card.phase_space == PhaseSpaceChoice::flat)
        return std::make_unique<FlatPhaseSpace>(cuts, setup.collider.energy);
    return std::make_unique<MultiChannel>(channels, cuts, setup.collider.energy);
}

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

CrossSection::CrossSection(const Setup& setup, const AmplitudeClass& members)
    : setup_(setup),
      members_(members),
      cuts_(setup.cuts_for(members[0])),
      channels_(find_channels(Skeleton(setup.model, members[0], DiagramSplit::at_first_leg), cuts_,
                              setup.collider.energy, setup.widths(),
                              finest_scale(cuts_.state(), setup.collider.energy))),
      collisions_(setup.collider, cuts_, phase_space_for(setup, channels_, cuts_),
                  std::ranges::any_of(members, &Subprocess::mirrored)),
      columns_(collisions_.sampler().layout(), cuts_.state().legs.size()) {
    std::map<std::vector<int>, std::vector<const Subprocess*>> by_incoming;
    for (const Subprocess& member : members) by_incoming[member.incoming].push_back(&member);
    for (auto& [incoming, list] : by_incoming) by_initial_state_.push_back(std::move(list));
}

std::vector<const Subprocess*> CrossSection::members_with(std::size_t initial_state, bool swapped) const {
    std::vector<const Subprocess*> list = by_initial_state_[initial_state];
    std::erase_if(list, [&](const Subprocess* member) { return swapped && !member->mirrored; });
    return list;
}

std::vector<jit::Kernel> CrossSection::trace_kernels(Precision precision, const Acceptance& acceptance) {
    const AmplitudeColumns amplitude_columns{.alpha_s = columns_.alpha_s,
                                             .momenta = columns_.momenta,
                                             .result = columns_.me2,
                                             .redone = sample_columns.redone,
                                             .in_use = Layout(columns_.size()),
                                             .wanted = columns_.passes};
    MatrixElement::Kernels amplitude =
        setup_.matrix_element(members_[0], Setup::Beams::along_z)
            ->kernels(amplitude_columns, precision, inline_limit_among(setup_.classes.size()));
    Layout scratch(amplitude.columns);
    const Column luminosity_column = scratch.column();
    columns_with_scratch_ = scratch.size();

    jit::Kernel collision = jit::trace([&] { trace_collision(acceptance); });
    // The luminosity has a kernel of its own, since the PDFs' guarded calls would keep the weight's from being inlined.
    jit::Kernel luminosity = jit::trace([&] { luminosity_column.write(trace_luminosity()); });
    jit::Kernel weight = jit::trace([&] { trace_weight(luminosity_column.read()); });
    luminosity.condition = weight.condition = columns_.passes;

    const std::size_t outside = collision.operations + luminosity.operations + weight.operations;
    operations_ = amplitude.operations + outside;
    cost_ = static_cast<double>(amplitude.operations) + relative_cost_outside_amplitude * static_cast<double>(outside);

    std::vector<jit::Kernel> kernels = std::move(amplitude.kernels);
    kernels.insert(kernels.begin(), std::move(collision));
    kernels.push_back(std::move(luminosity));
    kernels.push_back(std::move(weight));
    return kernels;
}

jit::Kernel CrossSection::trace_random_numbers() const {
    return jit::trace([&] {
        const Reals numbers = collisions_.random_numbers();
        Layout(columns_with_scratch_).column().write(std::accumulate(numbers.begin(), numbers.end(), Real(0)));
    });
}

void CrossSection::trace_collision(const Acceptance& acceptance) const {
    const CollisionSampler::Collision point = collisions_.trace();
    const EventScale scale = scale_of_event(setup_.collider, setup_.model, cuts_.state(), point.laboratory);
    columns_.passes.write(
        select(point.passes && scale.is_valid, acceptance ? acceptance(members_[0], point.laboratory) : 1, 0));
    sample_columns.fault.write(select(point.passes && !scale.is_valid, 1, 0));
    sample_columns.weight.write(0);
    sample_columns.redone.write(0);
    columns_.exp_rapidity.write(point.exp_rapidity);
    columns_.orientation.write(point.orientation);
    columns_.scale.write(scale.value);
    columns_.flavour_unit.write(point.flavour_unit);
    columns_.momenta.write(point.partonic);
    columns_.alpha_s.write(alpha_s_at(setup_.collider, setup_.model, square(scale.value)));
}

Real CrossSection::trace_luminosity() const {
    const Collider& collider = setup_.collider;
    if (!collider.pdf) {
        columns_.initial_state.write(0);
        return parameter(static_cast<double>(members_.size()));
    }
    const Momenta momenta = columns_.momenta.read();
    const Real sqrt_tau = (momenta[0].e + momenta[1].e) * parameter(1 / collider.energy.greatest);
    const Real exp_rapidity = columns_.exp_rapidity.read();
    const Real scale_squared = square(columns_.scale.read());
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
        luminosities.push_back(luminosity_of(columns_.orientation.read(), direct, mirror));
    }

    // A PDF may be negative. So a state is picked by the size of its luminosity, and gives the weight its sign.
    Real total = 0;
    for (const Real& luminosity : luminosities) total += abs(luminosity);
    Real left = total * columns_.flavour_unit.read();
    Real picked = 0;
    Real picked_luminosity = luminosities[0];
    for (std::size_t state = 1; state < luminosities.size(); ++state) {
        left -= abs(luminosities[state - 1]);
        picked = select(left > 0, static_cast<double>(state), picked);
        picked_luminosity = select(left > 0, luminosities[state], picked_luminosity);
    }
    columns_.initial_state.write(picked);
    return select(picked_luminosity < 0, -total, total);
}

void CrossSection::trace_weight(Real luminosity) const {
    const Momenta momenta = columns_.momenta.read();
    const Real volume = collisions_.volume(momenta) * sample_columns.jacobian.read() * columns_.passes.read();
    const Real flux = setup_.collider.is_decay()
                          ? 2 * momenta[0].e
                          : momenta[0].z * (momenta[0].e + momenta[1].e) * (4 / picobarn_per_inverse_gev2);
    sample_columns.weight.write(columns_.me2.read() * luminosity * volume / flux);
}

void CrossSection::throw_fault() const {
    const UserFormula& formula = setup_.collider.scale;
    throw FutileWork(
        "{}{}the scale '{}' is zero, negative or not finite in an event that passes the cuts. It must be positive: "
        "bound it with max().",
        formula.place, formula.place.empty() ? "" : ": ", formula.text);
}

}  // namespace hemera
