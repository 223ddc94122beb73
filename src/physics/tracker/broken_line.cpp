#include "physics/tracker/broken_line.hpp"

#include "jit/ir/exact_functions.hpp"
#include "physics/tracker/kinked_line.hpp"

namespace hemera::tracker {

namespace {

Position left_of(const Position& direction) {
    return {-direction.y, direction.x, 0};
}

/// The point of a circle that is nearest to some other point.
struct Approach {
    /// The arc length from the circle's start, and how far the other point lies to the left.
    Real arc;
    Real offset;
    /// The angle through which the direction has turned on the way, and that direction.
    Real cos_turn;
    Real sin_turn;
    Position direction;
};

/// A circle across the field. Its curvature is positive if it turns left, and is never quite zero.
struct Circle {
    Position start;
    Position direction;
    Real curvature;

    Approach approach(const Position& point) const {
        const Real along = transverse_dot(point - start, direction);
        const Real left = transverse_cross(direction, point - start);
        const Real cos_part = 1 - curvature * left;
        const Real sin_part = curvature * along;
        const Real scale = sqrt(square(cos_part) + square(sin_part));
        const Real cos_turn = cos_part * (1 / scale);
        const Real sin_turn = sin_part * (1 / scale);
        return {.arc = jit::exact_atan2(sin_part, cos_part) * (1 / curvature),
                .offset = (2 * left - curvature * (square(along) + square(left))) / (1 + scale),
                .cos_turn = cos_turn,
                .sin_turn = sin_turn,
                .direction = cos_turn * direction + sin_turn * left_of(direction)};
    }
};

/// Keeps the radius below 10^9 times the length, which no detector can tell from a straight line.
Real bent(Real curvature, Real length) {
    constexpr double least_turn = 1e-9;
    return select(abs(curvature * length) < least_turn, least_turn / length, curvature);
}

/// The tangent at the first point makes the same angle with the long chord as the two short ones do with each other.
Circle circle_through(const Position& first, const Position& middle, const Position& last) {
    const Position in = middle - first;
    const Position out = last - middle;
    const Real length = sqrt(transverse_dot(last - first, last - first));
    const Position chord = (1 / length) * Position{last.x - first.x, last.y - first.y, 0};
    const Real scale = 1 / sqrt(transverse_dot(in, in) * transverse_dot(out, out));
    const Real sine = transverse_cross(in, out) * scale;
    return {.start = first,
            .direction = transverse_dot(in, out) * scale * chord - sine * left_of(chord),
            .curvature = bent(2 * sine * (1 / length), length)};
}

/// The variance of a hit's position along a direction.
Real variance_along(const FittedHit& hit, const Position& direction) {
    return hit.variance_u * square(dot(hit.u, direction)) + hit.variance_v * square(dot(hit.v, direction));
}

/// Fits the hits' offsets from the helix through the first, the middle and the last of them.
class BrokenLineFit {
  public:
    BrokenLineFit(const Tracker& tracker, const std::vector<FittedHit>& hits)
        : tracker_(tracker),
          hits_(hits),
          circle_(circle_through(hits.front().position, hits[hits.size() / 2].position, hits.back().position)) {
        for (const FittedHit& hit : hits) approaches_.push_back(circle_.approach(hit.position));
        const Real slope = height_of(hits.back()) / approaches_.back().arc;
        secant2_ = 1 + square(slope);
        cos_dip_ = 1 / sqrt(secant2_);
        sin_dip_ = slope * cos_dip_;
        const Real pt = min(std::abs(tracker.gev_per_radius) / abs(circle_.curvature), tracker.material.pt_cap);
        inverse_p2_ = square(cos_dip_ / pt);
    }

    TrackFit fit() const {
        std::vector<LinePoint> across;
        std::vector<LinePoint> along;
        for (std::size_t i = 0; i < hits_.size(); ++i) {
            const Approach& approach = approaches_[i];
            const Position upwards = Position{0, 0, cos_dip_} - sin_dip_ * approach.direction;
            const Real kink = kink_variance(i);
            across.push_back({.place = approach.arc,
                              .offset = approach.offset,
                              .variance = variance_along(hits_[i], left_of(approach.direction)),
                              .kink_variance = kink * secant2_});
            along.push_back({.place = path_to(i),
                             .offset = height_of(hits_[i]) * cos_dip_ - approach.arc * sin_dip_,
                             .variance = variance_along(hits_[i], upwards),
                             .kink_variance = kink});
        }
        const LineStart transverse = fit_kinked_line(across, /*is_curved=*/true);
        const LineStart longitudinal = fit_kinked_line(along, /*is_curved=*/false);
        const Circle circle = corrected(transverse);
        const Approach beam = circle.approach({0, 0, 0});
        return {.transverse = {.phi = jit::exact_atan2(beam.direction.y, beam.direction.x),
                               .d0 = beam.offset,
                               .q_over_pt = circle.curvature * (-1 / tracker_.gev_per_radius)},
                .covariance = covariance_at(beam, circle.curvature, transverse),
                .longitudinal = line_at(circle_.approach({0, 0, 0}), longitudinal),
                .chi2 = transverse.chi2 + longitudinal.chi2,
                .ndf = static_cast<double>(2 * hits_.size() - 5)};
    }

