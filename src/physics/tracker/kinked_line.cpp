#include "physics/tracker/kinked_line.hpp"

namespace hemera::tracker {

namespace {

Real scalar_product(const Reals& a, const Reals& b) {
    Real sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
    return sum;
}

/// Linear least squares by the LDL^T factors of the normal equations. Tracing folds all zeros, so a banded problem
/// costs no more than its band.
class LeastSquares {
  public:
    explicit LeastSquares(std::size_t unknowns) : lower_(unknowns, Reals(unknowns)), right_side_(unknowns) {}

    /// Adds the term (gradient . unknowns - value)^2 / variance.
    void add(const Reals& gradient, Real value, Real variance) {
        const Real weight = 1 / variance;
        terms_.push_back({gradient, value, weight});
        for (std::size_t i = 0; i < size(); ++i) {
            right_side_[i] += weight * gradient[i] * value;
            for (std::size_t j = 0; j <= i; ++j) lower_[i][j] += weight * gradient[i] * gradient[j];
        }
    }

    /// Call this once, after the last term.
    Reals solve() {
        for (std::size_t k = 0; k < size(); ++k) {
            inverse_pivots_.push_back(1 / lower_[k][k]);
            for (std::size_t i = size(); i-- > k + 1;) {
                const Real factor = lower_[i][k] * inverse_pivots_[k];
                for (std::size_t j = k + 1; j <= i; ++j) lower_[i][j] -= factor * lower_[j][k];
                lower_[i][k] = factor;
            }
        }
        Reals solution = eliminated(right_side_);
        for (std::size_t k = size(); k-- > 0;) {
            solution[k] *= inverse_pivots_[k];
            for (std::size_t i = k + 1; i < size(); ++i) solution[k] -= lower_[i][k] * solution[i];
        }
        return solution;
    }

    Real covariance_of(const Reals& one, const Reals& other) const {
        Reals scaled = eliminated(one);
        for (std::size_t k = 0; k < size(); ++k) scaled[k] *= inverse_pivots_[k];
        return scalar_product(scaled, eliminated(other));
    }

    Real chi2_at(const Reals& unknowns) const {
        Real chi2 = 0;
        for (const Term& term : terms_)
            chi2 += term.weight * square(scalar_product(term.gradient, unknowns) - term.value);
        return chi2;
    }

  private:
    struct Term {
        Reals gradient;
        Real value;
        Real weight;
    };

    std::size_t size() const { return right_side_.size(); }
    Reals eliminated(Reals vector) const {
        for (std::size_t i = 0; i < size(); ++i) {
            for (std::size_t k = 0; k < i; ++k) vector[i] -= lower_[i][k] * vector[k];
        }
        return vector;
    }

    std::vector<Reals> lower_;
    Reals right_side_;
    Reals inverse_pivots_;
    std::vector<Term> terms_;
};

}  // namespace

Real LineStart::covariance_of(const Gradient& one, const Gradient& other) const {
    Real sum = 0;
    for (std::size_t i = 0; i < one.size(); ++i) {
        for (std::size_t j = 0; j < other.size(); ++j) sum += one[i] * covariance[i][j] * other[j];
    }
    return sum;
}

LineStart fit_kinked_line(const std::vector<LinePoint>& points, bool is_curved) {
    // The offsets are numbered from the outside, and the curvature comes last. So the start's covariance is quickest.
    const std::size_t count = points.size();
    const auto gradient = [&](std::size_t first_point, const Reals& of_offsets, Real of_curvature) {
        Reals all(count);
        for (std::size_t k = 0; k < of_offsets.size(); ++k) all[count - 1 - first_point - k] = of_offsets[k];
        if (is_curved) all.push_back(of_curvature);
        return all;
    };
    const auto step_after = [&](std::size_t i) { return points[i + 1].place - points[i].place; };
    LeastSquares problem(count + (is_curved ? 1 : 0));
    for (std::size_t i = 0; i < count; ++i) {
        problem.add(gradient(i, {1}, 0), points[i].offset, points[i].variance);
        if (i == 0 || i + 1 == count) continue;
        const Real in = 1 / step_after(i - 1);
        const Real out = 1 / step_after(i);
        problem.add(gradient(i - 1, {in, -in - out, out}, -(step_after(i - 1) + step_after(i)) / 2), 0,
                    points[i].kink_variance);
    }
    const Reals solution = problem.solve();

    // As in CMS's fit, the line touches the chord of the first two offsets at its middle. Passing through both instead
    // would move a track by some hundredths of its error.
    const Real first_step = step_after(0);
    const std::array parameters{gradient(0, {1}, square(first_step) / 8),
                                gradient(0, {-1 / first_step, 1 / first_step}, -first_step / 2), gradient(0, {}, 1)};
    LineStart start{.offset = scalar_product(parameters[0], solution),
                    .slope = scalar_product(parameters[1], solution),
                    .curvature = scalar_product(parameters[2], solution),
                    .chi2 = problem.chi2_at(solution),
                    .covariance = {}};
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j)
            start.covariance[i][j] = start.covariance[j][i] = problem.covariance_of(parameters[i], parameters[j]);
    }
    start.covariance[1][1] += points[0].kink_variance;
    return start;
}

}  // namespace hemera::tracker
