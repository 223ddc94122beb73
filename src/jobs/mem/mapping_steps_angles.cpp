// The step of PartonMapper that gives a seen leg its true direction, if the detector smears its angles.
#include <numbers>

#include "jobs/mem/mapping_steps.hpp"

namespace hemera {

namespace {

/// The energy of a particle of this mass after its |p| is multiplied by `ratio`.
Real stretched_energy(Real energy, Real mass, Real ratio) {
    // An open limit on the energy must stay finite when it is squared.
    constexpr double greatest = 1e100;
    return sqrt(square(mass) + (square(min(energy, greatest)) - square(mass)) * square(ratio));
}

}  // namespace

/// The density's tail is longer than a Gaussian's, since the widths at the true energy, or those of another detector in
/// a scan, may exceed the expected ones.
void PartonMapper::draw_direction(LegIndex leg) {
    LegMeasurement& own = *legs_[leg];
    const Angles& widths = own.deflection->widths;
    const Real base = 1 / sqrt(sqrt(uniform_()));
    const Real azimuth = 2 * std::numbers::pi * uniform_();
    const Real radius = sqrt(8 * (base - 1));
    angle_errors_[leg] = {widths.eta * radius * cos(azimuth), widths.phi * radius * sin(azimuth)};
    const Direction measured = own.direction;
    own.direction = turned(measured, {-angle_errors_[leg].eta, -angle_errors_[leg].phi});
    const Real ratio = measured.sine() / own.direction.sine();
    point_.volume *= 2 * std::numbers::pi * widths.eta * widths.phi * square(square(base)) * base / ratio;
    if (topology_.legs[leg].transfer->is_in_pt()) keep_pt(leg, ratio);
}

void PartonMapper::keep_pt(LegIndex leg, Real ratio) {
    LegMeasurement& own = *legs_[leg];
    const Real before = own.energy;
    own.energy = stretched_energy(before, seen_mass(leg), ratio);
    if (!own.smearing) {
        // The assignment's factor has dE / dpT = |p| / (E sin(theta)) for the measured direction.
        point_.volume *= square(ratio) * before / own.energy;
        return;
    }
    for (Real* limit : {&own.smearing->least_energy, &own.smearing->greatest_energy})
        *limit = stretched_energy(*limit, seen_mass(leg), ratio);
}

void PartonMapper::apply_angular_resolution(LegIndex leg, Real energy, Real size) {
    const ObjectKind& kind = *topology_.legs[leg].object_kind;
    TruthValues particle = kind.truth_of(point_.visible[leg]);
    particle.fields = &measurement(leg).deflection->fields;
    point_.likelihood *= kind.angular_resolution->density(angle_errors_[leg], particle);
    point_.as_directed[leg] = input_.legs[leg]->direction.momentum(energy, size);
}

}  // namespace hemera
