#include "jobs/fit/quoted_values.hpp"

#include <numeric>

#include "jobs/fit/binning.hpp"
#include "jobs/fit/matrices.hpp"

namespace hemera {

namespace {

QuotedValue quoted(std::string name, const SharedValues& shared, const SharedValues::Point& point, std::size_t slot,
                   const FitResult& result) {
    Numbers slopes = shared.gradient_of(point, slot);
    // The derivative by a fixed parameter does not matter, even if it is not finite.
    for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] = result.covariance[i][i] == 0 ? 0 : slopes[i];
    return {std::move(name), point.values[slot],
            std::sqrt(std::max(scalar_product(slopes, times(result.covariance, slopes)), 0.0))};
}

/// The sum of a sample's weights, and its variance.
std::array<double, 2> seen_events(const FittedSample& sample) {
    if (!sample.data.binning) {
        const std::size_t column = sample.model.axes[0];
        const auto [weights, squares] =
            sample.likelihood.histogram(sample.number, column, even_edges(*sample.model.columns[column].range, 1));
        return {weights[0], squares[0]};
    }
    std::array<double, 2> sums{};
    for (const BinRow<double>& row : bin_rows(sample.model, sample.data))
        sums = {sums[0] + row.count, sums[1] + row.variance};
    return sums;
}

/// A density that is not extended is scaled to the sample's events, whose own error then adds to that of each yield.
std::vector<QuotedValue> yields_of(const FitCard& card, const FittedSample& sample, const Entry& range,
                                   const FitResult& result) {
    const SampleModel& model = sample.model;
    const Region region = region_of(range, model.columns, model.density->observables);
    std::vector<std::string> names;
    const auto body = [&](Scope& scope) {
        names.clear();
        Reals yields;
        const Real events = model.expected(scope);
        for (const Density::Part& part : model.density->parts(scope)) {
            yields.push_back(events *
                             model.density->share_of(scope, {&region, "part", names.size()}, region, names.size()));
            names.push_back(part.name);
        }
        yields.push_back(yields.empty() ? events * model.density->share_of(scope, {&region, "all"}, region)
                                        : std::accumulate(yields.begin(), yields.end(), Real(0)));
        names.emplace_back("total");
        return yields;
    };
    const SharedValues shared(card, model.columns.size(), body, model.host);
    const SharedValues::Point point = shared.at(result.values());
    const auto [events, variance] = model.is_extended ? std::array{1.0, 0.0} : seen_events(sample);
    std::vector<QuotedValue> found;
    for (const std::string& name : names) {
        QuotedValue each = quoted(model.card.name.empty() ? name : model.card.name + "." + name, shared, point,
                                  shared.result_slots[found.size()], result);
        found.push_back(
            {each.name, events * each.value, std::hypot(events * each.error, std::sqrt(variance) * each.value)});
    }
    return found;
}

}  // namespace

std::vector<QuotedValue> derived_values(const FitCard& card, const SampleModel& any_model, const FitResult& result) {
    const SharedValues::Point point = any_model.shared().at(result.values());
    std::vector<QuotedValue> found;
    found.reserve(card.derived.size());
    for (const DerivedParameter& derived : card.derived)
        found.push_back(quoted(derived.name, any_model.shared(), point, card.parameters.size() + found.size(), result));
    return found;
}

std::vector<RangeYields> yields_in_ranges(const FitCard& card, const std::vector<FittedSample>& samples,
                                          const FitResult& result) {
    const Entry* ranges = card.all.find("ranges");
    std::vector<RangeYields> found;
    for (const Entry& range : ranges != nullptr ? ranges->members() : std::vector<Entry>()) {
        RangeYields& own = found.emplace_back(RangeYields{range.name()});
        for (const FittedSample& sample : samples)
            std::ranges::move(yields_of(card, sample, range, result), std::back_inserter(own.yields));
    }
    return found;
}

}  // namespace hemera
