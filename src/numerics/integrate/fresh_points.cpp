#include "numerics/integrate/fresh_points.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

namespace hemera {

namespace {

/// Each object has the random numbers of this many rounds to itself. It needs two or three, unless its efficiency is so
/// low that `most_trials_per_round` is the limit.
constexpr std::size_t most_rounds = 1024;
constexpr double most_trials_per_round = 1 << 24;

}  // namespace

FreshPoints::FreshPoints(const TrialTask& task, const SettledUnweighting& settled, std::size_t number,
                         std::size_t count)
    : task_(task), settled_(settled), count_(count), round_(number * most_rounds) {
    points_.reserve(count);
}

std::vector<Sweep> FreshPoints::next(const std::vector<Sweep>& done) {
    if (!done.empty()) {
        accept(task_.trials_of(round_, done));
        if (++round_ % most_rounds == 0) throw std::runtime_error("the trials of the unweighting yield no more events");
    }
    if (points_.size() == count_) return {};
    // A surplus of one standard deviation makes a further round rare.
    const auto missing = static_cast<double>(count_ - points_.size());
    const double trials =
        std::min(std::ceil((missing + std::sqrt(missing)) / settled_.efficiency), most_trials_per_round);
    counts_.trials += trials;
    return task_.sweeps_of(round_, static_cast<std::size_t>(trials));
}

void FreshPoints::accept(const Trials& trials) {
    if (trials.at_fault < task_.integrands().size()) task_.integrands()[trials.at_fault]->throw_fault();
    counts_.irregular += trials.irregular;
    const double ceiling = WeightSpectrum::lower_edge(settled_.plan.settings.reference_bin);
    for (std::string_view records = trials.records; !records.empty() && points_.size() < count_;) {
        const auto read_bytes = [&](void* destination, std::size_t bytes) {
            std::memcpy(destination, records.data(), bytes);
            records.remove_prefix(bytes);
        };
        std::vector<double> values;
        const Candidate candidate = Candidate::read(read_bytes, task_.integrands(), values);
        counts_.overweight_points += std::abs(candidate.weight) > ceiling ? 1 : 0;
        points_.push_back(
            {candidate.integrand, candidate.weight_under(ceiling) * settled_.normalisation, std::move(values)});
    }
}

}  // namespace hemera
