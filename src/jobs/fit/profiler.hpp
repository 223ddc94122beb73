// Follows the profile likelihood, which is the least -ln L with one or two parameters held at given values. MINOS
// errors and contours lie where it has risen by a given amount (James and Roos, Comput. Phys. Commun. 10 (1975) 343).
#pragma once

#include "jobs/fit/minimiser.hpp"

namespace hemera {

class Profiler {
  public:
    using Held = std::vector<std::size_t>;
    struct Point {
        FitVariables variables;
        /// It is NaN where the likelihood is not defined.
        double rise = 0;
        Numbers gradient{};
        /// The Hessian of the other parameters. It is empty if it would be no good guess for a point nearby.
        Matrix hessian{};
    };

    /// The minimiser's fit must be valid. Its result gets what is added here.
    explicit Profiler(Minimiser& minimiser);

    void add_minos(std::size_t parameter);
    /// Returns the number of points that are left out, since the likelihood is not defined there.
    std::size_t add_profile(const ErrorRequests::Profile& request);

    /// Minimises the other parameters, starting from a point nearby. Values beyond a limit are moved onto it.
    Point profiled(const Held& held, const Numbers& values, const Point& near);
    /// Finds where the profile of a parameter has risen by `rise`, or where it meets a limit first. `side` is -1 or 1.
    std::optional<Point> crossing(std::size_t parameter, double side, double rise);
    /// The covariance that follows from the objective's curvature, with one-sided errors at limits.
    const Matrix& covariance() const { return covariance_; }

    /// The parameters at the lowest point so far, if that is clearly below the fit's minimum.
    std::optional<Numbers> better_point;
    /// The number of points at which the other parameters ended clearly short of their minimum.
    std::size_t unconverged = 0;

  private:
    Minimiser& minimiser_;
    FitResult& result_;
    Point best_;
    double least_value_;
    double lowest_rise_ = 0;
    Matrix covariance_;
};

}  // namespace hemera
