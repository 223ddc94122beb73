#include "jobs/generate/run_histograms.hpp"

#include <algorithm>

#include "core/support/text.hpp"
#include "jobs/generate/bin_accuracy.hpp"

namespace hemera {

RunHistograms::RunHistograms(HistogramFiller::Request request, ProcessIntegrator& integrator, Precision precision,
                             Dispatcher& dispatcher, Reporter& reporter)
    : request_(std::move(request)),
      dispatcher_(dispatcher),
      reporter_(reporter),
      filler_(request_, integrator, dispatcher) {
    const auto has_accuracy = [](const HistogramDefinition& definition) { return definition.accuracy.has_value(); };
    const auto is_learned = [](Integrand* integrand) { return integrand->learned() != nullptr; };
    if (std::ranges::any_of(request_.definitions, has_accuracy) &&
        std::ranges::any_of(integrator.tallies().integrands(), is_learned)) {
        by_diagrams_.emplace(request_.setup, precision, dispatcher, reporter, Acceptance(), " for bins");
        filler_by_diagrams_.emplace(request_, *by_diagrams_, dispatcher);
    }
}

/// There are none at all if a saved grid has taken the place of the integration.
void RunHistograms::add_missing_passes(Integral& integral, std::uint64_t seed) {
    constexpr double fewest_points = 4000;
    const std::size_t passes = filler_.fewest_passes();
    const double before = filler_.points();
    // A short pass shows as much of the variance at an edge as a long one.
    constexpr double share_of_further_points = 0.05;
    const double in_all = before > 0 ? share_of_further_points * before : integral.evaluations;
    const double points = std::max(in_all / static_cast<double>(passes), fewest_points);
    Integral plan = integral;
    for (std::size_t pass = filler_.passes(); pass < passes; ++pass) {
        plan.evaluations = points * HistogramFiller::stretch_of(pass);
        // These passes all have one phase, so each needs a seed that no run has.
        integrate_alike(filler_.tallies(), filler_.tallies(), plan, stable_hash(pack(seed, pass)), dispatcher_,
                        [&](double done) {
                            reporter_.progress("filling the bins",
                                               (static_cast<double>(pass) + done) / static_cast<double>(passes));
                        });
    }
    integral.evaluations += filler_.points() - before;
}

HistogramSet RunHistograms::finish(Integral& integral, std::uint64_t seed) {
    add_missing_passes(integral, seed);
    HistogramSet set{.histograms = filler_.histograms(), .unit = request_.setup.collider.is_decay() ? "GeV" : "pb"};
    if (request_.weights != nullptr) set.weights = request_.weights->names();
    if (std::ranges::any_of(set.histograms, needs_more_points)) {
        std::vector<Histogram> accurate = fill_to_accuracy(filler_by_diagrams_ ? *filler_by_diagrams_ : filler_,
                                                           set.histograms, integral, seed, dispatcher_, reporter_);
        for (std::size_t i = 0; i < accurate.size(); ++i) {
            if (accurate[i].definition.accuracy) set.histograms[i] = std::move(accurate[i]);
        }
    }
    set.warn_of_losses(reporter_);
    return set;
}

}  // namespace hemera
