#include "jobs/fit/calibration_line.hpp"

#include <algorithm>
#include <numeric>

namespace hemera {

namespace {

struct PullWidth {
    double width;
    double variance;
};

/// The root mean square of pulls about their sample's mean. Its variance has a part from the number of pulls, which
/// follows from their fourth moment, and the part 1 / (2 n) that the n events of the sample give a Gaussian's width.
PullWidth width_of(const Numbers& pulls, double effective_events) {
    const auto count = static_cast<double>(pulls.size());
    const double second = scalar_product(pulls, pulls) / count;
    double fourth = 0;
    for (const double pull : pulls) fourth += std::pow(pull, 4) / count;
    const double relative = (fourth / (second * second) - 1) / (4 * count) + 1 / (2 * effective_events);
    const double square = second * count / (count - 1);
    return {std::sqrt(square), square * relative};
}

/// For each row of `transformation`, the root mean square of the samples' pull widths.
std::vector<PullWidth> common_widths(const std::vector<SampleStudy>& studies, const Matrix& transformation) {
    const auto samples = static_cast<double>(studies.size());
    std::vector<PullWidth> means(transformation.size(), {0, 0});
    for (const SampleStudy& study : studies) {
        for (auto mean = means.begin(); const Numbers& pulls : study.ensemble.pulls(transformation)) {
            const auto [width, variance] = width_of(pulls, study.effective_events);
            mean->width = std::hypot(mean->width, width / std::sqrt(samples));
            mean++->variance += variance / (samples * samples);
        }
    }
    return means;
}

/// Influences give the errors of a fit. Where pulls show those errors to be too small, the influences are stretched.
Numbers stretches_of(const std::vector<SampleStudy>& studies, std::size_t parameters) {
    Numbers stretches;
    for (const PullWidth& pulls : common_widths(studies, identity_matrix(parameters)))
        stretches.push_back(std::max(1.0, pulls.width));
    return stretches;
}

/// The covariance of the mean fitted values of all samples. The parameter runs fastest in its rows.
class SampleCovariance {
  public:
    SampleCovariance(const FitCard& card, const CalibrationCard& settings, const std::vector<SampleStudy>& studies)
        : matrix(studies.size() * settings.parameters.size(), Numbers(studies.size() * settings.parameters.size())),
          card_(card),
          settings_(settings),
          studies_(studies),
          count_(settings.parameters.size()),
          stretches_(stretches_of(studies, count_)) {
        for (std::size_t s = 0; s < studies.size(); ++s) {
            add_own(s);
            const SimulatedSample& sample = settings.samples[s];
            for (std::size_t t = 0; t < s && sample.card.key; ++t) {
                if (settings.samples[t].origin == sample.origin) add_shared(t, s, *sample.card.key);
            }
        }
    }

    Matrix matrix;
    std::vector<std::string> notes;

  private:
    /// Adds `factor` times the products of the influences that two samples have under the same key, and counts those.
    std::size_t add_products(std::size_t s, std::size_t t, double factor) {
        Matrix sum(count_, Numbers(count_));
        std::size_t shared = 0;
        for (const auto& [key, influence] : studies_[s].influences) {
            const auto other = studies_[t].influences.find(key);
            if (other == studies_[t].influences.end()) continue;
            add_outer_product(sum, influence, other->second);
            ++shared;
        }
        for (std::size_t p = 0; p < count_; ++p) {
            for (std::size_t q = 0; q < count_; ++q)
                at(t, q, s, p) = at(s, p, t, q) = factor * stretches_[p] * stretches_[q] * sum[p][q];
        }
        return shared;
    }

    /// If m samples share events that no key pairs, each gets m times its covariance. By the Cauchy-Schwarz inequality,
    /// no combination of them then has too small an error, whatever their correlations are.
    void add_own(std::size_t s) {
        const SimulatedSample& sample = settings_.samples[s];
        add_products(s, s, sample.card.key ? 1 : static_cast<double>(settings_.relatives_of(sample)));
        const Ensemble& ensemble = studies_[s].ensemble;
        const Matrix scatter = ensemble.scatter();
        for (std::size_t p = 0; p < count_; ++p) {
            for (std::size_t q = 0; q < count_; ++q)
                at(s, p, s, q) += scatter[p][q] / static_cast<double>(ensemble.fits.size());
        }
    }

    void add_shared(std::size_t s, std::size_t t, const UserFormula& key) {
        const std::size_t shared = add_products(s, t, 1);
        const std::string pair =
            fmt::format("{} and {}", settings_.samples[s].card.name, settings_.samples[t].card.name);
        if (10 * shared < std::min(studies_[s].influences.size(), studies_[t].influences.size()))
            throw InputError(
                "{}: the samples {} have the same origin, but share only {} key(s). The key must have exactly the same "
                "value for a generated event in both.",
                key.place, pair, shared);
        std::string& note = notes.emplace_back(fmt::format("Samples {} share {} events. Correlation:", pair, shared));
        for (std::size_t p = 0; p < count_; ++p)
            note += fmt::format("{} {:.2f} in {}", p == 0 ? "" : ",",
                                at(s, p, t, p) / std::sqrt(at(s, p, s, p) * at(t, p, t, p)),
                                card_.parameters[settings_.parameters[p]].name);
    }

    double& at(std::size_t s, std::size_t p, std::size_t t, std::size_t q) {
        return matrix[s * count_ + p][t * count_ + q];
    }

