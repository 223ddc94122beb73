#include <cmath>

#include "density/density_reader.hpp"
#include "density/quadrature.hpp"
#include "support/interrupt.hpp"

namespace hemera {

namespace {

/// Any formula, over its integral by a fixed rule, so that the likelihood is smooth in the parameters.
class FormulaDensity : public Density {
  public:
    FormulaDensity(const Entry& table, DensityReader& reader)
        : place_(table.place()), formula_(reader.expression(table.required("formula").formula())) {
        for (const std::size_t column : reader.observables_of(table)) {
            observables.insert(column);
            axes_.push_back({column, *reader.columns[column].range});
        }
        if (axes_.size() > 3) table.required("of").fail("at most three observables");
        const bool is_for_each_event = !std::ranges::includes(observables, formula_.columns());
        const double most = std::pow(is_for_each_event ? 1024 : 262144, 1 / static_cast<double>(axes_.size()));
        std::size_t points =
            is_for_each_event ? std::array{64, 16, 8}[axes_.size() - 1] : std::array{2048, 96, 24}[axes_.size() - 1];
        if (const Entry* given = table.find("points")) points = given->whole(order, std::round(most));
        panels_ = (points + order - 1) / order;
    }

    Real value(Scope& scope) const override {
        const Real height = scope.shared({this, 0}, [&] { return 1 / integral(scope, panels_); });
        return height * formula_(scope);
    }

    void review(Scope& scope, double events, std::vector<std::string>& doubts) const override {
        const double error =
            std::abs(integral(scope, 2 * panels_ + 1).constant() / integral(scope, panels_).constant() - 1);
        if (error * std::sqrt(events) < 0.01) return;
        doubts.push_back(fmt::format("{}: this formula's integral is only good to {:.1g}. Raise its `points` above {}.",
                                     place_, error, panels_ * order));
    }

  private:
    static constexpr std::size_t order = 8;

    struct Axis {
        std::size_t column;
        std::array<double, 2> range;
    };

    Real integral(const Scope& scope, std::size_t panels) const {
        Scope inner{scope.parameters, scope.columns};
        return integral_from(0, inner, gauss_legendre(order, panels));
    }

    Real integral_from(std::size_t axis, Scope& scope, const std::vector<QuadratureNode>& nodes) const {
        if (axis == axes_.size()) return formula_(scope);
        throw_if_interrupted();
        const auto [low, high] = axes_[axis].range;
        Real sum = 0;
        for (const auto& [place, weight] : nodes) {
            scope.columns[axes_[axis].column] = low + place * (high - low);
            sum += weight * (high - low) * integral_from(axis + 1, scope, nodes);
        }
        return sum;
    }

    std::string place_;
    ScopedFormula formula_;
    std::vector<Axis> axes_;
    std::size_t panels_;
};

}  // namespace

std::unique_ptr<const Density> read_formula_density(const Entry& table, DensityReader& reader) {
    allow_only(table, {"of", "formula", "points"});
    return std::make_unique<FormulaDensity>(table, reader);
}

}  // namespace hemera
