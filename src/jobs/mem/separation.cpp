#include "jobs/mem/separation.hpp"

#include <algorithm>
#include <numeric>

#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "io/tables/table_parts.hpp"
#include "jobs/mem/event_source.hpp"

namespace hemera {

namespace {

Quantity single_quantity(const UserFormula& formula, FieldChoice& fields) {
    Quantity quantity(formula, fields);
    if (!quantity.is_list()) return quantity;
    throw InputError("{}: '{}' has a list of values in each entry. Give one number an event.", formula.place,
                     excerpt(formula.text));
}

RankedSample read_ranked_sample(const TableSource& source, bool is_signal, const SeparationRequest& request) {
    const std::unique_ptr<TableReader> table = source.open();
    FieldChoice fields(*table);
    const bool has_trials = !request.weight && find_field(*table, trials_field).has_value();
    const Quantity trials({has_trials ? trials_field : "0", ""}, fields);
    const Quantity weight =
        single_quantity(request.weight.value_or(UserFormula{has_trials ? "weight" : "1", ""}), fields);
    std::vector<Quantity> conditions;
    std::vector<Quantity> discriminants;
    std::ranges::transform(request.selection, std::back_inserter(conditions),
                           [&](const UserFormula& formula) { return single_quantity(formula, fields); });
    std::ranges::transform(request.discriminants, std::back_inserter(discriminants),
                           [&](const auto& named) { return single_quantity(named.second, fields); });
    fields.commit();

    RankedSample sample{source.path, is_signal, {}, std::vector<std::vector<double>>(discriminants.size())};
    sample.is_in_picobarn = has_trials;
    double tried = 0;
    std::vector<double> row;
    for (TableEntry entry; table->next(entry);) {
        throw_if_interrupted();
        if (!entry.fault.empty()) throw InputError("{}. Repair the row.", entry.fault);
        const auto finite = [&](const Quantity& quantity) {
            const double value = quantity.at(entry, 0);
            if (!std::isnan(value)) return value;
            throw InputError("{}: '{}' is absent or not finite. Repair the entry.", table->place(),
                             excerpt(quantity.text()));
        };
        const auto value_of = [&](const Quantity& quantity) { return quantity.possibly_infinite(entry, 0); };
        tried += finite(trials);
        if (std::ranges::any_of(conditions, [&](const Quantity& condition) { return value_of(condition) == 0; }))
            continue;
        row.clear();
        std::ranges::transform(discriminants, std::back_inserter(row), value_of);
        std::ranges::transform(conditions, std::back_inserter(row), value_of);
        if (std::ranges::any_of(row, [](double value) { return std::isnan(value); })) {
            ++sample.without_value;
            continue;
        }
        sample.weights.push_back(finite(weight));
        for (std::size_t i = 0; i < discriminants.size(); ++i) sample.values[i].push_back(row[i]);
    }
    for (double& each : sample.weights) each /= std::max(tried, 1.0);
    return sample;
}

}  // namespace

double RankedSample::total() const {
    return std::accumulate(weights.begin(), weights.end(), 0.0);
}

std::vector<RankedSample> read_ranked_samples(const SeparationRequest& request, Reporter& reporter) {
    std::vector<std::filesystem::path> files = request.signal;
    files.insert(files.end(), request.background.begin(), request.background.end());
    TableParts(files).warn_of_differences(reporter);
    std::vector<RankedSample> samples;
    for (const bool is_signal : {true, false}) {
        double total = 0;
        const TableParts parts(is_signal ? request.signal : request.background);
        parts.refuse_overlaps();
        parts.warn_of_missing_records(", and each counts as a sample of its own", reporter);
        for (const TableSource& source : parts.samples()) {
            const RankedSample& sample = samples.emplace_back(read_ranked_sample(source, is_signal, request));
            total += sample.total();
            if (const RankedSample& first = *std::ranges::find(samples, is_signal, &RankedSample::is_signal);
                first.is_in_picobarn != sample.is_in_picobarn)
                throw InputError(
                    "only one of '{}' and '{}' has `trials`, so their weights do not compare. Give --weight.",
                    first.file.string(), sample.file.string());
            if (sample.without_value > 0) {
                reporter.note(
                    fmt::format("{}: {} entries lack a value, as those do that were not weighed, and are left out.",
                                sample.file.string(), sample.without_value));
            }
        }
        if (!(total > 0)) {
            throw InputError("the {} has no events, or no positive sum of weights. Check its files and --select.",
                             is_signal ? "signal" : "background");
        }
    }
    return samples;
}

RocCurve::RocCurve(const std::vector<RankedSample>& samples, std::size_t discriminant) {
    struct Ranked {
        double value;
        double weight;
        bool is_signal;
    };
    // Index 0 is the background, and 1 the signal.
    std::array<double, 2> totals{};
    std::vector<Ranked> events;
    for (const RankedSample& sample : samples) {
        totals[sample.is_signal ? 1 : 0] += sample.total();
        for (std::size_t i = 0; i < sample.weights.size(); ++i)
            events.push_back({sample.values[discriminant][i], sample.weights[i], sample.is_signal});
    }
    std::ranges::sort(events, std::greater(), &Ranked::value);

    // An event's placement is the share of the other class against which the discriminant ranks it correctly.
    std::vector<double> placements;
    for (auto first = events.begin(); first != events.end();) {
        const auto last = std::find_if(first, events.end(), [&](const Ranked& e) { return e.value != first->value; });
        std::array passed{background.back(), signal.back()};
        for (Ranked& event : std::span(first, last)) {
            event.weight /= totals[event.is_signal ? 1 : 0];
            passed[event.is_signal ? 1 : 0] += event.weight;
        }
        const double signal_above = (signal.back() + passed[1]) / 2;
        const double background_above = (background.back() + passed[0]) / 2;
        for (; first != last; ++first) placements.push_back(first->is_signal ? 1 - background_above : signal_above);
        area += (passed[0] - background.back()) * signal_above;
        background.push_back(passed[0]);
        signal.push_back(passed[1]);
    }
    for (std::size_t i = 0; i < events.size(); ++i) error += std::pow(events[i].weight * (placements[i] - area), 2);
    error = std::sqrt(error);
}

}  // namespace hemera
