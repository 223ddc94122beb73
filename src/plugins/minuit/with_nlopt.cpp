// Implements the minimiser with NLopt, for systems that have no Minuit2, such as Debian.
//
// NLopt's SLSQP stands in for MIGRAD. With only limits to respect, it is a BFGS variable-metric method (Kraft,
// DFVLR-FB 88-28 (1988)).

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>
#include <new>

#include <nlopt.h>

#include "jobs/fit/minuit_module.hpp"

namespace hemera {

namespace {

using Numbers = MinuitModule::Numbers;
using Problem = MinuitModule::Problem;
using Variable = MinuitModule::Variable;

/// A point of the search, and the function's value there.
struct Point {
    std::vector<Variable> variables;
    double value = HUGE_VAL;
};

Numbers coordinates_of(const Point& point) {
    Numbers coordinates;
    for (const Variable& variable : point.variables) coordinates.push_back(variable.value);
    return coordinates;
}

/// Sets each free variable's error to 1 / sqrt(curvature), wherever the curvature is positive.
void measure_errors(const Problem& problem, Point& point) {
    constexpr double step_in_errors = 1e-2;
    const Numbers centre = coordinates_of(point);
    const Numbers gradient = problem.gradient(centre);
    for (std::size_t i = 0; i < centre.size(); ++i) {
        auto& [value, error, low, high, is_fixed] = point.variables[i];
        if (is_fixed) continue;
        const double size = std::min(step_in_errors * error, (high - low) / 4);
        Numbers moved = centre;
        moved[i] += value + size < high ? size : -size;
        const double curvature = (problem.gradient(moved)[i] - gradient[i]) / (moved[i] - value);
        if (curvature > 0 && std::isfinite(curvature)) error = std::min(1 / std::sqrt(curvature), 100 * error);
    }
}

/// One run of SLSQP. It sees the free variables as their distances from the start in units of their errors, so that the
/// unit matrix, with which it begins, is a fair guess of the Hessian.
class Descent {
  public:
    Descent(const Problem& problem, const Point& start) : problem_(problem), start_(start), best_(start) {
        for (std::size_t i = 0; i < start.variables.size(); ++i) {
            if (!start.variables[i].is_fixed) free_.push_back(i);
        }
    }

    /// Returns the best point found by the time that a step gains less than `least_gain`.
    Point run(double least_gain) {
        const auto count = static_cast<unsigned>(free_.size());
        if (count == 0) return best_;
        optimiser_.reset(nlopt_create(NLOPT_LD_SLSQP, count));
        if (!optimiser_) throw std::bad_alloc();
        Numbers lows;
        Numbers highs;
        for (const std::size_t i : free_) {
            const Variable& variable = start_.variables[i];
            lows.push_back((variable.low - variable.value) / variable.error);
            highs.push_back((variable.high - variable.value) / variable.error);
        }
        nlopt_set_lower_bounds(optimiser_.get(), lows.data());
        nlopt_set_upper_bounds(optimiser_.get(), highs.data());
        nlopt_set_min_objective(optimiser_.get(), objective, this);
        nlopt_set_ftol_abs(optimiser_.get(), least_gain);
        nlopt_set_maxeval(optimiser_.get(), static_cast<int>(100 + 20 * count));
        Numbers distances(count);
        double value = 0;
        // NLopt's verdict is not needed, because the caller examines the best point itself.
        nlopt_optimize(optimiser_.get(), distances.data(), &value);
        if (failure_) std::rethrow_exception(failure_);
        return best_;
    }

  private:
    /// An exception, such as a user's interrupt, must not pass through NLopt's C code. It is thrown again afterwards.
    static double objective(unsigned /*count*/, const double* distances, double* slopes, void* self) {
        Descent& descent = *static_cast<Descent*>(self);
        try {
            return descent.evaluate(distances, slopes);
        } catch (...) {
            descent.failure_ = std::current_exception();
            nlopt_force_stop(descent.optimiser_.get());
            return HUGE_VAL;
        }
    }

    double evaluate(const double* distances, double* slopes) {
        Point point = start_;
        for (std::size_t k = 0; k < free_.size(); ++k) {
            Variable& variable = point.variables[free_[k]];
            variable.value = std::clamp(variable.value + variable.error * distances[k], variable.low, variable.high);
        }
        const Numbers coordinates = coordinates_of(point);
        point.value = problem_.value(coordinates);
        if (slopes != nullptr) {
            const Numbers gradient = problem_.gradient(coordinates);
            for (std::size_t k = 0; k < free_.size(); ++k)
                slopes[k] = gradient[free_[k]] * point.variables[free_[k]].error;
        }
        if (point.value < best_.value) best_ = point;
        return point.value;
    }

    const Problem& problem_;
    Point start_;
    Point best_;
    std::vector<std::size_t> free_;
    std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimiser_{nullptr, nlopt_destroy};
    std::exception_ptr failure_;
};

/// Repeats descents, each in freshly measured units, until one gains less than `distance`.
Point minimum_from(const Problem& problem, const std::vector<Variable>& start, double distance) {
    constexpr int most_descents = 30;
    Point point{start};
    point.value = problem.value(coordinates_of(point));
    for (int descent = 0; descent < most_descents; ++descent) {
        const double before = point.value;
        measure_errors(problem, point);
        point = Descent(problem, point).run(1e-3 * distance);
        if (!(before - point.value > distance)) break;
    }
    return point;
}

class NloptModule : public MinuitModule {
  public:
    std::vector<Variable> migrad(const Problem& problem, double distance) const override {
        return minimum_from(problem, problem.variables, distance).variables;
    }
};

}  // namespace

extern "C" const MinuitModule* hemera_open_minuit() {
    static const NloptModule module;
    return &module;
}

}  // namespace hemera
