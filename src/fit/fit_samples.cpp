#include "fit/fit_samples.hpp"

#include <algorithm>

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
    const std::optional<TableSource> source = sample.file ? TableSource{*sample.file} : given;
    if (!source)
        throw InputError("{}: the sample '{}' has no data. Give it a `file`, or name one after the card.",
                         card_.all.place(), sample.name);
    const std::unique_ptr<TableReader> table = source->open(sample.tree);
    paths_.push_back(table->path());
    std::error_code unknown;
    identity_ += fmt::format("{} has {} bytes\n", table->path().filename().string(),
                             std::filesystem::file_size(table->path(), unknown));
    if (unknown && !source->memory && (ranks.size() > 1 || std::ranges::count(paths_, paths_.back()) > 1))
        throw InputError("{}: several ranks or samples cannot share a pipe. Give the file itself.",
                         paths_.back().string());
    data.emplace_back(models.emplace_back(card_, sample, table.get()), *table, ranks.rank(), ranks.size());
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

void FitSamples::report_census(const Likelihood& likelihood, Reporter& reporter) const {
    for (std::size_t i = 0; const Census& census : likelihood.census()) {
        const SampleModel& model = models[i];
        std::string text = fmt::format("{}{}: {} events", paths_[i++].string(),
                                       model.card.name.empty() ? "" : ", sample " + model.card.name, census.kept);
        for (const auto& [count, cause] : {std::pair(census.unselected, "not selected or of weight 0"),
                                           {census.out_of_range, "out of range"},
                                           {census.unweighed, "without a weight"}})
            text += count > 0 ? fmt::format("; {} more are {}", count, cause) : "";
        if (census.kept == 0 && (!model.is_extended || likelihood.events() == 0))
            throw InputError("{}. There is nothing to fit: check the file, the ranges and `select`.", text);
        reporter.note(text);
    }
}

}  // namespace hemera
