#include "jobs/fit/fit_samples.hpp"

#include <algorithm>

#include "io/streams/result_format.hpp"
#include "io/tables/file_list.hpp"
#include "jobs/fit/binning.hpp"
#include "jobs/fit/selected_range.hpp"
#include "numerics/density/counts_entry.hpp"
#include "numerics/density/template.hpp"

namespace hemera {

namespace {

/// Contents that are no whole numbers come from weighted events, so they say nothing about their variances.
bool has_guessed_variances(const Counts& counts) {
    return !counts.has_variances &&
           std::ranges::any_of(counts.contents, [](double n) { return n < 0 || n > std::floor(n); });
}

}  // namespace

FitSamples::FitSamples(const FitCard& card, const std::optional<TableSource>& given, const Ranks& ranks, Device& host,
                       bool keeps_entries)
    : card_(card), host_(host), keeps_entries_(keeps_entries) {
    for (const SampleCard& sample : card.samples) {
        if (!has_data(card, given)) {
            models.emplace_back(card, sample, nullptr, host);
            continue;
        }
        read(sample, given, ranks);
        if (data.back().binning && !ranks.is_leader()) data.back().clear();
    }
    require_all_parameters_used();
}

bool FitSamples::has_data(const FitCard& card, const std::optional<TableSource>& given) {
    return given ||
           std::ranges::any_of(card.samples, [](const SampleCard& sample) { return sample.file || sample.histogram; });
}

bool FitSamples::has_pipe(const FitCard& card, const std::optional<TableSource>& given) {
    return (given && given->has_pipe()) || std::ranges::any_of(card.samples, [](const SampleCard& sample) {
               return sample.file && source_of_files({*sample.file}).has_pipe();
           });
}

Likelihood FitSamples::likelihood(Dispatcher& dispatcher, Ranks& ranks) const {
    return {models, data, card_.parameters, dispatcher, ranks, identity()};
}

void FitSamples::read(const SampleCard& sample, const std::optional<TableSource>& given, const Ranks& ranks) {
    const std::optional<Entry>& histogram = sample.histogram;
    if (histogram && histogram->is_table()) {
        if (card_.samples.size() == 1 && (given || sample.file))
            histogram->fail("left out if other data are given, or else the name of a histogram in their file");
        histogram->allow_only(counts_keys());
        parts_.emplace_back(std::vector<std::filesystem::path>());
        const Entry* file = histogram->find("file");
        return add_histogram(sample, file != nullptr ? file->path().string() : histogram->place(),
                             [&](int axes) { return counts_of(*histogram, axes); });
    }
    const std::optional<TableSource> source = sample.file ? source_of_files({*sample.file}) : given;
    if (!source)
        throw InputError("{}: the sample '{}' has no data. Give it a `file`, or name one after the card.",
                         card_.all.place(), sample.name);
    std::error_code unknown;
    for (const std::filesystem::path& file : source->paths())
        identity_ +=
            fmt::format("{} has {} bytes\n", file.filename().string(), std::filesystem::file_size(file, unknown));
    if (histogram) {
        if (source->memory || source->paths().size() > 1 || source->range)
            histogram->fail("the name of a histogram in one whole ROOT file");
        parts_.emplace_back(std::vector<std::filesystem::path>());
        return add_histogram(sample, source->paths()[0].string(),
                             [&](int axes) { return read_counts(source->paths()[0], histogram->text(), axes); });
    }
    parts_.emplace_back(source->files).refuse_overlaps();
    const std::unique_ptr<TableReader> table = source->open(sample.tree);
    if (source->has_pipe() && (ranks.size() > 1 || std::ranges::count(paths_, table->path()) > 0))
        throw InputError("{}: several ranks or samples cannot share a pipe. Give the file itself.",
                         table->path().string());
    if (!lists_bins(*table) || sample.weight) return add_events(sample, *table, ranks);
    add_histogram(sample, table->path().string(), [&](int axes) { return counts_in(*table, axes); });
}

void FitSamples::add_histogram(SampleCard sample, const std::string& source,
                               const std::function<Counts(int)>& read_counts) {
    if (sample.weight || !sample.selection.empty() || card_.calibration) {
        throw InputError(
            "{}: the data are a histogram, which takes no `weight`, `counts`, `select` or `calibration`. To "
            "leave bins out, give the observable several ranges.",
            source);
    }
    sample.is_binned = true;
    const SampleModel& model = models.emplace_back(card_, std::move(sample), nullptr, host_);
    if (model.axes.size() > 2) model.card.density->fail("of one or two observables, to be fitted to a histogram");
    const Counts counts = read_counts(static_cast<int>(model.axes.size()));
    data.push_back(bins_of_histogram(model, counts, source));
    if (has_guessed_variances(counts)) {
        histogram_notes_.push_back(fmt::format(
            "{}: the contents are no whole numbers, but count as unweighted events. If they are weighted, give "
            "`variances` (in CSV, the column `variance` or `error`).",
            source));
    }
    paths_.emplace_back(source);
    lacks_statuses_.push_back(false);
}

void FitSamples::add_events(const SampleCard& sample, TableReader& table, const Ranks& ranks) {
    const SampleModel& model = models.emplace_back(card_, sample, &table, host_);
    paths_.push_back(table.path());
    lacks_statuses_.push_back(find_field(table, weights_marker) && status_fields(table, model.hypotheses).empty());
    if (!sample.is_binned) return void(data.emplace_back(model, table, ranks.rank(), ranks.size(), keeps_entries_));
    for (const std::size_t axis : sample.has_counts ? model.axes : std::vector<std::size_t>()) {
        const Entry& observable = card_.all.required("observables").required(model.columns[axis].name);
        if (!observable.is_table() || observable.find("bins") == nullptr)
            observable.fail("a table with the `range` and the `bins` of the data, since those are `counts`");
    }
    data.push_back(ranks.is_leader() ? bins_of_events(model, SampleData(model, table, 0, 1), table.path().string())
                                     : empty_bins(model));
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
            if (column.range && column.selected != column.intervals)
                text +=
                    fmt::format("{}{} in {}", text.empty() ? "" : "; ", column.name, intervals_text(column.selected));
        }
        if (!text.empty()) {
            reporter.note(fmt::format(
                "{}`select` leaves {}. Each density is normalised there, so yields and fractions are those of the "
                "selected events.",
                model.card.name.empty() ? "" : fmt::format("Sample {}: ", model.card.name), text));
        }
        for (const Template* simulated :
             std::span(model.templates).first(model.uncertain_templates > 0 ? model.templates.size() : 0)) {
            if (!simulated->has_errors || !has_guessed_variances(simulated->nominal)) continue;
            reporter.note(fmt::format(
                "Warning: {}: the template '{}' has no variances, and its contents are no whole numbers. Its errors "
                "are taken "
                "as their roots. Give `variances` (in CSV, the column `variance` or `error`), or set errors = false.",
                simulated->place, simulated->name));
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
    const bool has_whole_weights = model.card.weight && !model.card.has_counts && entry_counts.fractional_weights == 0;
    if (has_whole_weights && !model.card.is_binned &&
        entry_counts.squares.value() > 1.5 * entry_counts.weights.value()) {
        warn(
            "all weights are whole numbers. If they count the events in bins, the errors are far too large: write "
            "`counts` in place of `weight`.");
    }
    if (!model.card.is_binned && std::ranges::any_of(model.templates, &Template::has_errors))
        warn("the errors of templates only enter a binned fit. Set binned = true, or give them errors = false.");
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
        if (const auto& binning = data[i].binning)
            text += fmt::format(" in {} bins{}", binning->used.size(), binning->is_weighted ? ", weighted" : "");
        for (const auto& [count, cause] : {std::pair(entry_counts.unselected, "not selected or of weight 0"),
                                           {entry_counts.out_of_range, "out of range"},
                                           {entry_counts.unweighed, "without a weight"}})
            text += count > 0 ? fmt::format("; {} more are {}", count, cause) : "";
        if (!entry_counts.unweighed_statuses.counts.empty())
            text += fmt::format(" ({})", entry_counts.unweighed_statuses.text());
        if (entry_counts.kept == 0 && (!model.is_extended || (likelihood.events() == 0 && !model.card.is_binned)))
            throw InputError("{}. There is nothing to fit: check the file, the ranges and `select`.", text);
        reporter.note(text);
        report_weights(i++, entry_counts, reporter);
    }
    for (const std::string& note : histogram_notes_) reporter.note(note);
    report_selections(reporter);
}

}  // namespace hemera
