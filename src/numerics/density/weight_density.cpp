// The density of the matrix element method, which is each event's weight from `hemera weigh`.

#include "numerics/density/shape_table.hpp"
#include "numerics/density/weight_grid.hpp"

namespace hemera {

namespace {

/// The second derivatives, at the knots, of the cubic spline that is 1 at `unit_knot` and 0 at the other knots. The
/// second derivative is constant across the first and the last interval, so a parabola is reproduced exactly.
std::vector<double> spline_curvatures(const std::vector<double>& knots, std::size_t unit_knot) {
    const std::size_t last = knots.size() - 1;
    const auto width = [&](std::size_t i) { return knots[i + 1] - knots[i]; };
    const auto slope = [&](std::size_t i) {
        return ((i + 1 == unit_knot ? 1 : 0) - (i == unit_knot ? 1 : 0)) / width(i);
    };
    std::vector<double> curvatures(knots.size());
    std::vector<double> couplings(knots.size(), -1);
    for (std::size_t i = 1; i < last; ++i) {
        const double pivot = 2 * (width(i - 1) + width(i)) - width(i - 1) * couplings[i - 1];
        couplings[i] = width(i) / pivot;
        curvatures[i] = (6 * (slope(i) - slope(i - 1)) - width(i - 1) * curvatures[i - 1]) / pivot;
    }
    curvatures[last] = curvatures[last - 1] / (1 + couplings[last - 1]);
    for (std::size_t i = last; i-- > 0;) curvatures[i] -= couplings[i] * curvatures[i + 1];
    return curvatures;
}

/// The cubic spline that is 1 at `unit_knot` and 0 at the other knots. Beyond the ends it continues as a parabola.
Real unit_spline(const std::vector<double>& knots, std::size_t unit_knot, Real at) {
    const std::vector<double> curvatures = spline_curvatures(knots, unit_knot);
    Real result = 0;
    for (std::size_t i = 0; i + 1 < knots.size(); ++i) {
        const double width = knots[i + 1] - knots[i];
        const Real after = (at - knots[i]) / width;
        const Real before = 1 - after;
        const Real bend = (1 + before) * curvatures[i] + (1 + after) * curvatures[i + 1];
        const Real piece = (i == unit_knot ? before : 0) + (i + 1 == unit_knot ? after : 0) -
                           before * after * bend * (width * width / 6);
        result = i == 0 ? piece : select(at < knots[i], result, piece);
    }
    return result;
}

/// The density is an event's normalised weight W under one hypothesis. If a parameter m was scanned over the knots m_i,
/// then ln W(m) = sum_i S_i(m) ln W(m_i), where S_i is the cubic spline that is 1 at m_i and 0 at the other knots. The
/// factors S_i(m) are the same for all events. A grid has one such sum, inside the other, for each of its parameters.
class WeightDensity : public Density {
  public:
    WeightDensity(const Entry& table, DensityReader& reader) : Density(table, {"hypothesis", "scan", "at"}) {
        if (reader.table() == nullptr) table.fail("fitted to the output of weigh; it has no toys");
        grid_ = find_weight_grid(*reader.table(), table.required("hypothesis").text(), table.find("scan"));
        for (const std::string& field : grid_.fields)
            columns_.push_back(grid_.axes.empty() ? reader.field_column(field) : reader.logarithm_column(field));
        if (const Entry* scan = table.find("scan")) {
            const Entry& at = table.find("at") != nullptr ? *table.find("at") : *scan;
            for (const UserFormula& formula : at.formulas()) at_.push_back(reader.expression(formula));
            if (at_.size() != grid_.axes.size()) at.fail("one formula for each parameter of `scan`");
        }
        reader.weight_columns.push_back(columns_);
        reader.weight_grids.push_back(grid_);
        reader.hypotheses.insert(grid_.hypothesis);
    }

    Scaled at(Scope& scope) const override {
        if (at_.empty()) return {scope.columns[columns_[0]]};
        Mask are_positive(true);
        Reals logarithms;
        for (const std::size_t column : columns_)
            are_positive = are_positive && scope.columns[column] > lowest_logarithm;
        // An infinite logarithm would spoil the derivatives even where the result is discarded.
        for (const std::size_t column : columns_) logarithms.push_back(select(are_positive, scope.columns[column], 0));
        return {select(are_positive, exp(interpolated(logarithms, scope)), 0)};
    }

    Real log_value(Scope& scope) const override {
        if (at_.empty()) return log(scope.columns[columns_[0]]);
        Reals logarithms;
        for (const std::size_t column : columns_) logarithms.push_back(scope.columns[column]);
        return interpolated(logarithms, scope);
    }

    void review(std::span<Scope> examples, double /*events*/, std::vector<std::string>& warnings) const override {
        for (auto at = at_.begin(); const auto& [parameter, knots] : grid_.axes) {
            const double value = (*at++)(examples[0]).constant();
            if (value >= knots.front() && value <= knots.back()) continue;
            warnings.push_back(
                fmt::format("{}: {} = {:.6g} is outside the scan, from {} to {}. Weigh with a wider one.", card_place(),
                            parameter, value, knots.front(), knots.back()));
        }
    }

  private:
    /// No positive double has a logarithm as low as this.
    static constexpr double lowest_logarithm = -1000;

    Real interpolated(Reals values, Scope& scope) const {
        for (std::size_t axis = at_.size(); axis-- > 0;) values = along(axis, values, scope);
        return values[0];
    }

    /// Interpolates along the axis that runs fastest in `values`. The result has one axis less.
    Reals along(std::size_t axis, const Reals& values, Scope& scope) const {
        const std::vector<double>& knots = grid_.axes[axis].knots;
        Reals sums(values.size() / knots.size());
        for (std::size_t i = 0; i < knots.size(); ++i) {
            const Real share =
                scope.shared({&at_[axis], "spline", i}, [&] { return unit_spline(knots, i, at_[axis](scope)); });
            for (std::size_t row = 0; row < sums.size(); ++row) sums[row] += share * values[row * knots.size() + i];
        }
        return sums;
    }

    WeightGrid grid_;
    /// For each point of the grid, the column of ln W. Without a scan, the only column holds W itself.
    std::vector<std::size_t> columns_;
    /// For each axis, the formula for its parameter.
    std::vector<ScopedFormula> at_;
};

}  // namespace

ShapeTable weight_shapes() {
    return {{"weights", make_density<WeightDensity>}};
}

}  // namespace hemera
