#include "physics/tracker/kinks.hpp"

namespace hemera::tracker {

namespace {

/// All that lies up to the first hit scatters as much as this many layers at that hit would.
constexpr double layers_up_to_first_hit = 3;
/// The measured 1 / pT^2 is raised by this share of its value at LinkCuts::pt, in case it came out too small.
constexpr double curvature_allowance = 0.1;

Real transverse_length(const Position& a) {
    return sqrt(transverse_dot(a, a));
}

Real greater_variance(const Hit& hit) {
    return max(hit.u.variance, hit.v.variance);
}

/// The radiation lengths that a track with this slope dz/ds meets in a hit's layer.
Real material_at(const Tracker& tracker, const Hit& hit, Real slope, Real secant) {
    const auto of_kind = [&](bool is_barrel) {
        return Constants(tracker.modules, [&](const Module& module) {
            const Layer& layer = tracker.layers[module.layer];
            return layer.is_barrel == is_barrel ? layer.radiation_lengths : 0;
        })[hit.module];
    };
    return secant * (of_kind(true) + of_kind(false) / max(abs(slope), 0.1));
}

}  // namespace

// Across the field, the kink is the difference between two curvatures times half the path: that of the three hits, and
// that of the beam and the outer two. Scattering by an angle at the middle hit adds the angle times r2 / r3 to it.
// Missing the beam by d adds d times the path over r1 r3.
Real kink_chi2(const Tracker& tracker, const Hit& first, const Hit& middle, const Hit& last) {
    const Position in = middle.position - first.position;
    const Position out = last.position - middle.position;
    const Real chord_in = transverse_length(in);
    const Real chord_out = transverse_length(out);
    const Real path = chord_in + chord_out;
    const Real inverse_span = 1 / transverse_length(last.position - first.position);
    const Real first_r2 = transverse_dot(first.position, first.position);
    const Real last_r2 = transverse_dot(last.position, last.position);
    const Real inverse_radii = 1 / sqrt(first_r2 * last_r2);
    const Real curvature = 2 * transverse_cross(first.position, last.position) * inverse_radii * inverse_span;

    const auto inverse_arc = [&](Real chord) { return 1 / (chord * (1 + square(curvature * chord) * (1.0 / 24))); };
    const Real over_in = inverse_arc(chord_in);
    const Real over_out = inverse_arc(chord_out);
    const Real slope = (in.z + out.z) / path;
    const Real secant2 = 1 + square(slope);
    const Real across = (transverse_cross(in, out) / (chord_in * chord_out) * inverse_span - curvature / 2) * path;
    const Real along = out.z * over_out - in.z * over_in;

    const Real inverse_pt2 =
        square(curvature * (1 / tracker.gev_per_radius)) + curvature_allowance / (tracker.links.pt * tracker.links.pt);
    const Real secant = sqrt(secant2);
    const Material& material = tracker.material;
    const auto scattering = [&](const Hit& hit, double pipe) {
        const Real others = secant * (pipe + material.radiation_lengths_per_length / 2 * path);
        return highland_gev * highland_gev * inverse_pt2 * (material_at(tracker, hit, slope, secant) + others);
    };
    const Real at_middle = scattering(middle, 0);
    const Real miss2 = tracker.links.d0 * tracker.links.d0 +
                       layers_up_to_first_hit * first_r2 *
                           scattering(first, material.beam_pipe_radiation_lengths / layers_up_to_first_hit);
    const Real measured = greater_variance(first) * square(over_in) + greater_variance(last) * square(over_out) +
                          greater_variance(middle) * square(over_in + over_out);
    const Real variance_across = measured + at_middle * transverse_dot(middle.position, middle.position) / last_r2 +
                                 miss2 * square(path * inverse_radii);
    return square(across) / variance_across + square(along) / (secant2 * (measured + at_middle));
}

}  // namespace hemera::tracker
