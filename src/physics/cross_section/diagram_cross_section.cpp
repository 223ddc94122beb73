#include "physics/cross_section/diagram_cross_section.hpp"

#include <algorithm>
#include <utility>

#include "physics/cross_section/clustering_kernels.hpp"
#include "physics/phasespace/multi_channel.hpp"
#include "physics/phasespace/rambo.hpp"

namespace hemera {

namespace {

/// The smallest squared mass, in GeV^2, down to which the mappings follow a massless pole. It is a small part of s, or
/// the mass of a light particle, or the scale of a tiny cut.
double finest_scale(const Cuts& cuts, Energy energy) {
    const double s = energy.greatest * energy.greatest;
    double finest = 1e-8 * s;
    const auto resolve = [&](double scale) { finest = scale > 0 ? std::min(finest, scale * scale) : finest; };
    for (const FinalState::Leg& leg : cuts.state().legs) resolve(leg.mass);
    for (const LegIndex leg : cuts.state().outgoing()) resolve(cuts.least_pt(leg));
    for (const auto [a, b] : pairs_among(cuts.state().outgoing())) resolve(cuts.least_mass(LegSet::of(a).with(b)));
    return std::max(finest, 1e-14 * s);
}

std::unique_ptr<PhaseSpace> phase_space_for(const Setup& setup, const std::vector<ChannelGroup>& channels,
                                            const Cuts& cuts) {
    if (setup.card.phase_space == PhaseSpaceChoice::flat)
        return std::make_unique<FlatPhaseSpace>(cuts, setup.collider.energy);
    return std::make_unique<MultiChannel>(channels, cuts, setup.collider.energy);
}

}  // namespace

DiagramCrossSection::DiagramCrossSection(const Setup& setup, const AmplitudeClass& members, Acceptance acceptance)
    : CrossSection(setup, members),
      acceptance_(std::move(acceptance)),
      channels_(find_channels(Skeleton(setup.model, members[0], DiagramSplit::at_first_leg), cuts(),
                              setup.collider.energy, setup.widths(), finest_scale(cuts(), setup.collider.energy))),
      collisions_(setup.collider, cuts(), channels_, phase_space_for(setup, channels_, cuts()), is_mirrored()),
      columns_(collisions_.sampler().layout(), setup, final_state()) {}

std::vector<jit::Kernel> DiagramCrossSection::trace_kernels(Precision precision) {
    MatrixElement::Kernels amplitude = trace_amplitude(precision, columns_);
    Layout scratch(amplitude.columns);
    const Column luminosity_column = scratch.column();
    SharedClusterings with_no_other;
    ClusteringKernels clustering = trace_clustering(setup(), *this, columns_, with_no_other);
    columns_with_scratch_ = std::max(scratch.size(), clustering.columns);

    jit::Kernel collision = jit::trace([&] {
        const Collision point = collisions_.trace();
        columns_.write(setup(), final_state(), point, acceptance_ ? acceptance_(members()[0], point.laboratory) : 1);
    });
    // The luminosity has a kernel of its own, since the PDFs' guarded calls would keep the weight's from being inlined.
    jit::Kernel luminosity = jit::trace([&] { luminosity_column.write(trace_luminosity()); });
    jit::Kernel weight = jit::trace([&] { trace_weight(luminosity_column.read()); });
    luminosity.condition = weight.condition = columns_.passes;

    const std::size_t outside =
        collision.operations + clustering.operations + luminosity.operations + weight.operations;
    operations_ = amplitude.operations + outside;
    cost_ = static_cast<double>(amplitude.operations) + relative_cost_outside_amplitude * static_cast<double>(outside);

    std::vector<jit::Kernel> kernels = std::move(clustering.kernels);
    kernels.insert(kernels.begin(), std::move(collision));
    std::ranges::move(amplitude.kernels, std::back_inserter(kernels));
    kernels.push_back(std::move(luminosity));
    kernels.push_back(std::move(weight));
    return kernels;
}

void DiagramCrossSection::trace_weight(Real luminosity) const {
    const Momenta momenta = columns_.momenta.read();
    const Real volume = collisions_.volume(momenta) * sample_columns.jacobian.read() * columns_.passes.read();
    const Real flux = flux_of(setup().collider, momenta);
    sample_columns.weight.write(columns_.me2.read() * luminosity * volume / flux);
}

}  // namespace hemera
