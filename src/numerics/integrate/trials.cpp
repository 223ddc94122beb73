#include "numerics/integrate/trials.hpp"

#include <algorithm>

#include "core/support/item_random.hpp"

namespace hemera {

namespace {

/// The phase that selects the unweighting's random numbers. The passes of the integration take the phases from 1 on.
constexpr std::uint32_t unweighting_phase = 0;

/// Candidates are stored from this far below the first guess of the ceiling, so that the ceiling can also fall.
constexpr double ceiling_margin = 1.5;

/// Few points of a learned sampler reach the exact weight, so its items must be long to fill the vectors there. The
/// last item is mostly wasted, which limits their length.
std::size_t points_for_roulette(const Integrands& integrands, double expected) {
    constexpr double points_per_integrand = 512;
    constexpr double fewest_items = 32;
    const auto learned = std::ranges::count_if(integrands, [](Integrand* own) { return own->learned() != nullptr; });
    return static_cast<std::size_t>(
        std::min(points_per_integrand * static_cast<double>(learned), expected / fewest_items));
}

}  // namespace

TrialPlan plan_trials(const Integrands& integrands, const Integral& integral, const IntegrationGoal& goal) {
    for (Integrand* integrand : integrands) {
        Sampler& sampler = integrand->sampler();
        for (const SamplerChannel channel : sampler.all_channels()) std::ranges::fill(sampler.strata(channel), 1);
    }
    const double cost = mean_cost(integrands, integral);
    const double expected =
        static_cast<double>(goal.events) * integral.weight_ceiling / std::abs(integral.total().value);
    // These items are longer than those of a pass, and give every integrand enough points to fill its vectors.
    const std::size_t points = std::max(
        {points_per_item(cost / 4, expected), 64 * integrands.size(), points_for_roulette(integrands, expected)});
    const int lowest_bin = WeightSpectrum::bin_of(integral.weight_ceiling / ceiling_margin);
    return {{goal.seed, unweighting_phase, TalliedIntegrands::Purpose::unweight, lowest_bin}, points, integral.shares};
}

TrialTask::TrialTask(const TalliedIntegrands& tallies, std::string_view description)
    : tallies_(tallies), integrands_(tallies.integrands()), plan_() {
    get(description, plan_);
    tallies.set_samplers(description);
    while (recipes_.size() < integrands_.size()) recipes_.push_back(tallies.recipe(recipes_.size(), plan_.settings));
}

void TrialTask::keep_everything() {
    for (Recipe& recipe : recipes_) {
        recipe.kept = {Column(0), recipe.kept.first().index() + recipe.kept.size()};
        recipe.keep_column.reset();
    }
}

std::vector<Sweep> TrialTask::plan(const Bytes& item) const {
    return sweeps_of(unpack<std::size_t>(item), plan_.points_per_item);
}

Bytes TrialTask::finish(const Bytes& item, const std::vector<Sweep>& sweeps) const {
    return pack(trials_of(unpack<std::size_t>(item), sweeps));
}

std::vector<Sweep> TrialTask::sweeps_of(std::size_t number, std::size_t all_points) const {
    // Systematic sampling: one random offset rounds all shares to whole points, without bias.
    double cumulative = ItemRandom(plan_.settings.seed, ItemRandom::Purpose::sharing_out, number)();
    std::size_t counter = 0;
    std::vector<Sweep> sweeps;
    for (std::size_t i = 0; i < integrands_.size(); ++i) {
        const std::vector<double>& weights = integrands_[i]->sampler().weights();
        for (const SamplerChannel channel : SamplerChannel::below(weights.size())) {
            const double share = plan_.shares[i][channel];
            cumulative += share * static_cast<double>(all_points);
            for (const auto end = static_cast<std::size_t>(cumulative); counter < end;) {
                if (sweeps.empty() || integrand_of(sweeps.back()) != i || sweeps.back().points() == Sweep::most_points)
                    sweeps.push_back(tallies_.new_sweep(i, recipes_[i]));
                const std::size_t points = std::min(end - counter, Sweep::most_points - sweeps.back().points());
                const ChannelRun run{.channel = channel, .points = points, .value_factor = weights[channel] / share};
                TalliedIntegrands::add_run(sweeps.back(), run, number, counter, plan_.settings);
                counter += points;
            }
        }
    }
    return sweeps;
}

Trials TrialTask::trials_of(std::size_t number, const std::vector<Sweep>& sweeps) const {
    Trials trials{{}, {}, {}, std::vector<Estimate>(integrands_.size()), {}, integrands_.size()};
    std::vector<std::pair<std::size_t, std::span<const double>>> rows;
    for (const Sweep& sweep : sweeps) {
        const std::size_t i = integrand_of(sweep);
        const SweepSums sums = TalliedIntegrands::read(sweep, plan_.settings, trials.spectrum);
        trials.sums[i] += {sums.sum, sums.squares};
        trials.irregular += sums.irregular;
        trials.hits += sums.hits;
        if (sums.has_fault) trials.at_fault = i;
        const std::size_t row_size = sweep.recipe->kept.size();
        for (std::size_t at = 0; at < sweep.rows.size(); at += row_size)
            rows.emplace_back(i, std::span(sweep.rows).subspan(at, row_size));
    }
    ItemRandom random(plan_.settings.seed, ItemRandom::Purpose::shuffling, number);
    for (std::size_t i = rows.size(); i > 1; --i) std::swap(rows[i - 1], rows[random.below(i)]);
    for (const auto& [i, row] : rows) {
        const ColumnRange kept = recipes_[i].kept;
        const int reach = TalliedIntegrands::bin_of_reach(row[kept.offset_of(sample_columns.reach)], plan_.settings);
        const Candidate candidate{i, trials.reaches.emplace_back(reach), row[kept.offset_of(sample_columns.value)]};
        const std::span<const double> values = row.last(Candidate::values_of(*integrands_[i]));
        trials.records.append(reinterpret_cast<const char*>(&candidate), sizeof candidate);
        trials.records.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    }
    return trials;
}

void define_trials(const TalliedIntegrands& tallies, Dispatcher& dispatcher) {
    dispatcher.define(TrialTask::name + tallies.name(), [&tallies](const Bytes& description) {
        return std::make_unique<TrialTask>(tallies, description);
    });
}

}  // namespace hemera
