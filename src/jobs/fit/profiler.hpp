// Follows the profile likelihood, which is the least -ln L with one or two parameters held at given values. MINOS
// errors and contours lie where it has risen by a given amount (James and Roos, Comput. Phys. Commun. 10 (1975) 343).
#pragma once

#include "jobs/fit/minimiser.hpp"

namespace hemera {

class Profiler {
  public:
    /// The minimiser's fit must be valid. Its result gets what is added here.
    explicit Profiler(Minimiser& minimiser);

    void add_minos(std::size_t parameter);
    /// Returns the number of points that are left out, since the likelihood is not defined there.
    std::size_t add_profile(const ErrorRequests::Profile& request);
    /// Returns whether all its points were found.
    bool add_contour(const std::array<std::size_t, 2>& parameters, double level);

    /// The parameters at the lowest point so far, if that is clearly below the fit's minimum.
    std::optional<Numbers> better_point;

  private:
    using Held = std::vector<std::size_t>;

    struct Point {
        FitVariables variables;
        /// It is NaN where the likelihood is not defined.
        double rise = 0;
        Numbers gradient{};
    };
    /// The values of the held parameters along a straight line. A unit of its direction is about one error.
    struct Line {
        Numbers at(double distance) const;

        Numbers base;
        Numbers direction;
    };

    /// Minimises the other parameters, starting from a point nearby.
    Point profiled(const Held& held, const Numbers& values, const Point& near);
    /// Finds where the line leaves the region below `rise`, or where it meets a limit first. `distance` is a guess.
    /// `inside` is a distance that is known to be in that region, or minus infinity.
    std::optional<Point> crossing(const Held& held, const Line& line, double rise, double distance, double inside,
                                  Point near);

    Minimiser& minimiser_;
    FitResult& result_;
    Point best_;
    double least_value_;
    double lowest_rise_ = 0;
    /// The covariance that follows from the objective's curvature, with one-sided errors at limits.
    Matrix covariance_;
};

/// Maps a contour by the linear function that takes one centre and covariance of the parameters to another.
void stretch(FitResult::Contour& contour, const Numbers& from_values, const Matrix& from_covariance,
             const Numbers& to_values, const Matrix& to_covariance);

}  // namespace hemera
