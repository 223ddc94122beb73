// Evaluates a proton's parton densities inside kernels. The log-bicubic interpolation and the continuation outside the
// grid are those of LHAPDF (Buckley et al., arXiv:1412.7420).
#pragma once

#include <cstddef>
#include <map>

#include "jit/ir/subroutine.hpp"
#include "physics/pdf/lhapdf_files.hpp"

namespace hemera {

/// One member of a PDF set. The polynomial of every cell of the grid is worked out in advance.
class Pdf {
    /// A point's place in the grid.
    struct Cell {
        /// Where the cell's coefficients begin, counted from the start of a flavour's table.
        Real offset;
        /// These go from 0 to 1 across the cell, linearly in log x and log Q^2.
        Real x_fraction;
        Real q_fraction;
    };

  public:
    explicit Pdf(PdfData data);

    bool has_flavour(int pdg) const;
    int lhapdf_id() const { return data_.lhapdf_id; }
    const StrongCoupling& alpha_s() const { return data_.alpha_s; }
    const PdfData& data() const { return data_; }

    /// The densities of all flavours at one x and scale, which share the search for the cell. An instance serves one
    /// trace.
    class At {
      public:
        At(const Pdf& pdf, Real x, Real scale_squared);
        /// Returns x f(x, Q^2), or zero for a flavour that the set lacks.
        Real operator()(int pdg);
        /// Does the same for a PDG code that differs from point to point, at the cost of a single flavour.
        Real of_traced(Real pdg);

      private:
        /// `flavour_offset` is where the flavour's table begins in bicubics_.
        Real evaluate(Real flavour_offset, Real flavour_offset_plus_one);

        const Pdf& pdf_;
        Real x_;
        Real scale_squared_;
        Mask is_outside_grid_;
        Cell cell_;
        Subroutine<Real(Real flavour_offset, Cell cell)> interpolate_;
        Subroutine<Real(Real flavour_offset_plus_one, Real x, Real scale_squared)> extrapolate_;
        /// The flavours that have been traced, by PDG code.
        std::map<int, Real> known_;
    };

  private:
    static constexpr std::size_t coefficients_per_cell = 16;
    /// No parton has a PDG code as great as this in magnitude.
    static constexpr int code_limit = 26;

    /// A point outside the grid is moved to the nearest edge.
    Cell locate(Real x, Real scale_squared) const;
    /// `flavour_offset` is where the flavour's table begins in bicubics_.
    Real interpolate(Real flavour_offset, const Cell& cell) const;
    Real extrapolate(Real flavour_offset, Real x, Real scale_squared) const;
    /// The length of one flavour's table.
    std::size_t flavour_stride() const { return coefficients_per_cell * x_knots_.intervals() * q_knots_.intervals(); }

    PdfData data_;
    Knots x_knots_;
    Knots q_knots_;
    /// The cells' polynomials, ordered by flavour, then by interval in Q^2, then by interval in x. For each power of
    /// q_fraction, a cell has a Cubic in x_fraction.
    jit::Table bicubics_;
    /// For each PDG code from -code_limit to code_limit, the start of its table in bicubics_, or -1 if it has none.
    jit::Table flavour_offsets_;
};

}  // namespace hemera
