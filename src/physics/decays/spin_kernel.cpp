#include "physics/decays/spin_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/support/error.hpp"
#include "physics/decays/colour_components.hpp"

namespace hemera {

namespace {

/// A skeleton in which each leg but the parents has a single state.
Skeleton skeleton_with_open_legs(const Model& model, const Subprocess& subprocess, LegSet parents) {
    Skeleton skeleton(model, subprocess);
    for (const LegIndex leg : skeleton.all_legs() - parents)
        skeleton.polarisations[leg] = Polarisation(std::to_string(skeleton.helicities(leg)[0]));
    return skeleton;
}

/// The combination of a particle's states that has this helicity, up to a factor. The states of a boson's helicities
/// -h and h are the linear polarisations a and b (wavefunctions.hpp).
std::vector<Complex> state_with(Real helicity, const Particle& particle, bool is_incoming) {
    std::vector<Complex> coefficients;
    for (const int own : Polarisation().helicities(particle)) {
        if (particle.is_fermion() || own == 0) {
            coefficients.push_back({particle.spin == 1 ? 1 : select(equal(helicity, own), 1, 0)});
        } else if (own < 0) {
            coefficients.push_back({select(equal(abs(helicity), -own), 1, 0)});
        } else {
            coefficients.push_back({0, select(equal(abs(helicity), own), helicity / (is_incoming ? own : -own), 0)});
        }
    }
    return coefficients;
}

}  // namespace

SpinKernel::SpinKernel(const Model& model, const Subprocess& subprocess, LegSet parents, const WidthRules& widths)
    : columns_(subprocess.legs().size()) {
    const RecursionPlan plan(skeleton_with_open_legs(model, subprocess, parents), SuppressedFlows::merged);
    const Skeleton& skeleton = plan.skeleton;
    const Tiling tiling(skeleton);
    find_places(skeleton, tiling, parents);
    columns_.amplitudes = columns_.range(2 * places_.size());
    kernel_ = jit::trace([&] {
        Tile joint(places_.size());
        const jit::Columns<Tile> result(columns_.amplitudes.first(), joint);
        if (plan.amplitudes.empty()) return result.write(joint);
        AmplitudeOptions options{.widths = widths, .has_crossed_legs = true};
        for (const LegIndex leg : skeleton.all_legs() - parents) {
            options.combined_states[leg] = state_with(columns_.helicities[leg].read(), skeleton.leg_particle(leg),
                                                      leg.value() < skeleton.incoming);
        }
        BerendsGieleRecursion recursion(plan, tiling, std::move(options), columns_.momenta.read(),
                                        columns_.alpha_s.read());
        result.write(draw_colour_component(plan.basis, helicity_amplitudes(recursion, tiling, HelicityBasis(skeleton)),
                                           columns_.random.read()));
    });
}

void SpinKernel::find_places(const Skeleton& skeleton, const Tiling& tiling, LegSet parents) {
    constexpr std::size_t most_joint_states = 1024;
    const std::vector<SpinState> states = tiling.states_of(parents);
    places_.assign(states.size(), 0);
    for (const LegIndex leg : parents) {
        const std::vector<int> all = Polarisation().helicities(skeleton.leg_particle(leg));
        const std::vector<int> allowed = skeleton.helicities(leg);
        for (std::size_t i = 0; i < states.size(); ++i) {
            const auto place = std::ranges::find(all, allowed[states[i][leg]]) - all.begin();
            places_[i] += joint_states_ * static_cast<std::size_t>(place);
        }
        joint_states_ *= all.size();
    }
    if (joint_states_ > most_joint_states) {
        throw InputError("the decaying particles of an event have more than {} spin states. Decay fewer of them.",
                         most_joint_states);
    }
}

SpinAmplitudes SpinKernel::joint_state(const Batch& batch, std::size_t point) const {
    SpinAmplitudes joint(joint_states_);
    for (std::size_t i = 0; i < places_.size(); ++i)
        joint[places_[i]] = {batch[columns_.amplitudes[2 * i]][point], batch[columns_.amplitudes[2 * i + 1]][point]};
    if (!std::isnormal(norm_of(joint))) joint.clear();
    return joint;
}

}  // namespace hemera