    const FitCard& card_;
    const CalibrationCard& settings_;
    const std::vector<SampleStudy>& studies_;
    std::size_t count_;
    Numbers stretches_;
};

Matrix inverse_or_failure(const std::optional<Matrix>& inverse) {
    if (inverse) return *inverse;
    throw std::runtime_error(
        "the fitted values do not respond to each true one, or two parameters always move together, so they cannot be "
        "calibrated. Check the samples' files, or fix a parameter.");
}

void set_ranges(Calibration& calibration, const FitCard& card, const CalibrationCard& settings) {
    for (std::size_t p = 0; const std::size_t index : settings.parameters) {
        Numbers truths;
        for (const SimulatedSample& sample : settings.samples) truths.push_back(sample.truth[p]);
        const auto [low, high] = std::ranges::minmax(truths);
        calibration.parameters.push_back({card.parameters[index].name, low, high, std::midpoint(low, high)});
        ++p;
    }
}

/// The unknowns are each parameter's offset and then its slopes, and the measurements are fitted - reference.
struct LinearProblem {
    explicit LinearProblem(const Calibration& calibration) {
        const std::size_t count = calibration.parameters.size();
        for (const Calibration::Sample& sample : calibration.samples) {
            for (std::size_t p = 0; p < count; ++p) {
                measurements.push_back(sample.fitted[p] - calibration.parameters[p].reference);
                Numbers& row = design.emplace_back(count * (count + 1));
                row[p * (count + 1)] = 1;
                for (std::size_t q = 0; q < count; ++q)
                    row[p * (count + 1) + 1 + q] = sample.truth[q] - calibration.parameters[q].reference;
            }
        }
    }

    Matrix design;
    Numbers measurements;
};

Matrix correlation_of(const Matrix& covariance) {
    const Numbers errors = errors_of(covariance);
    Matrix correlation(errors.size(), Numbers(errors.size(), 1));
    for (std::size_t i = 0; i < errors.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j)
            correlation[i][j] = correlation[j][i] = covariance[i][j] / (errors[i] * errors[j]);
    }
    return correlation;
}

void set_line(Calibration& calibration, const Matrix& covariance) {
    const LinearProblem problem(calibration);
    const Matrix weights = inverse_or_failure(positive_inverse(covariance));
    const Matrix weighted = times(transposed(problem.design), weights);
    const Matrix uncertainty = inverse_or_failure(positive_inverse(times(weighted, problem.design)));
    const Numbers solution = times(uncertainty, times(weighted, problem.measurements));
    Numbers residuals = times(problem.design, solution);
    std::ranges::transform(problem.measurements, residuals, residuals.begin(), std::minus());
    const auto degrees = static_cast<double>(calibration.degrees_of_freedom());
    calibration.chi2 = degrees > 0 ? scalar_product(residuals, times(weights, residuals)) : 0;
    calibration.correlation = correlation_of(uncertainty);
    const double scale = calibration.is_curved() ? std::sqrt(calibration.chi2 / degrees) : 1;
    const Numbers errors = errors_of(uncertainty);
    for (std::size_t k = 0; Calibration::Parameter& parameter : calibration.parameters) {
        parameter.offset = solution[k];
        parameter.offset_error = scale * errors[k++];
        while (parameter.slopes.size() < calibration.parameters.size()) {
            parameter.slopes.push_back(solution[k]);
            parameter.slope_errors.push_back(scale * errors[k++]);
        }
    }
}

/// The pulls are those of the calibrated values.
void set_pull_widths(Calibration& calibration, const std::vector<SampleStudy>& studies) {
    const Matrix inverse = inverse_or_failure(calibration.inverse_slopes());
    for (auto sample = calibration.samples.begin(); const SampleStudy& study : studies) {
        for (const Numbers& pulls : study.ensemble.pulls(inverse)) {
            const auto [width, variance] = width_of(pulls, study.effective_events);
            sample->pull_widths.push_back(width);
            sample->pull_width_errors.push_back(std::sqrt(variance));
        }
        ++sample;
    }
    const std::vector<PullWidth> means = common_widths(studies, inverse);
    for (auto mean = means.begin(); Calibration::Parameter& parameter : calibration.parameters) {
        parameter.pull_width = mean->width;
        parameter.pull_width_error = std::sqrt(mean++->variance);
        if (!(parameter.pull_width_error > 0) || std::isinf(parameter.pull_width))
            throw std::runtime_error(fmt::format(
                "the pulls of {} have no finite width. Check that the events differ in it.", parameter.name));
    }
}

}  // namespace

Calibration fit_calibration(const FitCard& card, const CalibrationCard& settings,
                            const std::vector<SampleStudy>& studies, Reporter& reporter) {
    const SampleCovariance covariance(card, settings, studies);
    for (const std::string& note : covariance.notes) reporter.note(note);
    Calibration calibration;
    calibration.events = settings.events;
    calibration.experiments = settings.experiments;
    set_ranges(calibration, card, settings);
    const Numbers errors = errors_of(covariance.matrix);
    auto error = errors.begin();
    for (auto given = settings.samples.begin(); const SampleStudy& study : studies) {
        const auto end = error + std::ssize(settings.parameters);
        calibration.samples.push_back(
            {given->card.name, study.events, given->truth, study.ensemble.mean(), {std::exchange(error, end), end}});
        calibration.failed += study.ensemble.failed;
        calibration.at_edge += study.ensemble.at_edge;
        ++given;
    }
    set_line(calibration, covariance.matrix);
    set_pull_widths(calibration, studies);
    return calibration;
}

}  // namespace hemera
