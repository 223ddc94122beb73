#include "jobs/fit/pseudo_data.hpp"

#include <algorithm>
#include <numeric>

#include "jobs/fit/poisson.hpp"

namespace hemera {

PseudoData::PseudoData(const FitCard& card, const FitSamples& samples)
    : card_(card), samples_(samples), sources_(samples.models.size()) {}

void PseudoData::prepare(const Numbers& truth, bool is_asimov) {
    if (std::exchange(truth_, truth) != truth) {
        for (Source& source : sources_) {
            source.maker.reset();
            source.expected.clear();
        }
    }
    if (std::exchange(is_asimov_, is_asimov) == is_asimov && likelihood_) return;
    likelihood_.reset();
    data_.clear();
    for (const SampleModel& model : samples_.models) {
        if (!model.card.is_binned) {
            data_.emplace_back(model.columns.size() + (is_asimov ? 1 : 0), 0);
        } else if (samples_.data.empty()) {
            data_.push_back(empty_bins(model));
        } else {
            const SampleData& real = samples_.data[data_.size()];
            if (real.binning->is_weighted) model.card.density->fail("fitted to bins without weights, to make toys");
            data_.emplace_back(real.columns(), 0).binning = real.binning;
            assign_bins(data_.back(), bin_rows(model, real));
        }
    }
}

void PseudoData::conclude(std::vector<FitParameter> parameters) {
    for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].value = truth_[i];
    if (!likelihood_) likelihood_.emplace(samples_.models, data_, parameters);
    likelihood_->set_parameters(std::move(parameters));
    likelihood_->count_again();
}

std::optional<std::size_t> PseudoData::fixed_events(std::size_t sample) const {
    if (card_.toy_events || samples_.data.empty()) return card_.toy_events;
    return samples_.data[sample].entry_counts.kept;
}

Matrix PseudoData::examples(std::size_t sample) const {
    constexpr std::size_t most_examples = 1 << 17;
    const SampleModel& model = samples_.models[sample];
    const bool is_conditional = model.columns.size() > model.axes.size();
    return is_conditional && !samples_.data.empty() ? samples_.data[sample].examples(most_examples) : Matrix();
}

BinRows PseudoData::expected_bins(std::size_t sample) {
    const SampleModel& model = samples_.models[sample];
    Source& source = sources_[sample];
    if (!source.expected.empty()) return source.rows;
    if (!model.is_extended && !fixed_events(sample))
        model.card.density->fail("extended, or else given data or --events, to make toys");
    if (!source.expectations) source.expectations.emplace(model, *data_[sample].binning);
    const bool has_data = !samples_.data.empty();
    source.rows = bin_rows(model, has_data ? samples_.data[sample] : data_[sample]);
    for (BinRow<double>& row : source.rows) row.total = static_cast<double>(fixed_events(sample).value_or(0));
    std::vector<BinExpectations::InBin> expected = source.expectations->at(truth_, source.rows);
    for (std::size_t bin = 0; BinRow<double>& row : source.rows) {
        // The templates' factors are parameters too, so their true values are those that fit the real data.
        const BinExpectations::InBin& own = expected[bin++];
        row.variance = row.count = has_data ? own.adjusted_events : own.events;
        row.fluctuations = has_data ? own.factors : Numbers(own.factors.size(), 1);
        if (!(row.count >= 0 && row.count < 1e15)) {
            throw InputError(
                "{}: the density expects {:.3g} events from {} to {}, so it has no toys. Change the parameters or the "
                "range.",
                model.card.density->place(), row.count, row.edges[0], row.edges[1]);
        }
    }
    source.expected = std::move(expected);
    return source.rows;
}

void PseudoData::draw(const Numbers& truth, ItemRandom& random) {
    prepare(truth, false);
    for (std::size_t sample = 0; Source& source : sources_) {
        const SampleModel& model = samples_.models[sample];
        if (!model.card.is_binned) {
            if (!source.maker) source.maker.emplace(model, truth, examples(sample), fixed_events(sample));
            source.maker->make(random, data_[sample++]);
            continue;
        }
        BinRows rows = expected_bins(sample);
        for (auto expected = source.expected.begin(); BinRow<double>& row : rows) {
            row.variance = row.count = poisson_number(row.count, random);
            for (auto worth = expected++->worths.begin(); double& factor : row.fluctuations) {
                if (*worth > 0 && *worth < 1e15) factor = poisson_number(factor * *worth, random) / *worth;
                ++worth;
            }
        }
        assign_bins(data_[sample++], std::move(rows));
    }
    std::vector<FitParameter> parameters = card_.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].constraint) parameters[i].constraint->measure(truth[i], random);
    }
    conclude(std::move(parameters));
}

/// The first observable is drawn at even steps, and each further one by steps of an irrational number (Richtmyer's
/// sequence). The weights are the density over that of the drawing, scaled to the expected number of events.
Matrix PseudoData::expected_events(std::size_t sample) const {
    const SampleModel& model = samples_.models[sample];
    const Matrix given = examples(sample);
    if (model.axes.empty() || model.card.weight || (given.empty() && model.columns.size() > model.axes.size()) ||
        (!model.is_extended && !fixed_events(sample)))
        model.card.density->fail(
            "a density of observables that is fitted to events without weights, to have Asimov data");
    const std::size_t size = model.columns.size() == 1 ? 1 << 13 : 1 << 16;
    DensityPoints points(model, truth_, Proposal(model, truth_), model.density->observables, size);
    constexpr std::array primes{2.0, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0, 19.0, 23.0, 29.0, 31.0, 37.0};
    for (std::size_t column = 0; column < model.columns.size(); ++column) {
        const double step =
            column == model.axes[0] ? 1 / static_cast<double>(size) : std::sqrt(primes.at(column % primes.size()));
        for (std::size_t i = 0; i < size; ++i) {
            const double share = std::fmod((static_cast<double>(i) + 0.5) * step, 1);
            points.input(column)[i] =
                model.density->observables.contains(column)
                    ? share
                    : given[static_cast<std::size_t>(share * static_cast<double>(given.size()))][column];
        }
    }
    points.evaluate();
    const std::span densities(points.density(), size);
    if (!std::ranges::all_of(densities, [](double each) { return each >= 0 && std::isfinite(each); }))
        model.card.density->fail("nowhere negative or undefined, to have Asimov data");
    const double events =
        model.is_extended ? model.expected_events(truth_) : static_cast<double>(*fixed_events(sample));
    const double factor = events / std::accumulate(densities.begin(), densities.end(), 0.0);
    Matrix found;
    for (std::size_t i = 0; i < size; ++i) {
        if (densities[i] == 0) continue;
        Numbers& event = found.emplace_back();
        for (std::size_t column = 0; column < model.columns.size(); ++column) event.push_back(points.values(column)[i]);
        event.push_back(factor * densities[i]);
    }
    return found;
}

void PseudoData::expect(const Numbers& truth) {
    prepare(truth, true);
    for (std::size_t sample = 0; sample < data_.size(); ++sample)
        data_[sample].binning ? assign_bins(data_[sample], expected_bins(sample))
                              : data_[sample].assign(expected_events(sample));
    std::vector<FitParameter> parameters = card_.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].constraint) parameters[i].constraint->mean = truth[i];
    }
    conclude(std::move(parameters));
}

}  // namespace hemera
