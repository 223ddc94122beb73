#include "numerics/integrate/tallies.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace hemera {

namespace {

constexpr int bins_below_reference = 4 * WeightSpectrum::bins_per_octave;
constexpr std::size_t spectrum_bins = Tally::most_bins;

/// A recipe's tallies start with the sums of these columns. The pair differences, the spectrum and the histograms
/// follow.
constexpr std::array plain_sums{
    sample_columns.value, sample_columns.absolute_value, sample_columns.square, sample_columns.fourth_power,
    sample_columns.hit,   sample_columns.non_finite,     sample_columns.redone, sample_columns.fault};

/// The spectrum's bin, counted from its first one. That bin's lower edge is the unit of `relative_size`.
Real bin_of(Real relative_size) {
    return floor(log(max(relative_size, 1)) * (WeightSpectrum::bins_per_octave / std::numbers::ln2));
}

void trace_summands() {
    const SampleColumns& point = sample_columns;
    const Real weight = point.weight.read() * point.value_factor.read();
    const Mask is_finite = abs(weight) <= std::numeric_limits<double>::max();
    const Real value = select(is_finite, weight, 0);
    const Real relative_size = abs(value) * point.spectrum_factor.read();
    point.non_finite.write(select(is_finite, 0, 1));
    point.hit.write(select(abs(value) > 0, 1, 0));
    point.value.write(value);
    point.absolute_value.write(abs(value));
    point.square.write(square(value));
    point.fourth_power.write(square(square(value)));
    point.relative_size.write(relative_size);
    point.spectrum_bin.write(min(bin_of(relative_size), spectrum_bins - 1));
}

/// Hit or miss: a point would be accepted under any ceiling below |w| / r, which is called its reach.
void trace_decision() {
    const SampleColumns& point = sample_columns;
    const Real random = jit::uniform_numbers(point.item.read(), Sampler::counter(), 1, jit::Sequence::deciding)[0];
    const Real reach = bin_of(point.relative_size.read() / random);
    point.reach.write(reach);
    point.keep.write(select(reach >= bins_below_reference, 1, 0));
}

double spectrum_unit(const TalliedIntegrands::Settings& settings) {
    return WeightSpectrum::lower_edge(settings.reference_bin - bins_below_reference);
}

bool has_pairs(const TalliedIntegrands::Settings& settings) {
    return settings.purpose == TalliedIntegrands::Purpose::adapt ||
           settings.purpose == TalliedIntegrands::Purpose::measure;
}

}  // namespace

TalliedIntegrands::TalliedIntegrands(Integrands integrands, const Dispatcher& dispatcher, std::string name)
    : name_(std::move(name)), integrands_(std::move(integrands)), dispatcher_(dispatcher) {
    constexpr std::size_t inline_limit_of_decision = 1000;
    const Programs programs =
        dispatcher.load({jit::trace(trace_summands), jit::trace(trace_decision, inline_limit_of_decision)});
    summands_ = programs[0];
    decision_ = programs[1];
}

Bytes TalliedIntegrands::samplers() const {
    Bytes state;
    for (Integrand* integrand : integrands_) {
        if (const LearnedSampler* learned = integrand->learned()) put(state, learned->state);
        put(state, integrand->cost());
        for (const auto& table : integrand->sampler().tables()) put(state, *table);
    }
    return state;
}

void TalliedIntegrands::set_samplers(std::string_view state) const {
    for (Integrand* integrand : integrands_) {
        if (LearnedSampler* learned = integrand->learned()) get(state, learned->state);
        double cost = 0;
        get(state, cost);
        for (const auto& table : integrand->sampler().tables()) {
            const std::size_t size = table->size();
            get(state, *table);
            if (table->size() != size || cost != integrand->cost())
                throw InputError(
                    "the ranks have traced different kernels. Give all the same build of Hemera and the same PDF set.");
            dispatcher_.update(table);
        }
    }
}

Recipe TalliedIntegrands::recipe_without_results(Integrand& integrand, const Settings& settings) {
    const Sampler::Placement placement =
        settings.purpose == Purpose::regular_grid ? Sampler::Placement::centre : Sampler::Placement::random_pair;
    return {.columns = integrand.columns(),
            .given = sample_columns.given(),
            .programs = integrand.programs(),
            .arguments = Sampler::arguments(settings.seed, settings.phase, placement),
            .has_tables = integrand.learned() != nullptr};
}

