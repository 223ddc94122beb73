#include "fit/fit.hpp"

#include <algorithm>

#include "fit/fit_figure.hpp"
#include "fit/toy_study.hpp"
#include "support/files.hpp"

namespace hemera {

namespace {

class FitJob {
  public:
    FitJob(const FitCard& card, const FitFiles& files, Machine& machine, Ranks& ranks, Reporter& reporter)
        : card_(card), files_(files), machine_(machine), ranks_(ranks), reporter_(reporter) {}

    std::optional<FitOutcome> run() {
        const Stopwatch clock;
        if (ranks_.is_leader()) check_outputs();
        const bool has_data =
            files_.data || std::ranges::any_of(card_.samples, [](auto& sample) { return sample.file.has_value(); });
        if (!has_data && card_.toys == 0 && !files_.toy_events)
            throw InputError("there are no data to fit. Name their file after the card, or ask for --toys.");
        for (const SampleCard& sample : card_.samples)
            has_data ? read(sample) : void(models_.emplace_back(card_, sample, nullptr));
        require_all_parameters_used();
        Numbers values;
        std::ranges::transform(card_.parameters, std::back_inserter(values), &FitParameter::value);
        if (has_data) {
            Likelihood likelihood(models_, data_, card_.parameters, machine_.dispatcher(), ranks_,
                                  identity_ + card_.all.listing());
            if (!ranks_.is_leader()) return likelihood.serve(), std::nullopt;
            outcome_.setup_seconds = clock.seconds();
            fit_data(likelihood);
            if (!outcome_.fit->failure.empty()) return outcome_;
            values = outcome_.fit->values();
        }
        if (card_.toys == 0 && !files_.toy_events) return outcome_;
        Toys toys(card_, models_, data_, values, machine_);
        if (files_.toy_events) toys.write_events(*files_.toy_events);
        if (card_.toys > 0) outcome_.toys = toys.study(files_.toy_fits, reporter_);
        return outcome_;
    }

  private:
    /// Before the work is done.
    void check_outputs() const {
        std::vector<std::filesystem::path> taken = card_.all.named_files();
        taken.push_back(card_.file);
        if (files_.data) taken.push_back(*files_.data);
        for (const auto& output : {files_.plot, files_.toy_fits, files_.toy_events}) {
            if (!output) continue;
            refuse_to_replace(*output, taken);
            const PendingFile trial(taken.emplace_back(*output));
        }
        if (files_.plot) require_drawable(*files_.plot);
        if (files_.toy_fits && card_.toys == 0)
            throw InputError("-o takes the fits of toys. Add --toys N; or, for the result, use --json.");
    }

    void read(const SampleCard& sample) {
        if (!sample.file && !files_.data)
            throw InputError("{}: the sample '{}' has no data. Give it a `file`, or name one after the card.",
                             card_.all.place(), sample.name);
        const std::unique_ptr<TableReader> table =
            open_table(sample.file.value_or(files_.data.value_or("")), sample.tree);
        paths_.push_back(table->path());
        std::error_code unknown;
        identity_ += fmt::format("{} has {} bytes\n", table->path().filename().string(),
                                 std::filesystem::file_size(table->path(), unknown));
        if (unknown && (ranks_.size() > 1 || std::ranges::count(paths_, paths_.back()) > 1))
            throw InputError("{}: several ranks or samples cannot share a pipe. Give the file itself.",
                             paths_.back().string());
        data_.emplace_back(models_.emplace_back(card_, sample, table.get()), *table, ranks_.rank(), ranks_.size());
    }

    void require_all_parameters_used() const {
        for (std::size_t i = 0; const FitParameter& parameter : card_.parameters) {
            const bool is_used =
                std::ranges::any_of(models_, [&](const SampleModel& model) { return model.uses_parameter[i]; });
            if (!is_used && !parameter.is_fixed && !parameter.constraint)
                throw InputError("{}: no density uses the parameter '{}'. Remove it, or fix it.", parameter.place,
                                 parameter.name);
            ++i;
        }
    }

