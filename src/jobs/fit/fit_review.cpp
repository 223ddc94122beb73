#include "jobs/fit/fit_review.hpp"

#include <algorithm>

#include "jobs/fit/bin_likelihood.hpp"
#include "jobs/fit/hidden_cuts.hpp"

namespace hemera {

namespace {

/// Returns a Scope, which holds the values that a density reads, for each of a few of a sample's events. Without
/// events, points along the diagonal of the ranges stand in for them.
std::vector<Scope> example_scopes(const SampleModel& model, const SampleData* data, const Numbers& parameters) {
    constexpr std::size_t count = 8;
    const bool has_events = data != nullptr && !data->binning;
    Matrix events = has_events ? data->examples(count) : Matrix(count);
    for (std::size_t i = 0; i < count && !has_events; ++i) {
        for (const DataColumn& column : model.columns) {
            const Interval part = column.selected[i % column.selected.size()];
            events[i].push_back(std::lerp(part[0], part[1], (static_cast<double>(i) + 0.5) / count));
        }
    }
    std::vector<Scope> scopes(std::min(events.size(), count), model.scope_at(parameters));
    for (std::size_t i = 0; i < scopes.size(); ++i) scopes[i].columns.assign(events[i].begin(), events[i].end());
    return scopes;
}

/// The integrals over all bins must add up to the density's own normalisation, which has other nodes.
void review_bin_integrals(const SampleModel& model, const SampleData& data, const Numbers& values,
                          std::vector<std::string>& warnings) {
    if (model.density->has_closed_integral()) return;
    const BinRows rows = bin_rows(model, data);
    double sum = 0;
    for (const auto& expected : BinExpectations(model, *data.binning).at(values, rows)) sum += expected.events;
    const double error = std::abs(sum / (model.is_extended ? model.expected_events(values) : rows[0].total) - 1);
    if (!(error * std::sqrt(static_cast<double>(data.entry_counts.kept)) >= 0.02)) return;
    warnings.push_back(
        fmt::format("{}: the integrals over the bins are only good to {:.1g}, so the fit is not reliable. Use narrower "
                    "bins, or give a narrow peak a built-in shape.",
                    model.card.density->place(), error));
}

/// Along a curved valley, such as that of a product of two parameters, the Hessian may look positive.
void review_correlations(const FitCard& card, const FitResult& result, std::vector<std::string>& warnings) {
    constexpr double suspect_correlation = 0.99999;
    const auto is_unknown = [&](std::size_t i) {
        return result.parameters[i].error > std::abs(result.parameters[i].value);
    };
    for (std::size_t i = 0; i < result.parameters.size(); ++i) {
        for (std::size_t j = 0; j < i && is_unknown(i); ++j) {
            const double product = result.parameters[i].error * result.parameters[j].error;
            if (!is_unknown(j) || !(std::abs(result.covariance[i][j]) > suspect_correlation * product)) continue;
            warnings.push_back(
                fmt::format("the data determine only a combination of {} and {}, so their values and errors mean "
                            "little. Fix or constrain one.",
                            card.parameters[j].name, card.parameters[i].name));
            return;
        }
    }
}

/// At a kink of the likelihood, such as an event puts at the tip of exp(-|x - m|), the Hessian is far too great. One
/// error away, -ln L has then risen by much less than 0.5 on both sides. Very large fits average over their kinks.
void review_rises(const FitCard& card, Likelihood& likelihood, const FitResult& result,
                  std::vector<std::string>& warnings) {
    constexpr double least_rise = 0.2;
    constexpr std::uint64_t most_events = 1 << 18;
    if (likelihood.unbinned_events() > most_events) return;
    const Matrix& covariance = result.hesse_covariance.empty() ? result.covariance : result.hesse_covariance;
    const double scale = likelihood.effective_events_per_weight();
    for (std::size_t i = 0; i < card.parameters.size(); ++i) {
        if (card.parameters[i].is_fixed || result.parameters[i].is_at_limit) continue;
        const auto is_flat_towards = [&](double side) {
            Numbers point = result.values();
            for (std::size_t j = 0; j < point.size(); ++j)
                point[j] += side * covariance[i][j] / std::sqrt(covariance[i][i]);
            return scale * (likelihood.at({point})[0].value - result.nll) < least_rise;
        };
        if (!is_flat_towards(-1) || !is_flat_towards(1)) continue;
        warnings.push_back(fmt::format(
            "-ln L is far from a parabola in {}, so its symmetric error is too small. Use its MINOS errors.",
            card.parameters[i].name));
    }
}

}  // namespace

void report_warnings(const std::vector<std::string>& warnings, Reporter& reporter) {
    for (const std::string& warning : warnings) reporter.note("Warning: " + warning);
}

void review_densities(const FitCard& card, const FitSamples& samples, const Likelihood* likelihood,
                      const Numbers& values, Reporter& reporter) {
    std::vector<std::string> warnings;
    for (std::size_t i = 0; i < samples.models.size(); ++i) {
        const SampleModel& model = samples.models[i];
        const SampleData* data = likelihood != nullptr ? &samples.data[i] : nullptr;
        const double toy_events =
            model.is_extended ? model.expected_events(values) : static_cast<double>(card.toy_events.value_or(0));
        const double events = data != nullptr ? static_cast<double>(likelihood->entry_counts()[i].kept) : toy_events;
        std::vector examples = example_scopes(model, data, values);
        if (!examples.empty()) model.density->review(examples, events, warnings);
        if (data != nullptr && data->binning) review_bin_integrals(model, *data, values, warnings);
    }
    report_warnings(warnings, reporter);
}

void review_fit(const FitCard& card, const FitSamples& samples, Likelihood& likelihood, const FitResult& result,
                Reporter& reporter) {
    std::vector<std::string> warnings;
    for (auto found = result.parameters.begin(); const FitParameter& given : card.parameters) {
        if (found->is_at_limit) {
            warnings.push_back(
                fmt::format("{} is at its limit, {}. Its error is one-sided, and the others' take it as fixed.",
                            given.name, found->value - given.low < given.high - found->value ? given.low : given.high));
        }
        if (found->minos && std::isnan((*found->minos)[0] + (*found->minos)[1]))
            warnings.push_back(fmt::format("MINOS did not find both errors of {}. Look at its profile.", given.name));
        ++found;
    }
    review_correlations(card, result, warnings);
    review_rises(card, likelihood, result, warnings);
    for (std::size_t i = 0; i < samples.models.size(); ++i)
        find_hidden_cuts(samples.models[i], samples.data[i], i, likelihood, result.values(), warnings);
    report_warnings(warnings, reporter);
    review_densities(card, samples, &likelihood, result.values(), reporter);
}

}  // namespace hemera