Sweep TalliedIntegrands::new_sweep(std::size_t integrand, const Recipe& recipe) const {
    const LearnedSampler* learned = integrands_[integrand]->learned();
    return {.recipe = &recipe, .table = learned != nullptr ? learned->table(learned->state) : std::vector<double>()};
}

Recipe TalliedIntegrands::recipe(std::size_t integrand, const Settings& settings) const {
    Integrand& source = *integrands_[integrand];
    const SampleColumns& point = sample_columns;
    Recipe recipe = recipe_without_results(source, settings);
    recipe.programs.push_back(summands_);
    for (const Column column : plain_sums) recipe.tallies.push_back({.column = column});
    if (has_pairs(settings)) recipe.tallies.push_back({.column = point.value, .of_pair_differences = true});
    recipe.tallies.push_back({.column = point.relative_size, .bins = spectrum_bins, .bin_column = point.spectrum_bin});
    if (settings.purpose == Purpose::adapt && source.learned() == nullptr) {
        const ColumnRange bins = source.sampler().bin_columns();
        for (const Column column : {point.absolute_value, point.square}) {
            for (std::size_t axis = 0; axis < bins.size(); ++axis)
                recipe.tallies.push_back({.column = column, .bins = Sampler::bins, .bin_column = bins[axis]});
        }
    } else if (settings.purpose == Purpose::unweight) {
        recipe.programs.push_back(decision_);
        recipe.kept = {point.value, source.recorded_columns() - point.value.index()};
        recipe.keep_column = point.keep;
    }
    return recipe;
}

void TalliedIntegrands::add_run(Sweep& sweep, const ChannelRun& run, std::size_t item, std::size_t counter,
                                const Settings& settings) {
    const auto number = [](std::size_t value) { return static_cast<double>(value); };
    // The values are in the order of SampleColumns.
    sweep.add_run(run.points,
                  {number(run.channel), number(static_cast<std::uint32_t>(item)), number(counter),
                   number(run.first_stratum), run.value_factor, run.spectrum_factor / spectrum_unit(settings)});
}

SweepSums TalliedIntegrands::read(const Sweep& sweep, const Settings& settings, WeightSpectrum& spectrum) {
    const SampleColumns& point = sample_columns;
    const std::span<const double> sums = sweep.sums;
    const auto sum_of = [&](Column column) {
        return sums[static_cast<std::size_t>(std::ranges::find(plain_sums, column) - plain_sums.begin())];
    };
    const std::span<const double> bins = sums.subspan(plain_sums.size() + (has_pairs(settings) ? 1 : 0));
    spectrum.add(settings.reference_bin - bins_below_reference, bins.first(spectrum_bins), spectrum_unit(settings));
    return {.sum = sum_of(point.value),
            .absolute_sum = sum_of(point.absolute_value),
            .squares = sum_of(point.square),
            .fourth_powers = sum_of(point.fourth_power),
            .hits = sum_of(point.hit),
            .squared_differences = has_pairs(settings) ? sums[plain_sums.size()] : 0,
            .by_bin = bins.subspan(spectrum_bins),
            .irregular = {.non_finite = static_cast<std::size_t>(sum_of(point.non_finite)),
                          .redone = static_cast<std::size_t>(sum_of(point.redone))},
            .has_fault = sum_of(point.fault) != 0};
}

int TalliedIntegrands::bin_of_reach(double reach, const Settings& settings) {
    return static_cast<int>(reach) + settings.reference_bin - bins_below_reference;
}

std::size_t points_per_item(double cost, double points_of_stage) {
    constexpr double operations_per_item = 5e7;
    constexpr double items_per_stage = 4096;
    constexpr double most_growth = 16;
    constexpr double multiple = 64;
    const double least = multiple * std::floor(std::clamp(operations_per_item / cost / multiple, 1.0, 128.0));
    return static_cast<std::size_t>(
        least * std::floor(std::clamp(points_of_stage / least / items_per_stage, 1.0, most_growth)));
}

}  // namespace hemera