  private:
    Real height_of(const FittedHit& hit) const { return hit.position.z - hits_[0].position.z; }
    Real path_to(std::size_t i) const { return approaches_[i].arc * cos_dip_ + height_of(hits_[i]) * sin_dip_; }

    /// Highland's variance of the scattering angle in one plane, for a particle as fast as light.
    Real scattering(Real radiation_lengths) const {
        if (radiation_lengths.is(0)) return 0;
        const Real logarithm = jit::exact_log(clamp(radiation_lengths, 1e-9, 1e9));
        return highland_gev * highland_gev * inverse_p2_ * radiation_lengths *
               square(1 + highland_log_factor * logarithm);
    }

    /// A hit scatters by its own layer, and by the spread material of the segments that end on it.
    Real kink_variance(std::size_t i) const {
        const Material& material = tracker_.material;
        const auto of_segment = [&](std::size_t first) {
            const Real length = abs(path_to(first + 1) - path_to(first));
            return material.scattering_factor * scattering(length * material.radiation_lengths_per_length);
        };
        const FittedHit& hit = hits_[i];
        const Position direction = cos_dip_ * approaches_[i].direction + Position{0, 0, sin_dip_};
        const Real cos2_incidence = 1 - square(dot(direction, hit.u)) - square(dot(direction, hit.v));
        const Real variance = scattering(hit.radiation_lengths / sqrt(max(cos2_incidence, 1e-4))) +
                              (i > 0 ? of_segment(i - 1) : 0) + (i + 1 < hits_.size() ? of_segment(i) : 0);
        // Even without any material, the fit needs finite weights.
        return max(variance, 1e-14);
    }

    Real beam_pipe_variance() const { return scattering(tracker_.material.beam_pipe_radiation_lengths / cos_dip_); }

    Circle corrected(const LineStart& line) const {
        const Position left = left_of(circle_.direction);
        return {.start = circle_.start + line.offset * left,
                .direction = 1 / sqrt(1 + square(line.slope)) * (circle_.direction + line.slope * left),
                .curvature = bent(circle_.curvature + line.curvature, approaches_.back().arc)};
    }

    TransverseCovariance covariance_at(const Approach& beam, Real curvature, const LineStart& line) const {
        const Real lever = beam.sin_turn * (1 / curvature);
        const LineStart::Gradient phi{-curvature * beam.sin_turn, beam.cos_turn, lever};
        const LineStart::Gradient d0{-beam.cos_turn, -lever, -square(lever) / (1 + beam.cos_turn)};
        const LineStart::Gradient q_over_pt{0, 0, -1 / tracker_.gev_per_radius};
        const Real pipe = beam_pipe_variance() * secant2_;
        const double radius = tracker_.material.beam_pipe_radius;
        return {.variance = {.phi = line.covariance_of(phi, phi) + pipe,
                             .d0 = line.covariance_of(d0, d0) + radius * radius * pipe,
                             .q_over_pt = line.covariance_of(q_over_pt, q_over_pt)},
                .phi_d0 = line.covariance_of(phi, d0) + radius * pipe,
                .phi_q_over_pt = line.covariance_of(phi, q_over_pt),
                .d0_q_over_pt = line.covariance_of(d0, q_over_pt)};
    }

    /// Turns the line back from the frame of the helix to that of arc length and z. Arc lengths are those of the
    /// first helix, so that the two fits stay independent.
    LongitudinalFit line_at(const Approach& beam, const LineStart& line) const {
        const Real stretch = 1 / (cos_dip_ - line.slope * sin_dip_);
        const Real cot_theta = (sin_dip_ + line.slope * cos_dip_) * stretch;
        const Real lever = beam.arc + line.offset * sin_dip_;
        const LineStart::Gradient of_cot{0, square(stretch), 0};
        const LineStart::Gradient of_z0{stretch, square(stretch) * lever, 0};
        const Real pipe = beam_pipe_variance() * square(secant2_);
        const double radius = tracker_.material.beam_pipe_radius;
        return {.cot_theta = cot_theta,
                .z0 = hits_[0].position.z + line.offset * cos_dip_ + cot_theta * lever,
                .var_cot_theta = line.covariance_of(of_cot, of_cot) + pipe,
                .var_z0 = line.covariance_of(of_z0, of_z0) + radius * radius * pipe,
                .cov_cot_theta_z0 = line.covariance_of(of_cot, of_z0) - radius * pipe};
    }

    const Tracker& tracker_;
    const std::vector<FittedHit>& hits_;
    Circle circle_;
    std::vector<Approach> approaches_;
    /// The dip is the angle between the helix and the transverse plane.
    Real secant2_;
    Real cos_dip_;
    Real sin_dip_;
    Real inverse_p2_;
};

}  // namespace

TrackFit fit_broken_line(const Tracker& tracker, const std::vector<FittedHit>& hits) {
    return BrokenLineFit(tracker, hits).fit();
}

}  // namespace hemera::tracker
