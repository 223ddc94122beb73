// The running strong coupling alpha_s(Q^2), in the three forms that a PDF set can give it: a table, the solution of the
// renormalisation group equation, or the expansion in Lambda_QCD (Buckley et al., arXiv:1412.7420).
#pragma once

#include <map>
#include <vector>

#include "physics/pdf/knots.hpp"

namespace hemera {

/// The scales at which the number of active quark flavours changes.
struct FlavourThresholds {
    /// The number of flavours below the first threshold.
    int fewest = 3;
    /// The rising masses of the further quarks, in GeV.
    std::vector<double> masses;
    /// The highest power of alpha_s in the matching at a threshold. If this is below 2, alpha_s is continuous.
    int matching_order = 0;
};

/// alpha_s as a spline in log Q^2. As in LHAPDF, it goes on as a power of Q^2 below the table and is constant above it.
class StrongCoupling {
  public:
    /// Interpolates the values at these scales Q, in GeV. A threshold's scale may appear twice.
    StrongCoupling(const std::vector<double>& scales, const std::vector<double>& values);

    /// Solves the renormalisation group equation from alpha_s(reference_scale) = value, with up to four loops.
    static StrongCoupling running(double reference_scale, double value, int loops, const FlavourThresholds& thresholds);
    /// Uses the expansion in 1 / log(Q^2 / Lambda^2). `lambdas` has Lambda in GeV for some numbers of flavours.
    static StrongCoupling analytic(const std::map<int, double>& lambdas, int loops,
                                   const FlavourThresholds& thresholds);

    /// Traces alpha_s at Q^2, in GeV^2.
    Real operator()(Real scale_squared) const;
    /// Computes alpha_s at Q, in GeV. This is for use outside a trace.
    double at(double scale) const;

    bool operator==(const StrongCoupling& other) const {
        return knots_.values() == other.knots_.values() && *cubics_ == *other.cubics_;
    }

  private:
    Knots knots_;
    /// One Cubic for each interval.
    jit::Table cubics_;
    /// d log(alpha_s) / d log(Q^2) in the first interval, which is the power below the table.
    double power_below_;
};

}  // namespace hemera
