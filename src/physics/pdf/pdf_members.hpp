// Evaluates many members of a PDF set at once, outside kernels. The values are those of Pdf.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "physics/pdf/lhapdf_files.hpp"

namespace hemera {

/// PDF members with the same knots and flavours.
///
/// The interpolation is linear in the values at the 4 x 4 knots around a point, and the weights of these knots are the
/// same for all members. So only the grids' values are kept, which take a sixteenth of the room of Pdf's polynomials.
class PdfMembers {
  public:
    /// Whether two members can be evaluated together.
    static bool have_same_layout(const PdfData& one, const PdfData& other);

    explicit PdfMembers(std::span<const PdfData> members);

    std::size_t size() const { return size_; }
    /// Writes each member's x f(x, Q^2), or zeros for a flavour that the members lack.
    void evaluate(int pdg, double x, double scale_squared, std::span<double> densities) const;

  private:
    /// The four knots around a point on one axis, and the weight of each.
    struct Stencil {
        std::array<std::size_t, 4> knots;
        std::array<double, 4> weights;
    };
    class Axis {
      public:
        explicit Axis(const std::vector<double>& values);
        const Knots& knots() const { return knots_; }
        /// The interval of a value, which must lie between the first and the last knot.
        std::size_t interval_of(double value) const;
        Stencil stencil(std::size_t interval, double value, bool is_linear) const;

      private:
        Knots knots_;
        std::vector<double> logarithms_;
        /// For each interval, the weight of each knot of its stencil as a polynomial in the fraction.
        std::vector<std::array<Cubic, 4>> weights_;
    };

    /// The members are interpolated in groups of this many, which fill a few vector registers.
    static constexpr std::size_t lanes = 8;
    using Lanes = std::array<double, lanes>;

    /// Writes the values of the members from `first` on, which must start a group. A point outside the grid is moved to
    /// the nearest edge.
    void interpolate(std::size_t flavour, double x, double scale_squared, std::size_t first,
                     std::span<double> densities) const;
    double extrapolate(std::size_t flavour, double x, double scale_squared, std::size_t member) const;

    std::size_t size_;
    std::size_t groups_;
    Axis x_;
    Axis q_squared_;
    std::vector<int> flavours_;
    int force_positive_;
    bool freezes_outside_;
    /// The group varies fastest, then x, then Q^2, then the flavour.
    std::vector<Lanes> values_;
};

}  // namespace hemera
