#include "physics/calorimeter/pulse_fit.hpp"

#include <algorithm>
#include <cmath>

#include "jit/ir/repetition.hpp"
#include "physics/calorimeter/non_negative.hpp"

namespace hemera::pulses {

namespace {

constexpr std::size_t most_fit_rounds = 50;
constexpr double chi_square_tolerance = 1e-3;

struct FitRound {
    Reals amplitudes;
    /// As in NonNegativeSolution, but -1 before the first round.
    Reals free;
    Real chi_square;
    Mask is_solved;
    /// Whether the covariance is positive definite, and a usable sample holds some of the pulse that is in time.
    Mask is_well_posed;
};

Triangle covariance_of(const Pulse& pulse) {
    Triangle covariance = pulse.covariance;
    for (const Reals& change : pulse.changes) {
        for (std::size_t i = 0; i < change.size(); ++i) {
            const Real weighted = change[i] / static_cast<double>(pulse.changes.size());
            for (std::size_t j = 0; j <= i; ++j) covariance[i][j] += weighted * change[j];
        }
    }
    return covariance;
}

Triangle total_covariance(Triangle noise, const std::vector<Triangle>& of_pulses, const Reals& amplitudes) {
    for (std::size_t k = 0; k < amplitudes.size(); ++k) {
        for (std::size_t i = 0; i < noise.size(); ++i) {
            for (std::size_t j = 0; j <= i; ++j) noise[i][j] += square(amplitudes[k]) * of_pulses[k][i][j];
        }
    }
    return noise;
}

Reals residuals_of(Reals charges, const std::vector<Reals>& pulses, const Reals& amplitudes) {
    for (std::size_t k = 0; k < pulses.size(); ++k) {
        for (std::size_t i = 0; i < charges.size(); ++i) charges[i] -= amplitudes[k] * pulses[k][i];
    }
    return charges;
}

/// The pulses, and what the last round's amplitudes leave of the samples, after multiplication by L^-1, where C = L D
/// L^T. Their errors are then independent.
class Whitened {
  public:
    Whitened(const PulseProblem& problem, const Factorisation& covariance, const Reals& amplitudes)
        : covariance_(covariance), origin_(amplitudes) {
        for (const Pulse& pulse : problem.pulses) pulses_.push_back(pulse.values);
        residuals_ = covariance.forward(residuals_of(problem.charges, pulses_, amplitudes));
        for (Reals& pulse : pulses_) pulse = covariance.forward(pulse);
    }

    NormalEquations equations() const {
        NormalEquations normal{{}, {}, origin_};
        for (std::size_t k = 0; k < pulses_.size(); ++k) {
            const Reals weighted = covariance_.scaled(pulses_[k]);
            Reals& row = normal.matrix.emplace_back();
            for (std::size_t j = 0; j <= k; ++j) row.push_back(dot(weighted, pulses_[j]));
            normal.right_side.push_back(dot(weighted, residuals_));
        }
        return normal;
    }

    Real chi_square(Reals amplitudes) const {
        for (std::size_t k = 0; k < amplitudes.size(); ++k) amplitudes[k] -= origin_[k];
        const Reals residuals = residuals_of(residuals_, pulses_, amplitudes);
        return dot(covariance_.scaled(residuals), residuals);
    }

  private:
    const Factorisation& covariance_;
    Reals origin_;
    Reals residuals_;
    std::vector<Reals> pulses_;
};

Mask keeps_usable_samples(const Factorisation& covariance, const Reals& usable) {
    Mask keeps_all(true);
    for (std::size_t i = 0; i < usable.size(); ++i) {
        const Mask is_kept = covariance.inverse_pivots()[i] > 0;
        keeps_all = keeps_all && (usable[i] < 1 || is_kept);
    }
    return keeps_all;
}

/// The first round frees the pulses that would lower chi^2. Without its highest samples, a waveform may be fitted as
/// well by several sets of pulses. It starts with the one in time alone, which favours the sets that have it.
Reals free_at_start(const NormalEquations& equations, Reals free, Mask is_saturated, std::size_t in_time) {
    const Mask is_first_round = free[0] < 0;
    for (std::size_t k = 0; k < free.size(); ++k) {
        const Mask is_free = equations.right_side[k] > 0 && (Mask(k == in_time) || !is_saturated);
        free[k] = select(is_first_round, select(is_free, 1, 0), free[k]);
    }
    return free;
}

Real status_of(const jit::Repeated<FitRound>& end, Mask is_saturated) {
    Real status = static_cast<double>(PulseStatus::ok);
    const auto set = [&](Mask applies, PulseStatus worse) {
        status = select(applies, static_cast<double>(worse), status);
    };
    set(is_saturated, PulseStatus::saturated);
    set(!(end.is_finished && end.state.is_solved), PulseStatus::not_converged);
    set(!(end.state.is_well_posed && end.state.chi_square < INFINITY), PulseStatus::failed);
    return status;
}

}  // namespace

PulseFit fit_pulses(const PulseProblem& problem, std::size_t in_time, double rounding) {
    const std::size_t count = problem.pulses.size();
    std::vector<Triangle> covariances(count);
    std::ranges::transform(problem.pulses, covariances.begin(), covariance_of);
    Mask is_saturated(false);
    for (const Real is_usable : problem.usable) is_saturated = is_saturated || is_usable < 1;
    const FitRound start{Reals(count), Reals(count, -1), 0, Mask(true), Mask(true)};
    const auto end = jit::repeat(start, most_fit_rounds, [&](FitRound& now) {
        const Factorisation covariance(total_covariance(problem.noise, covariances, now.amplitudes), problem.usable,
                                       16 * rounding);
        const Whitened whitened(problem, covariance, now.amplitudes);
        const NormalEquations equations = whitened.equations();
        const Reals free = free_at_start(equations, now.free, is_saturated, in_time);
        const Mask is_positive = keeps_usable_samples(covariance, problem.usable);
        const Mask is_well_posed = is_positive && equations.matrix[in_time][in_time] > 0;
        const NonNegativeSolution solution = solve_non_negative(equations, free, rounding);
        const Real chi_square = whitened.chi_square(solution.values);
        const Mask is_moving = abs(chi_square - now.chi_square) >= chi_square_tolerance;
        now = {solution.values, solution.free, chi_square, solution.is_found, is_well_posed};
        return !(is_moving && is_well_posed);
    });
    return {end.state.amplitudes, end.state.chi_square, status_of(end, is_saturated)};
}

}  // namespace hemera::pulses
