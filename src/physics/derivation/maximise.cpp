#include "physics/derivation/maximise.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/contracts.hpp"

namespace hemera::derivation {

namespace {

/// The weights are scaled so that their sum is the effective number of entries. The priors then have their due share.
class Ascent {
  public:
    Ascent(const LogTerms& log_terms, Numbers weights, const std::vector<Prior>& priors)
        : log_terms_(log_terms), weights_(std::move(weights)), priors_(priors) {
        const double sum = std::accumulate(weights_.begin(), weights_.end(), 0.0);
        const double scale = sum > 0 ? effective_entries(weights_) / sum : 0;
        for (double& weight : weights_) weight *= scale;
    }

    Maximum at(Numbers parameters) const {
        const Numbers terms = terms_at(parameters);
        double sum = std::inner_product(terms.begin(), terms.end(), weights_.begin(), 0.0);
        for (std::size_t i = 0; i < priors_.size(); ++i)
            sum -= 0.5 * std::pow((parameters[i] - priors_[i].centre) / priors_[i].width, 2);
        return {std::move(parameters), std::isfinite(sum) ? sum : -HUGE_VAL};
    }

    Numbers direction(const Numbers& parameters) const {
        const std::size_t size = parameters.size();
        const std::vector<Numbers> slopes = slopes_at(parameters);
        Numbers gradient(size);
        Numbers curvature(size * size);
        for (std::size_t i = 0; i < size; ++i) {
            const double precision = 1 / (priors_[i].width * priors_[i].width);
            gradient[i] = std::inner_product(slopes[i].begin(), slopes[i].end(), weights_.begin(),
                                             (priors_[i].centre - parameters[i]) * precision);
            curvature[i * size + i] = precision;
            for (std::size_t j = 0; j <= i; ++j) {
                for (std::size_t entry = 0; entry < weights_.size(); ++entry)
                    curvature[i * size + j] += std::abs(weights_[entry]) * slopes[i][entry] * slopes[j][entry];
            }
        }
        return Factorised(curvature, size).solve(gradient);
    }

    /// Doubles the step while that helps, or else halves it until it does.
    Maximum along(const Maximum& start, const Numbers& direction) const {
        const auto moved = [&](double step) {
            Numbers parameters = start.parameters;
            for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i] += step * direction[i];
            return at(parameters);
        };
        Maximum best = moved(1);
        const double factor = best.log_likelihood > start.log_likelihood ? 2 : 0.5;
        for (int power = 1; power < 20; ++power) {
            Maximum next = moved(std::pow(factor, power));
            if (next.log_likelihood <= best.log_likelihood && best.log_likelihood > start.log_likelihood) break;
            best = std::move(next);
        }
        return best.log_likelihood > start.log_likelihood ? best : start;
    }

  private:
    Numbers terms_at(const Numbers& parameters) const {
        Numbers terms(weights_.size());
        log_terms_(parameters, terms);
        return terms;
    }

    std::vector<Numbers> slopes_at(const Numbers& parameters) const {
        const Numbers central = terms_at(parameters);
        std::vector<Numbers> slopes;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const double step = 1e-7 * priors_[i].width;
            Numbers shifted = parameters;
            shifted[i] += step;
            Numbers& slope = slopes.emplace_back(terms_at(shifted));
            for (std::size_t entry = 0; entry < slope.size(); ++entry)
                slope[entry] = (slope[entry] - central[entry]) / step;
        }
        return slopes;
    }

    const LogTerms& log_terms_;
    Numbers weights_;
    const std::vector<Prior>& priors_;
};

}  // namespace

Maximum maximise(const LogTerms& log_terms, const Numbers& weights, const std::vector<Prior>& priors) {
    constexpr int most_iterations = 100;
    constexpr double least_gain = 0.003;
    const Ascent ascent(log_terms, weights, priors);
    Numbers start(priors.size());
    std::ranges::transform(priors, start.begin(), &Prior::centre);
    Maximum best = ascent.at(start);
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
        const double before = best.log_likelihood;
        best = ascent.along(best, ascent.direction(best.parameters));
        if (!(best.log_likelihood - before > least_gain)) break;
    }
    return best;
}

double effective_entries(const Numbers& weights) {
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    return sum > 0 ? sum * sum / std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0) : 0;
}

bool is_worth(double gain, std::size_t more_parameters, double entries) {
    return gain > 0.5 * static_cast<double>(more_parameters) * std::log(std::max(entries, 10.0));
}

double quantile(Numbers values, double share) {
    HEMERA_EXPECT(!values.empty());
    const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

/// Only the lower triangle is read.
Factorised::Factorised(Numbers matrix, std::size_t size) : factor_(std::move(matrix)), size_(size) {
    for (std::size_t row = 0; row < size_; ++row) {
        for (std::size_t column = 0; column <= row; ++column) {
            double rest = at(row, column);
            for (std::size_t k = 0; k < column; ++k) rest -= at(row, k) * at(column, k);
            at(row, column) =
                column < row ? rest / at(column, column) : std::sqrt(std::max(rest, 1e-14 * at(row, row)));
        }
    }
}

Numbers Factorised::solve(Numbers vector) const {
    for (std::size_t row = 0; row < size_; ++row) {
        for (std::size_t k = 0; k < row; ++k) vector[row] -= at(row, k) * vector[k];
        vector[row] /= at(row, row);
    }
    return back_substitute(std::move(vector));
}

Numbers Factorised::back_substitute(Numbers vector) const {
    for (std::size_t row = size_; row-- > 0;) {
        for (std::size_t k = row + 1; k < size_; ++k) vector[row] -= at(k, row) * vector[k];
        vector[row] /= at(row, row);
    }
    return vector;
}

}  // namespace hemera::derivation
