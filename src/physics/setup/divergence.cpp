#include "physics/setup/divergence.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "physics/collider/collision.hpp"
#include "physics/collider/scale_choice.hpp"
#include "physics/phasespace/multi_channel.hpp"
#include "physics/phasespace/singularities.hpp"

namespace hemera {

namespace {

/// A particle is soft at a wide angle only at the very end of some axis. So the outer bins of every axis shrink a
/// hundredfold each, down to the resolution of a double.
void crowd_the_ends(Sampler& sampler) {
    constexpr std::size_t outer_bins = 7;
    constexpr double ratio = 0.01;
    std::vector<double>& edges = sampler.all_edges();
    for (std::size_t i = 0; i < edges.size(); ++i) {
        const std::size_t edge = i % (Sampler::bins + 1);
        const std::size_t from_end = std::min(edge, Sampler::bins - edge);
        if (from_end == 0 || from_end > outer_bins) continue;
        const double distance = std::pow(ratio, outer_bins + 1 - from_end);
        edges[i] = edge == from_end ? distance : 1 - distance;
    }
}

/// Gives the number, counted from 1, of the first singularity whose limit the point has reached. It is 0 if there is
/// none.
Real first_reached(const std::vector<Singularity>& singularities, const Momenta& partonic, const FinalState& state,
                   double resolution) {
    Subroutine mark([](Mask is_reached, Real number, Real later) { return select(is_reached, number, later); });
    Real found = 0;
    for (std::size_t number = singularities.size(); number > 0; --number) {
        const Mask is_reached = singularities[number - 1].is_reached(partonic, state, resolution);
        found = mark(is_reached, parameter(static_cast<double>(number)), found);
    }
    return found;
}

/// Whether only jets are soft or collinear, next to a coloured line. The cut xqcut removes such a limit.
bool is_jet_radiation(const Singularity& singularity, const Skeleton& rooted, const FinalState& state) {
    const auto is_jet_or_heavy = [&](LegIndex leg) {
        return (state.legs[leg].kind == 'j' && !state.legs[leg].from_decay) || state.legs[leg].mass > 0;
    };
    const auto is_massless_and_colourless = [&](const Current& current) {
        const Particle& particle = rooted.model->particle(current.pdg);
        return (current.legs == singularity.legs || current.legs == rooted.all_legs() - singularity.legs) &&
               particle.colour == 1 && particle.mass == 0;
    };
    return singularity.decay_product == 0 &&
           std::ranges::all_of(singularity.legs & state.outgoing(), is_jet_or_heavy) &&
           std::ranges::none_of(rooted.currents, is_massless_and_colourless);
}

/// Shares the trial points equally among the channels, all in one stratum.
Sweep trial_sweep(const Recipe& recipe, const Sampler& sampler) {
    constexpr std::size_t trials = 40000;
    constexpr double item = 0;
    constexpr double first_stratum = 0;
    Sweep sweep{.recipe = &recipe};
    for (const SamplerChannel channel : sampler.all_channels()) {
        const auto first_counter = static_cast<double>(sweep.points());
        sweep.add_run(1 + trials / sampler.channels(),
                      {static_cast<double>(channel.value()), item, first_counter, first_stratum});
    }
    return sweep;
}

}  // namespace

void refuse_divergence(const Setup& setup, const Subprocess& subprocess, Device& device) {
    const Energy energy = setup.collider.energy;
    const Skeleton rooted(setup.model, subprocess, DiagramSplit::at_first_leg);
    const Cuts cuts = setup.cuts_for(subprocess);
    std::vector<Singularity> singularities = unprotected_singularities(rooted, cuts, energy, setup.widths());
    if (xqcut_of(setup.card) > 0)
        std::erase_if(singularities,
                      [&](const Singularity& one) { return is_jet_radiation(one, rooted, cuts.state()); });
    if (singularities.empty()) return;

    // The mappings follow each pole a hundred times closer than a point must come to count as singular.
    const double s = energy.greatest * energy.greatest;
    const double finest_scale = 1e-14 * s;
    const double resolution = 1e-12 * s;
    const auto channels = find_channels(rooted, cuts, energy, setup.widths(), finest_scale);
    CollisionSampler collisions(setup.collider, cuts, channels, std::make_unique<MultiChannel>(channels, cuts, energy),
                                subprocess.mirrored);
    crowd_the_ends(collisions.sampler());

    Layout layout = collisions.sampler().layout();
    const Column reached = layout.column();
    const auto program = device.load_one(jit::trace([&] {
        const CollisionSampler::Collision collision = collisions.trace();
        const Real number = first_reached(singularities, collision.partonic, cuts.state(), resolution);
        reached.write(select(collision.passes, number, 0));
    }));
    const Recipe recipe{.columns = layout.size(),
                        .given = ColumnRange::through(sample_columns.channel, sample_columns.first_stratum).size(),
                        .programs = {program},
                        .arguments = Sampler::arguments(0, 0, Sampler::Placement::random_pair),
                        .kept = {reached, 1},
                        .keep_column = reached};
    Sweep sweep = trial_sweep(recipe, collisions.sampler());
    device.make_queue()->run_and_wait({&sweep});
    if (sweep.rows.empty()) return;
    const auto simplest = static_cast<std::size_t>(std::ranges::min(sweep.rows));
    throw InputError("the cross section of {} diverges with these cuts: {}.", subprocess.name(setup.model),
                     singularities[simplest - 1].description(setup.model, cuts.state()));
}

}  // namespace hemera
