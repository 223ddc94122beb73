#include "physics/pdf/pdf.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "physics/pdf/continuation.hpp"

namespace hemera {

namespace {

/// Writes the 16 coefficients of a cell. LHAPDF first interpolates in log x at each knot in Q^2, which gives `in_x`,
/// and then interpolates those values in log Q^2. The second step is linear in them, so it can act on each coefficient.
void write_bicubic(const std::vector<Cubic>& in_x, const Knots& q_knots, std::size_t q_interval, double* cell) {
    // As in LHAPDF, a subgrid with only two knots in Q^2 is interpolated linearly in log x too.
    const auto coefficient = [&](std::size_t knot, std::size_t power) {
        const Cubic& c = in_x[knot];
        return q_knots.is_whole_subgrid(q_interval) ? Cubic{c[0], c[1] + c[2] + c[3], 0, 0}[power] : c[power];
    };
    for (std::size_t x_power = 0; x_power < 4; ++x_power) {
        const Cubic in_q = q_knots.spline(q_interval, [&](std::size_t knot) { return coefficient(knot, x_power); });
        for (std::size_t q_power = 0; q_power < 4; ++q_power) cell[4 * q_power + x_power] = in_q[q_power];
    }
}

}  // namespace

Pdf::Pdf(PdfData data) : data_(std::move(data)), x_knots_(data_.x), q_knots_(data_.q_squared) {
    const std::size_t flavours = data_.flavours.size();
    HEMERA_EXPECT(data_.values.size() == flavours * data_.x.size() * data_.q_squared.size());
    std::vector<double> table(flavours * flavour_stride());
    std::vector<Cubic> in_x(data_.q_squared.size());
    for (std::size_t flavour = 0; flavour < flavours; ++flavour) {
        for (std::size_t i = 0; i < x_knots_.intervals(); ++i) {
            for (std::size_t q = 0; q < in_x.size(); ++q) {
                in_x[q] = x_knots_.spline(i, [&](std::size_t knot) {
                    return data_.values[(q * data_.x.size() + knot) * flavours + flavour];
                });
            }
            for (std::size_t q = 0; q < q_knots_.intervals(); ++q) {
                const std::size_t cell = q * x_knots_.intervals() + i;
                write_bicubic(in_x, q_knots_, q, &table[flavour * flavour_stride() + coefficients_per_cell * cell]);
            }
        }
    }
    bicubics_ = std::make_shared<const std::vector<double>>(std::move(table));

    std::vector<double> offsets(2 * code_limit + 1, -1);
    for (std::size_t flavour = 0; flavour < flavours; ++flavour) {
        if (const int pdg = data_.flavours[flavour]; std::abs(pdg) < code_limit)
            offsets[code_limit + pdg] = static_cast<double>(flavour * flavour_stride());
    }
    flavour_offsets_ = std::make_shared<const std::vector<double>>(std::move(offsets));
}

bool Pdf::has_flavour(int pdg) const {
    return std::ranges::count(data_.flavours, pdg) > 0;
}

Pdf::Cell Pdf::locate(Real x, Real scale_squared) const {
    const Knots::Position in_x = x_knots_.locate(clamp(x, data_.x.front(), data_.x.back()));
    const Knots::Position in_q = q_knots_.locate(clamp(scale_squared, data_.q_squared.front(), data_.q_squared.back()));
    const Real cell = in_q.interval * static_cast<double>(x_knots_.intervals()) + in_x.interval;
    return {.offset = static_cast<double>(coefficients_per_cell) * cell,
            .x_fraction = in_x.fraction,
            .q_fraction = in_q.fraction};
}

Real Pdf::interpolate(Real flavour_offset, const Cell& cell) const {
    const Integer first = to_integer(flavour_offset + cell.offset);
    Real value = 0;
    for (std::size_t power = 4; power-- > 0;) {
        const Real coefficient = evaluate_cubic(bicubics_, first, 4 * power, cell.x_fraction);
        value = value * cell.q_fraction + coefficient;
    }
    return value;
}

Real Pdf::extrapolate(Real flavour_offset, Real x, Real scale_squared) const {
    const auto at = [&](Real at_x, Real at_q) { return interpolate(flavour_offset, locate(at_x, at_q)); };
    return continue_beyond_grid(data_.x, data_.q_squared, x, scale_squared, at);
}

Pdf::At::At(const Pdf& pdf, Real x, Real scale_squared)
    : pdf_(pdf),
      x_(x),
      scale_squared_(scale_squared),
      is_outside_grid_(x < pdf.data_.x.front() || scale_squared < pdf.data_.q_squared.front() ||
                       scale_squared > pdf.data_.q_squared.back()),
      cell_(Subroutine([&pdf](Real at_x, Real at_scale) { return pdf.locate(at_x, at_scale); })(x, scale_squared)),
      interpolate_([&pdf](Real flavour_offset, const Cell& cell) { return pdf.interpolate(flavour_offset, cell); }),
      extrapolate_([&pdf](Real flavour_offset_plus_one, Real at_x, Real at_scale) {
          return pdf.extrapolate(flavour_offset_plus_one - 1, at_x, at_scale);
      }) {}

Real Pdf::At::operator()(int pdg) {
    if (!pdf_.has_flavour(pdg)) return 0;
    if (const auto known = known_.find(pdg); known != known_.end()) return known->second;
    const PdfData& data = pdf_.data_;
    const auto flavour = static_cast<std::size_t>(std::ranges::find(data.flavours, pdg) - data.flavours.begin());
    const auto offset = static_cast<double>(flavour * pdf_.flavour_stride());
    // A parameter of zero is folded, which would give the first flavour its own copy of the long extrapolation. So 1 is
    // added here, and taken off inside.
    return known_[pdg] = evaluate(parameter(offset), parameter(offset + 1));
}

Real Pdf::At::of_traced(Real pdg) {
    const Real listed = look_up(pdf_.flavour_offsets_, clamp(pdg, -code_limit, code_limit) + code_limit);
    const Real offset = max(listed, 0);
    return select(listed < 0, 0, evaluate(offset, offset + 1));
}

Real Pdf::At::evaluate(Real flavour_offset, Real flavour_offset_plus_one) {
    const PdfData& data = pdf_.data_;
    Real value = interpolate_(flavour_offset, cell_);
    if (!data.freezes_outside) {
        const Real beyond = extrapolate_.where(is_outside_grid_, flavour_offset_plus_one, x_, scale_squared_);
        value = select(is_outside_grid_, beyond, value);
    }
    return data.force_positive == 0 ? value : max(value, data.force_positive == 1 ? 0 : 1e-10);
}

}  // namespace hemera
