#include "jobs/fit/pseudo_experiments.hpp"

#include <algorithm>
#include <atomic>

namespace hemera {

namespace {

/// What one thread needs to fit pseudo-experiments. Its kernels are compiled once, and each new set of events takes the
/// place of the last in memory.
class ExperimentFitter {
  public:
    ExperimentFitter(const EventPool& pool, ItemRandom random)
        : pool_(pool),
          data_(first_data(pool, random)),
          likelihood_(pool.samples().models, data_, pool.parameters_for_experiment(random)) {}

    FitResult fit(ItemRandom random) {
        data_[0].assign(pool_.draw(random));
        likelihood_.set_parameters(pool_.parameters_for_experiment(random));
        Minimiser minimiser(likelihood_, Minimiser::Steps::trusted, pool_.expected_curvature);
        if (minimiser.result.failure.empty()) minimiser.use_sandwich();
        return std::move(minimiser.result);
    }

  private:
    static std::vector<SampleData> first_data(const EventPool& pool, ItemRandom& random) {
        std::vector<SampleData> data;
        data.emplace_back(pool.samples().data[0].columns(), 0).assign(pool.draw(random));
        return data;
    }

    const EventPool& pool_;
    std::vector<SampleData> data_;
    Likelihood likelihood_;
};

void add_to_ensemble(Ensemble& ensemble, const FitResult& result, const EventPool& pool,
                     const std::vector<std::size_t>& parameters) {
    if (!result.failure.empty()) {
        if (ensemble.failed++ == 0) ensemble.failure = result.failure;
        return;
    }
    Ensemble::Fit& fit = ensemble.fits.emplace_back();
    bool is_at_edge = !pool.model().weight_grids.empty() && !pool.review(result.values()).empty();
    for (const std::size_t i : parameters) {
        is_at_edge = is_at_edge || result.parameters[i].is_at_limit;
        fit.values.push_back(result.parameters[i].value);
        Numbers& row = fit.covariance.emplace_back();
        for (const std::size_t j : parameters) row.push_back(result.covariance[i][j]);
    }
    ensemble.at_edge += is_at_edge ? 1 : 0;
}

Numbers distances_from(const Numbers& centre, Numbers values) {
    std::ranges::transform(values, centre, values.begin(), std::minus());
    return values;
}

}  // namespace

Numbers Ensemble::mean() const {
    Numbers sum(fits.at(0).values.size());
    for (const Fit& fit : fits) std::ranges::transform(sum, fit.values, sum.begin(), std::plus());
    for (double& each : sum) each /= static_cast<double>(fits.size());
    return sum;
}

Matrix Ensemble::scatter() const {
    const Numbers centre = mean();
    Matrix sum(centre.size(), Numbers(centre.size()));
    for (const Fit& fit : fits) {
        const Numbers distances = distances_from(centre, fit.values);
        add_outer_product(sum, distances, distances);
    }
    return times(1 / static_cast<double>(fits.size() - 1), sum);
}

Matrix Ensemble::pulls(const Matrix& transformation) const {
    const Numbers centre = mean();
    Matrix found(transformation.size());
    for (const Fit& fit : fits) {
        const Numbers distances = times(transformation, distances_from(centre, fit.values));
        const Numbers errors = errors_of(propagated(transformation, fit.covariance));
        for (std::size_t p = 0; p < found.size(); ++p) found[p].push_back(distances[p] / errors[p]);
    }
    return found;
}

Ensemble run_pseudo_experiments(const EventPool& pool, std::size_t number, const CalibrationCard& settings,
                                std::uint64_t seed, Dispatcher& dispatcher,
                                const std::function<void(double)>& progress) {
    // A thread is worth its compilation only if it gets this many fits. Progress is reported after as many.
    constexpr std::size_t fits_for_each_thread = 20;
    const auto random_of = [&](std::size_t experiment) {
        return ItemRandom(seed, ItemRandom::Purpose::toys, ((number + 1) << 32) + experiment);
    };
    std::deque<ExperimentFitter> fitters;
    while (fitters.size() < std::min(dispatcher.threads(), settings.experiments / fits_for_each_thread))
        fitters.emplace_back(pool, random_of(0));
    Ensemble ensemble;
    const std::size_t round = fits_for_each_thread * fitters.size();
    for (std::size_t first = 0; first < settings.experiments; first += round) {
        progress(static_cast<double>(first) / static_cast<double>(settings.experiments));
        std::vector<FitResult> results(std::min(round, settings.experiments - first));
        std::atomic<std::size_t> next = 0;
        dispatcher.team().for_each(fitters.size(), [&](std::size_t thread) {
            for (std::size_t i = next++; i < results.size(); i = next++)
                results[i] = fitters[thread].fit(random_of(first + i));
        });
        for (const FitResult& result : results) add_to_ensemble(ensemble, result, pool, settings.parameters);
    }
    return ensemble;
}

}  // namespace hemera
