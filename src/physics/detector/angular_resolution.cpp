#include "physics/detector/angular_resolution.hpp"

#include <numbers>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr double widest_angle = 1;

UserFormula angle_formula(const Entry& table, const char* key) {
    if (!table.is_table()) table.fail("a table of two widths, as in { eta = 0.03, phi = 0.04 }");
    table.allow_only({"eta", "phi"});
    return table.required(key).formula();
}

Real angle_width(const jit::ParsedFormula& formula, const TruthValues& particle) {
    const Real width = of_truth(formula, particle);
    if (width.is_constant() && !(width.constant() > 0)) {
        throw InputError("{}: the angular resolution '{}' is {} for some particle. Make it positive everywhere.",
                         formula.source().place, excerpt(formula.source().text), width.constant());
    }
    return min(width, widest_angle);
}

}  // namespace

Direction turned(const Direction& direction, const Angles& shift) {
    const Real sine = direction.sine();
    const Real exp_eta = exp(direction.eta() + shift.eta);
    const Real new_sine = 2 / (exp_eta + 1 / exp_eta);
    const Real along = cos(shift.phi) * new_sine / sine;
    const Real across = sin(shift.phi) * new_sine / sine;
    const Mask has_azimuth = sine > 0;
    return {select(has_azimuth, direction.x * along - direction.y * across, direction.x),
            select(has_azimuth, direction.y * along + direction.x * across, direction.y),
            select(has_azimuth, (exp_eta - 1 / exp_eta) * new_sine / 2, direction.z)};
}

AngularResolution::AngularResolution(const Entry& table, const FormulaScope& scope)
    : eta_(angle_formula(table, "eta")), phi_(angle_formula(table, "phi")) {
    const auto [eta, phi] = widths(TruthValues::trial(scope));
    if (max(eta, phi).constant() >= widest_angle)
        table.fail("below 1 for a central particle of 100 GeV. The azimuth is in radians");
}

Angles AngularResolution::widths(const TruthValues& particle) const {
    return {angle_width(eta_, particle), angle_width(phi_, particle)};
}

Real AngularResolution::density(const Angles& error, const TruthValues& particle) const {
    const auto [eta, phi] = widths(particle);
    return exp(-0.5 * (square(error.eta / eta) + square(error.phi / phi))) / (2 * std::numbers::pi * eta * phi);
}

Momentum AngularResolution::smear(const Momentum& object, bool keeps_pt, const TruthValues& particle,
                                  const RandomSource& random) const {
    const Real uniform = random();
    const auto [first, second] = normal_numbers(uniform, random());
    const auto [eta, phi] = widths(particle);
    const Direction direction = turned(Direction::of(object), {eta * first, phi * second});
    const Real size_squared = object.spatial_dot(object);
    if (!keeps_pt) return direction.momentum(object.e, sqrt(size_squared));
    const Real size = sqrt(object.pt_squared()) / direction.sine();
    return direction.momentum(sqrt(square(object.e) - size_squared + square(size)), size);
}

}  // namespace hemera
