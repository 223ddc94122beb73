#include "jobs/fit/fit.hpp"

#include <algorithm>

#include "core/support/files.hpp"
#include "io/tables/file_list.hpp"
#include "jobs/fit/calibration_file.hpp"
#include "jobs/fit/fit_figure.hpp"
#include "jobs/fit/fit_samples.hpp"
#include "jobs/fit/hidden_cuts.hpp"
#include "jobs/fit/toy_study.hpp"

namespace hemera {

namespace {

/// Returns a Scope, which holds the values that a density reads, for each of a few of a sample's events. Without data,
/// points along the diagonal of the ranges stand in for the events.
std::vector<Scope> example_scopes(const SampleModel& model, const SampleData* data, const Numbers& parameters) {
    constexpr std::size_t count = 8;
    std::vector<Numbers> events = data != nullptr ? data->examples(count) : std::vector<Numbers>(count);
    for (std::size_t i = 0; i < count && data == nullptr; ++i) {
        for (const DataColumn& column : model.columns) {
            const Interval part = column.selected[i % column.selected.size()];
            events[i].push_back(std::lerp(part[0], part[1], (static_cast<double>(i) + 0.5) / count));
        }
    }
    events.resize(std::min(events.size(), count));
    std::vector<Scope> scopes;
    scopes.reserve(events.size());
    for (const Numbers& event : events)
        scopes.push_back({{parameters.begin(), parameters.end()}, {event.begin(), event.end()}});
    return scopes;
}

class FitJob {
  public:
    FitJob(const FitCard& card, const FitFiles& files, Machine& machine, Ranks& ranks, Reporter& reporter)
        : card_(card), files_(files), machine_(machine), ranks_(ranks), reporter_(reporter) {}

    std::optional<FitOutcome> run() {
        const Stopwatch clock;
        if (ranks_.is_leader()) check_outputs();
        const bool has_data = FitSamples::has_data(card_, files_.data);
        if (!has_data && card_.toys == 0 && !files_.toy_events)
            throw InputError("there are no data to fit. Name their file after the card, or ask for --toys.");
        if (card_.calibration && has_data) calibration_ = read_calibration(*card_.calibration);
        const FitSamples samples(card_, files_.data, ranks_);
        if (calibration_) require_matching_calibration(*calibration_, card_, samples.models[0]);
        Numbers values;
        std::ranges::transform(card_.parameters, std::back_inserter(values), &FitParameter::value);
        if (has_data) {
            Likelihood likelihood = samples.likelihood(machine_.dispatcher(), ranks_);
            if (!ranks_.is_leader()) return likelihood.serve(), std::nullopt;
            outcome_.setup_seconds = clock.seconds();
            fit_data(samples, likelihood, values);
            if (!outcome_.fit->failure.empty()) return outcome_;
            values = outcome_.fit->values();
        } else {
            samples.report_selections(reporter_);
            review_densities(samples, nullptr, values);
        }
        if (card_.toys == 0 && !files_.toy_events) return outcome_;
        if (card_.calibration) reporter_.note("Toys come from the fit's own model, so they are not calibrated.");
        ToyExperiments toys(card_, samples.models, samples.data, values, machine_);
        if (files_.toy_events) toys.write_events(*files_.toy_events);
        if (card_.toys > 0) outcome_.toys = toys.study(files_.toy_fits, reporter_);
        return outcome_;
    }

  private:
    /// Refuses outputs that cannot be written or that would replace an input, before any time is spent.
    void check_outputs() const {
        std::vector<std::filesystem::path> taken = card_.all.named_files();
        taken.push_back(card_.file);
        for (const SampleCard& sample : card_.samples) {
            if (sample.file) std::ranges::move(list_files({*sample.file}), std::back_inserter(taken));
        }
        if (card_.calibration) taken.push_back(*card_.calibration);
        if (files_.data) std::ranges::move(files_.data->paths(), std::back_inserter(taken));
        for (const auto& output : {files_.plot, files_.toy_fits, files_.toy_events}) {
            if (!output) continue;
            refuse_to_replace(*output, taken);
            require_writable(taken.emplace_back(*output));
        }
        if (files_.plot) require_drawable(*files_.plot);
        if (files_.toy_fits && card_.toys == 0)
            throw InputError("-o takes the fits of toys. Add --toys N; or, for the result, use --json.");
    }

    /// Runs the fit. If it cannot even start, the densities' warnings are reported too, since they may explain why.
    Minimiser minimised(const FitSamples& samples, Likelihood& likelihood, const Numbers& start) const {
        try {
            return Minimiser(likelihood);
        } catch (const InputError&) {
            review_densities(samples, &likelihood, start);
            throw;
        }
    }

    /// Matrix-element weights never describe events exactly, so their fits take the errors from the events' scores.
    /// So does every calibrated fit, since its pull widths were measured with such errors.
    bool wants_sandwich(const FitSamples& samples, const Likelihood& likelihood) const {
        if (calibration_) return true;
        const auto has_no_weights = [](const SampleModel& model) { return model.weight_columns.empty(); };
        if (likelihood.is_weighted() || std::ranges::all_of(samples.models, has_no_weights)) return false;
        if (likelihood.events() >= card_.fewest_events_for_sandwich()) return true;
        reporter_.note(
            fmt::format("With fewer than {} events, the errors assume that the weights describe them exactly.",
                        card_.fewest_events_for_sandwich()));
        return false;
    }