    void report_census(const Likelihood& likelihood) const {
        for (std::size_t i = 0; const Census& census : likelihood.census()) {
            const SampleModel& model = models_[i];
            std::string text = fmt::format("{}{}: {} events", paths_[i++].string(),
                                           model.card.name.empty() ? "" : ", sample " + model.card.name, census.kept);
            for (const auto& [count, cause] : {std::pair(census.unselected, "not selected or of weight 0"),
                                               {census.out_of_range, "out of range"},
                                               {census.unweighed, "without a weight"}})
                text += count > 0 ? fmt::format("; {} more are {}", count, cause) : "";
            if (census.kept == 0 && (!model.is_extended || likelihood.events() == 0))
                throw InputError("{}. There is nothing to fit: check the file, the ranges and `select`.", text);
            reporter_.note(text);
        }
    }

    void fit_data(Likelihood& likelihood) {
        report_census(likelihood);
        minuit_module();
        const Stopwatch clock;
        Minimiser minimiser(likelihood);
        outcome_.fit_seconds = clock.seconds();
        outcome_.events = likelihood.events();
        FitResult& result = minimiser.result;
        if (result.failure.empty()) {
            if (card_.has_minos) minimiser.add_minos();
            for (const std::size_t parameter : card_.profiles) minimiser.add_profile(parameter);
            report_doubts(likelihood, result);
        } else if (result.met_impossible_events) {
            reporter_.note(
                "At some trial points the density was zero or negative for an event. Limits may keep the fit away from "
                "them.");
        }
        if (files_.plot) {
            const Figure figure = figure_of(models_, data_, likelihood, result, machine_.host());
            if (figure.panels.empty() && result.failure.empty())
                throw InputError("there is no observable to plot. Ask for a likelihood curve with --profile NAME.");
            if (!figure.panels.empty()) write_figure(figure, *files_.plot);
        }
        outcome_.evaluations = likelihood.evaluations();
        outcome_.fit = std::move(result);
    }

    void report_doubts(const Likelihood& likelihood, const FitResult& result) const {
        std::vector<std::string> doubts;
        for (auto found = result.parameters.begin(); const FitParameter& given : card_.parameters) {
            if (found->is_at_limit) {
                doubts.push_back(fmt::format(
                    "{} is at its limit, {}. Its error is one-sided, and the others' take it as fixed.", given.name,
                    found->value - given.low < given.high - found->value ? given.low : given.high));
            }
            if (found->minos && std::isnan((*found->minos)[0] + (*found->minos)[1]))
                doubts.push_back(fmt::format("MINOS did not find both errors of {}. Look at its profile.", given.name));
            ++found;
        }
        for (const FitResult::Profile& profile : result.profiles) {
            const auto lowest = std::ranges::min_element(profile.rises);
            if (*lowest < -0.01) {
                doubts.push_back(fmt::format("the profile finds a better fit at {} = {:.6g}. Start there.",
                                             card_.parameters[profile.parameter].name,
                                             profile.values[lowest - profile.rises.begin()]));
            }
        }
        const Numbers values = result.values();
        for (std::size_t i = 0; i < models_.size(); ++i) {
            const std::vector<Numbers> examples = data_[i].examples(1);
            if (examples.empty()) continue;
            Scope scope{{values.begin(), values.end()}, {examples[0].begin(), examples[0].end()}};
            models_[i].density->review(scope, static_cast<double>(likelihood.census()[i].kept), doubts);
        }
        for (const std::string& doubt : doubts) reporter_.note("Warning: " + doubt);
    }

    const FitCard& card_;
    const FitFiles& files_;
    Machine& machine_;
    Ranks& ranks_;
    Reporter& reporter_;
    std::deque<SampleModel> models_;
    std::vector<SampleData> data_;
    std::vector<std::filesystem::path> paths_;
    std::string identity_;
    FitOutcome outcome_;
};

}  // namespace

std::optional<FitOutcome> fit(const FitCard& card, const FitFiles& files, Machine& machine, Ranks& ranks,
                              Reporter& reporter) {
    if (card.toys == 0 && !files.toy_events) return FitJob(card, files, machine, ranks, reporter).run();
    Ranks alone;
    return ranks.is_leader() ? FitJob(card, files, machine, alone, reporter).run() : std::nullopt;
}

}  // namespace hemera
