#include "numerics/integrate/learned_sampler.hpp"

namespace hemera {

LearnedState LearnedSampler::initial_state() const {
    return {.flow = flow->shape.initial,
            .estimate = std::vector<double>(estimate ? 1 + estimate->slopes : 0),
            .roulette = {}};
}

std::vector<double> LearnedSampler::table(const LearnedState& of_state) const {
    std::vector<double> entries = fixed_entries;
    entries.resize(flow->shape.entries);
    flow->shape.fill(entries, of_state.flow);
    const Roulette& roulette = of_state.roulette;
    entries.push_back(roulette.threshold > 0 ? 1 / roulette.threshold : 0);
    entries.push_back(roulette.least_probability);
    entries.insert(entries.end(), of_state.estimate.begin(), of_state.estimate.end());
    return entries;
}

}  // namespace hemera