    void add_calibrated(const Calibration& calibration, const FitResult& raw) {
        if (outcome_.events < card_.fewest_events_for_sandwich())
            throw InputError("{}: a calibrated fit needs at least {} events, and there are {}. Set calibration = \"\".",
                             card_.all.required("calibration").place(), card_.fewest_events_for_sandwich(),
                             outcome_.events);
        const CalibratedFit& calibrated =
            outcome_.calibrated.emplace(apply_calibration(calibration, card_, raw, outcome_.events));
        for (const std::string& warning : calibrated.warnings) reporter_.note("Warning: " + warning);
    }

    /// The model is drawn at the fitted values, and the profiles are drawn as they are reported.
    Figure figure_for(const FitSamples& samples, Likelihood& likelihood, FitResult result) {
        if (outcome_.calibrated) result.profiles = outcome_.calibrated->result.profiles;
        return figure_of(samples.models, samples.data, likelihood, result, machine_.host());
    }

    void fit_data(const FitSamples& samples, Likelihood& likelihood, const Numbers& start) {
        samples.report_entry_counts(likelihood, reporter_);
        // Loading the minimiser now keeps that time out of the fit's.
        minuit_module();
        const Stopwatch clock;
        Minimiser minimiser = minimised(samples, likelihood, start);
        outcome_.fit_seconds = clock.seconds();
        outcome_.events = likelihood.events();
        FitResult& result = minimiser.result;
        if (result.failure.empty()) {
            if (wants_sandwich(samples, likelihood)) minimiser.use_sandwich();
            if (card_.has_minos) minimiser.add_minos();
            for (const std::size_t parameter : card_.profiles) minimiser.add_profile(parameter);
            report_warnings(samples, likelihood, result);
            if (calibration_) add_calibrated(*calibration_, result);
        } else {
            review_densities(samples, &likelihood, start);
        }
        if (!result.failure.empty() && result.met_impossible_events) {
            reporter_.note(
                "At some trial points the density was zero or negative for an event. Limits may keep the fit away from "
                "them.");
        }
        if (files_.plot || files_.keeps_figure) outcome_.figure = figure_for(samples, likelihood, result);
        if (const Figure& figure = outcome_.figure; files_.plot) {
            if (figure.panels.empty() && result.failure.empty())
                throw InputError("there is no observable to plot. Ask for a likelihood curve with --profile NAME.");
            if (!figure.panels.empty()) write_figure(figure, *files_.plot);
        }
        outcome_.evaluations = likelihood.evaluations();
        outcome_.fit = std::move(result);
    }

    void report_warnings(const FitSamples& samples, Likelihood& likelihood, const FitResult& result) const {
        std::vector<std::string> warnings;
        for (auto found = result.parameters.begin(); const FitParameter& given : card_.parameters) {
            if (found->is_at_limit) {
                warnings.push_back(fmt::format(
                    "{} is at its limit, {}. Its error is one-sided, and the others' take it as fixed.", given.name,
                    found->value - given.low < given.high - found->value ? given.low : given.high));
            }
            if (found->minos && std::isnan((*found->minos)[0] + (*found->minos)[1]))
                warnings.push_back(
                    fmt::format("MINOS did not find both errors of {}. Look at its profile.", given.name));
            ++found;
        }
        for (const FitResult::Profile& profile : result.profiles) {
            const auto lowest = std::ranges::min_element(profile.rises);
            if (*lowest < -0.01) {
                warnings.push_back(fmt::format("the profile finds a better fit at {} = {:.6g}. Start there.",
                                               card_.parameters[profile.parameter].name,
                                               profile.values[lowest - profile.rises.begin()]));
            }
        }
        for (std::size_t i = 0; i < samples.models.size(); ++i)
            find_hidden_cuts(samples.models[i], samples.data[i], i, likelihood, result.values(), machine_.host(),
                             warnings);
        for (const std::string& warning : warnings) reporter_.note("Warning: " + warning);
        review_densities(samples, &likelihood, result.values());
    }

    /// Reports the densities' own warnings. `likelihood` is null if there are no data, but only toys.
    void review_densities(const FitSamples& samples, const Likelihood* likelihood, const Numbers& values) const {
        std::vector<std::string> warnings;
        for (std::size_t i = 0; i < samples.models.size(); ++i) {
            const SampleModel& model = samples.models[i];
            const double toy_events = model.is_extended ? model.shared_values(values)[model.expected_slot()]
                                                        : static_cast<double>(card_.toy_events.value_or(0));
            const double events =
                likelihood != nullptr ? static_cast<double>(likelihood->entry_counts()[i].kept) : toy_events;
            std::vector examples = example_scopes(model, likelihood != nullptr ? &samples.data[i] : nullptr, values);
            if (!examples.empty()) model.density->review(examples, events, warnings);
        }
        for (const std::string& warning : warnings) reporter_.note("Warning: " + warning);
    }

    const FitCard& card_;
    const FitFiles& files_;
    Machine& machine_;
    Ranks& ranks_;
    Reporter& reporter_;
    std::optional<Calibration> calibration_;
    FitOutcome outcome_;
};

}  // namespace

std::optional<FitOutcome> fit(const FitCard& card, const FitFiles& files, Machine& machine, Ranks& ranks,
                              Reporter& reporter) {
    if (card.toys == 0 && !files.toy_events) return FitJob(card, files, machine, ranks, reporter).run();
    // Toys are not shared among ranks, so rank 0 does such a job alone.
    Ranks alone;
    return ranks.is_leader() ? FitJob(card, files, machine, alone, reporter).run() : std::nullopt;
}

}  // namespace hemera
