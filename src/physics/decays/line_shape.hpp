// The distribution of an unstable particle's mass m in one decay mode. With a fixed width, it is
//
//     dP = m Gamma_mode(m) dm^2 / (pi ((m^2 - M^2)^2 + M^2 Gamma^2)) = rate(m) dy / (pi M Gamma cosh y),
//
// where rate(m) = m Gamma_mode(m) and sinh y = (m^2 - M^2) / (M Gamma). Tables are even in y, which resolves both the
// peak and the tails.
#pragma once

#include <cstddef>
#include <vector>

namespace hemera {

/// The masses that a particle may have, in GeV. Without a width that is the pole alone.
class MassWindow {
  public:
    /// The window ends `cutoff` widths from the pole, or at the threshold, which must lie below the pole.
    MassWindow(double pole, double width, double cutoff, double threshold);

    double pole() const { return pole_; }
    double least() const { return least_; }
    double greatest() const { return greatest_; }
    /// A position runs from 0 at the least mass to 1 at the greatest, and is linear in y.
    double mass_at(double position) const;
    double position_of(double mass) const;
    /// The Breit-Wigner's density in the position. Its integral over all masses is 1.
    double peak_at(double position) const;

  private:
    double pole_;
    double width_;
    double least_y_;
    double range_of_y_;
    double least_;
    double greatest_;
};

/// A function of the mass, which is known at even steps of the position in a window.
class MassTable {
  public:
    static constexpr std::size_t cells = 64;

    /// There are `cells` + 1 values.
    MassTable(const MassWindow& window, std::vector<double> values);

    const MassWindow& window() const { return window_; }
    /// Interpolates linearly in the squared mass.
    double at(double position) const;
    /// The greater of the two values on either side of the mass.
    double bound_at(double mass) const;

  private:
    MassWindow window_;
    std::vector<double> values_;
};

/// Draws masses from a table of the line shape, whose density is linear within each cell.
class LineShape {
  public:
    /// The draws favour low masses by the factor (M^2 / m^2)^tilt, for which their weights make up.
    LineShape(const MassTable& rates, int tilt);

    struct Draw {
        double mass;
        /// Its mean is the share of the line shape that lies below the limit.
        double weight;
    };
    /// Maps a number in [0, 1] to a mass that is at most `limit`.
    Draw draw(double unit, double limit) const;

    const MassWindow& window() const { return window_; }
    /// The integral of dP, in units of the branching ratio at the pole. It is a little below 1 for a narrow peak.
    double area() const { return area_; }
    /// Whether the two have the same window, and differ by less than 0.1% in the share below any mass.
    bool resembles(const LineShape& other) const;

  private:
    static constexpr std::size_t cells = 4 * MassTable::cells;

    double share_below(double position) const;
    double inverse_tilt_at(double mass) const;

    MassWindow window_;
    int tilt_;
    /// The masses at the ends of the cells, between which the mass is linear.
    std::vector<double> masses_;
    /// The density of the draws at the ends of the cells, and its integral up to there. A cell has the length 1.
    std::vector<double> density_;
    std::vector<double> shares_;
    /// Entry i is the cell in which the share reaches i / `cells`. A search starts there.
    std::vector<std::size_t> first_cells_;
    double mean_tilt_ = 1;
    double area_ = 1;
};

}  // namespace hemera
