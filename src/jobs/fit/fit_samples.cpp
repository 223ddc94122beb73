#include "jobs/fit/fit_samples.hpp"

#include <algorithm>

#include "io/streams/result_format.hpp"
#include "io/tables/file_list.hpp"
#include "jobs/fit/selected_range.hpp"

namespace hemera {

FitSamples::FitSamples(const FitCard& card, const std::optional<TableSource>& given, const Ranks& ranks) : card_(card) {
    for (const SampleCard& sample : card.samples)
        has_data(card, given) ? read(sample, given, ranks) : void(models.emplace_back(card, sample, nullptr));
    require_all_parameters_used();
}

bool FitSamples::has_data(const FitCard& card, const std::optional<TableSource>& given) {
    return given || std::ranges::any_of(card.samples, [](const SampleCard& sample) { return sample.file.has_value(); });
}

Likelihood FitSamples::likelihood(Dispatcher& dispatcher, Ranks& ranks) const {
    return {models, data, card_.parameters, dispatcher, ranks, identity_ + card_.all.listing()};
}

void FitSamples::read(const SampleCard& sample, const std::optional<TableSource>& given, const Ranks& ranks) {
    const std::optional<TableSource> source = sample.file ? source_of_files({*sample.file}) : given;
    if (!source)
        throw InputError("{}: the sample '{}' has no data. Give it a `file`, or name one after the card.",
                         card_.all.place(), sample.name);
    parts_.emplace_back(source->files).refuse_overlaps();
    const std::unique_ptr<TableReader> table = source->open(sample.tree);
    paths_.push_back(table->path());
    std::error_code unknown;
    for (const std::filesystem::path& file : source->paths())
        identity_ +=
            fmt::format("{} has {} bytes\n", file.filename().string(), std::filesystem::file_size(file, unknown));
    if (source->has_pipe() && (ranks.size() > 1 || std::ranges::count(paths_, paths_.back()) > 1))
        throw InputError("{}: several ranks or samples cannot share a pipe. Give the file itself.",
                         paths_.back().string());
    data.emplace_back(models.emplace_back(card_, sample, table.get()), *table, ranks.rank(), ranks.size());
    lacks_statuses_.push_back(find_field(*table, weights_marker) &&
                              status_fields(*table, models.back().hypotheses).empty());
}

void FitSamples::require_all_parameters_used() const {
    for (std::size_t i = 0; const FitParameter& parameter : card_.parameters) {
        const bool is_used =
            std::ranges::any_of(models, [&](const SampleModel& model) { return model.uses_parameter[i]; });
        if (!is_used && !parameter.is_fixed && !parameter.constraint)
            throw InputError("{}: no density uses the parameter '{}'. Remove it, or fix it.", parameter.place,
                             parameter.name);
        ++i;
    }
}

void FitSamples::report_selections(Reporter& reporter) const {
    for (const SampleModel& model : models) {
        std::string text;
        for (const DataColumn& column : model.columns) {
            if (column.range && column.selected != Intervals{*column.range})
                text +=
                    fmt::format("{}{} in {}", text.empty() ? "" : "; ", column.name, intervals_text(column.selected));
        }
        if (!text.empty()) {
            reporter.note(fmt::format(
                "{}`select` leaves {}. Each density is normalised there, so yields and fractions are those of the "
                "selected events.",
                model.card.name.empty() ? "" : fmt::format("Sample {}: ", model.card.name), text));
        }
        for (const std::string& warning : model.selection_warnings) reporter.note("Warning: " + warning);
    }
}

void FitSamples::report_weights(std::size_t sample, const EntryCounts& entry_counts, Reporter& reporter) const {
    const auto warn = [&](const std::string& text) {
        reporter.note(fmt::format("Warning: {}: {}", paths_[sample].string(), text));
    };
    parts_[sample].warn_of_differences(reporter);
    parts_[sample].warn_of_missing_records("", reporter);
    if (lacks_statuses_[sample])
        warn("these weights have no `status`, so some may be not_converged. Fit the file that `weigh` wrote.");
    if (!entry_counts.kept_statuses.counts.empty()) {
        warn(
            fmt::format("the fit takes weights whose status is not ok: {}. They count as they are. "
                        "If they are not_converged, weigh again with a greater `max_evaluations`.",
                        entry_counts.kept_statuses.text()));
    }
    const auto is_failure = [](const auto& each) {
        return each.first.ends_with("not_converged") || each.first.ends_with("not_finite");
    };
    if (std::ranges::any_of(entry_counts.unweighed_statuses.counts, is_failure))
        warn("events are left out because their integrals failed. Weigh again with a greater `max_evaluations`.");
    const SampleModel& model = models[sample];
    if (!model.weight_columns.empty() && !model.card.selection.empty() && entry_counts.unselected > 0) {
        warn(
            "`select` leaves out events, but the weights are normalised over the whole range that `weigh` selected. "
            "A cut on what the events look like biases the fit: put it in the card of `weigh`.");
    }
}

void FitSamples::report_entry_counts(const Likelihood& likelihood, Reporter& reporter) const {
    for (std::size_t i = 0; const EntryCounts& entry_counts : likelihood.entry_counts()) {
        const SampleModel& model = models[i];
        std::string text = fmt::format("{}{}: {} events", paths_[i].string(),
                                       model.card.name.empty() ? "" : ", sample " + model.card.name, entry_counts.kept);
        for (const auto& [count, cause] : {std::pair(entry_counts.unselected, "not selected or of weight 0"),
                                           {entry_counts.out_of_range, "out of range"},
                                           {entry_counts.unweighed, "without a weight"}})
            text += count > 0 ? fmt::format("; {} more are {}", count, cause) : "";
        if (!entry_counts.unweighed_statuses.counts.empty())
            text += fmt::format(" ({})", entry_counts.unweighed_statuses.text());
        if (entry_counts.kept == 0 && (!model.is_extended || likelihood.events() == 0))
            throw InputError("{}. There is nothing to fit: check the file, the ranges and `select`.", text);
        reporter.note(text);
        report_weights(i++, entry_counts, reporter);
    }
    report_selections(reporter);
}

}  // namespace hemera
