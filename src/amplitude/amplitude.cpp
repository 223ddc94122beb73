#include "amplitude/amplitude.hpp"

#include "support/interrupt.hpp"

namespace hemera {

namespace {

std::vector<int> outgoing_representations(const Skeleton& skeleton) {
    std::vector<int> representations;
    for (const int pdg : skeleton.legs) {
        const Particle& particle = skeleton.model->particle(pdg);
        const bool incoming = representations.size() < skeleton.incoming;
        representations.push_back(incoming ? skeleton.model->particle(particle.anti).colour : particle.colour);
    }
    return representations;
}

}  // namespace

SquaredAmplitude::SquaredAmplitude(const Model& model, const Subprocess& subprocess, const AmplitudeOptions& options)
    : options_(options),
      plan_(Skeleton(model, subprocess), SuppressedFlows::merged),
      tiling_(plan_.skeleton),
      colour_sum_(plan_.basis, outgoing_representations(plan_.skeleton)),
      averaging_(1 / subprocess.symmetry_factor()) {
    for (const int pdg : subprocess.incoming) {
        averaging_ /= model.particle(pdg).helicity_states() * std::abs(model.particle(pdg).colour);
    }
}

Real SquaredAmplitude::trace(const Momenta& momenta, Real alpha_s) const {
    if (plan_.amplitudes.empty()) return 0;  // colour forbids every diagram
    const Skeleton& skeleton = plan_.skeleton;
    Recursion recursion(plan_, tiling_, options_, momenta, alpha_s);
    ColourSum::Tracer colour_sum(colour_sum_);
    Real total = 0;
    for (const SpinState outer : tiling_.states_of(skeleton.all_legs() & ~tiling_.inner_legs())) {
        throw_if_interrupted();
        total = colour_sum.add(total, recursion.amplitudes(outer));
    }
    return total * square(recursion.common_factor()) * parameter(averaging_);
}

kernel::Kernel SquaredAmplitude::kernel(const AmplitudeColumns& columns, std::size_t inline_limit) const {
    const auto body = [&] {
        const Momenta momenta = input_momenta(columns.momenta, plan_.skeleton.legs.size());
        kernel::output(columns.result, trace(momenta, kernel::input(columns.alpha_s)));
    };
    return kernel::trace(body, inline_limit);
}

}  // namespace hemera
