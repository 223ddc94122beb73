#include "jobs/fit/calibrate.hpp"

#include "core/support/contracts.hpp"
#include "core/support/files.hpp"
#include "jobs/fit/calibration_figure.hpp"
#include "jobs/fit/calibration_file.hpp"
#include "jobs/fit/fit_signature.hpp"

namespace hemera {

namespace {

/// Refuses outputs that cannot be written or that would replace an input, before any time is spent.
void check_calibration_outputs(const FitCard& card, const CalibrationFiles& files) {
    std::vector<std::filesystem::path> taken = card.all.named_files();
    taken.push_back(card.file);
    refuse_to_replace(files.output, taken);
    require_writable(taken.emplace_back(files.output));
    if (!files.plot) return;
    refuse_to_replace(*files.plot, taken);
    require_writable(*files.plot);
    require_drawable(*files.plot);
}

/// The fits that remain after many have failed are no fair sample of all.
void require_few_failures(const Ensemble& ensemble, const std::string& sample) {
    const std::size_t total = ensemble.failed + ensemble.fits.size();
    if (10 * ensemble.failed <= total) return;
    throw std::runtime_error(
        fmt::format("the fits of {} of the {} pseudo-experiments of the sample {} failed, which is too many to "
                    "calibrate with. In the first, {}.",
                    ensemble.failed, total, sample, ensemble.failure));
}

}  // namespace

CalibrationOutcome calibrate(const FitCard& card, const CalibrationFiles& files, Machine& machine, Reporter& reporter) {
    HEMERA_EXPECT(machine.device().compute_units() == 0);
    const CalibrationCard settings(card);
    check_calibration_outputs(card, files);
    std::deque<EventPool> pools;
    std::vector<std::string> signature;
    for (const SimulatedSample& sample : settings.samples) {
        const std::vector own =
            fit_signature(card, pools.emplace_back(card, settings, sample, machine, reporter).model());
        if (signature.empty()) signature = own;
        if (own == signature) continue;
        throw InputError("{}: the samples were not weighed alike. This one has {}. Weigh all with one card.",
                         sample.card.file.value_or("").string(), difference_of_signatures(own, signature));
    }
    std::vector<SampleStudy> studies;
    for (EventPool& pool : pools) {
        const std::size_t number = studies.size();
        const auto progress = [&](double share) {
            reporter.progress("pseudo-experiments",
                              (static_cast<double>(number) + share) / static_cast<double>(pools.size()));
        };
        studies.push_back({pool.size(), pool.effective_size(), std::move(pool.influences),
                           run_pseudo_experiments(pool, number, settings, card.seed, machine.dispatcher(), progress)});
        require_few_failures(studies.back().ensemble, settings.samples[number].card.name);
    }
    Calibration calibration = fit_calibration(card, settings, studies, reporter);
    calibration.fit = signature;
    for (const std::string& doubt : calibration.doubts()) reporter.note("Warning: " + doubt);
    Figure figure = calibration_figure(calibration, studies);
    if (files.plot) write_figure(figure, *files.plot);
    write_calibration(calibration, files.output);
    return {std::move(calibration), std::move(figure)};
}

}  // namespace hemera
