#include "physics/tracker_design/probes.hpp"

#include <algorithm>
#include <numbers>

namespace hemera::tracker {
namespace {

constexpr std::size_t probe_count = 8000;

double squared(double x) {
    return x * x;
}

/// Gives one coordinate of a Kronecker sequence, which fills a cube more evenly than random points do.
double evenly_spread(std::size_t index, double prime) {
    return std::fmod(static_cast<double>(index + 1) * std::sqrt(prime), 1.0);
}

double greatest_eta(const Tracker& tracker, const Navigator& navigator, double max_z0) {
    double cot_theta = 0;
    for (std::size_t layer = 0; layer < tracker.layers.size(); ++layer) {
        const Envelope& envelope = navigator.envelope(layer);
        if (envelope.min_z > envelope.max_z) continue;
        const double z = std::max(-envelope.min_z, envelope.max_z) + max_z0;
        cot_theta = std::max(cot_theta, z / std::max(envelope.min_r, 1e-3 * z));
    }
    return std::asinh(cot_theta);
}

double position_error(const AxisResponse& response, const PixelAxis& axis) {
    return response.error > 0 ? response.error : axis.pitch / std::sqrt(12.0);
}

ProbeHit probe_hit(const Tracker& tracker, const HostHelix& helix, const Crossing& crossing) {
    const Module& module = tracker.modules[crossing.module];
    const Sensor& sensor = tracker.sensors[module.sensor];
    const auto error_along = [&](const Vector3& direction) {
        return std::hypot(position_error(module.along_u, sensor.u) * scalar_product(module.u, direction),
                          position_error(module.along_v, sensor.v) * scalar_product(module.v, direction));
    };
    const Vector3 tangent = helix.tangent(crossing.s);
    const double sin_theta = 1 / helix.stretch();
    const double cos_theta = helix.cot_theta * sin_theta;
    return {.layer = module.layer,
            .s = crossing.s,
            .position = crossing.position,
            .error_transverse = error_along({-tangent[1], tangent[0], 0}),
            .error_longitudinal = error_along({-cos_theta * tangent[0], -cos_theta * tangent[1], sin_theta})};
}

Probe follow_probe(const Tracker& tracker, const Navigator& navigator, const HostHelix& helix) {
    const Material& material = tracker.material;
    const double momentum = std::abs(tracker.gev_per_radius / helix.curvature) * helix.stretch();
    const auto variance = [&](double thickness) { return squared(highland_angle(thickness, momentum)); };
    Probe probe{.helix = helix,
                .hits = {},
                .pipe_scattering = variance(material.beam_pipe_radiation_lengths * helix.stretch())};
    for (const Crossing& crossing : navigator.crossings(helix)) {
        const std::size_t layer = tracker.modules[crossing.module].layer;
        if (std::ranges::find(probe.hits, layer, &ProbeHit::layer) != probe.hits.end()) continue;
        probe.hits.push_back(probe_hit(tracker, helix, crossing));
        probe.hits.back().scattering = variance(tracker.layers[layer].radiation_lengths * crossing.obliquity);
    }
    if (probe.hits.empty()) return probe;
    const double arc = probe.hits.back().s;
    probe.scattering_per_arc = variance(material.radiation_lengths_per_length * arc * helix.stretch()) / arc;
    return probe;
}

Stray combined(const Probe& probe, double scattering, double transverse, double longitudinal) {
    const double in_space = scattering * squared(probe.helix.stretch());
    return {.transverse = std::sqrt(in_space + transverse), .longitudinal = std::sqrt(in_space + longitudinal)};
}

}  // namespace

std::vector<Probe> send_probes(const Tracker& tracker, const TrackSearch& search) {
    const Navigator navigator(tracker);
    const double max_z0 = beam_lengths_searched * search.beam_length;
    const double max_eta = greatest_eta(tracker, navigator, max_z0);
    std::vector<Probe> probes;
    for (std::size_t i = 0; i < probe_count; ++i) {
        const auto centred = [&](double prime) { return 2 * evenly_spread(i, prime) - 1; };
        const double pt = search.min_pt / std::min(1.0, 4 * evenly_spread(i, 7));
        const HostHelix helix{.phi = std::numbers::pi * centred(2),
                              .d0 = std::copysign(search.max_d0, centred(11)),
                              .curvature = std::copysign(tracker.gev_per_radius / pt, centred(13)),
                              .cot_theta = std::sinh(max_eta * centred(3)),
                              .z0 = max_z0 * centred(5)};
        Probe probe = follow_probe(tracker, navigator, helix);
        if (probe.hits.size() >= search.min_hits) probes.push_back(std::move(probe));
    }
    return probes;
}

// A kink at s moves the middle hit from the line through the others by the kink times a lever, which rises linearly
// from zero at either end to its peak at the middle hit.
Stray stray_of_middle(const Probe& probe, std::size_t first, std::size_t middle, std::size_t last) {
    const ProbeHit& a = probe.hits[first];
    const ProbeHit& b = probe.hits[middle];
    const ProbeHit& c = probe.hits[last];
    const double share = (b.s - a.s) / (c.s - a.s);
    double scattering = probe.scattering_per_arc * (c.s - a.s) * squared(share * (c.s - b.s)) / 3;
    for (std::size_t i = first + 1; i < last; ++i) {
        const ProbeHit& hit = probe.hits[i];
        scattering += hit.scattering * squared(i <= middle ? (1 - share) * (hit.s - a.s) : share * (c.s - hit.s));
    }
    const auto measured = [&](double ProbeHit::* error) {
        return squared(b.*error) + squared((1 - share) * a.*error) + squared(share * c.*error);
    };
    return combined(probe, scattering, measured(&ProbeHit::error_transverse), measured(&ProbeHit::error_longitudinal));
}

Stray stray_at_beam(const Tracker& tracker, const Probe& probe, std::size_t first, std::size_t second) {
    const ProbeHit& a = probe.hits[first];
    const ProbeHit& b = probe.hits[second];
    const double reach = a.s / (b.s - a.s);
    double scattering = probe.pipe_scattering * squared(tracker.material.beam_pipe_radius) +
                        probe.scattering_per_arc * b.s * squared(a.s) / 3;
    for (std::size_t i = 0; i < second; ++i) {
        const ProbeHit& hit = probe.hits[i];
        scattering += hit.scattering * squared(i <= first ? hit.s : reach * (b.s - hit.s));
    }
    const auto measured = [&](double ProbeHit::* error) {
        return squared((1 + reach) * a.*error) + squared(reach * b.*error);
    };
    return combined(probe, scattering, measured(&ProbeHit::error_transverse), measured(&ProbeHit::error_longitudinal));
}

}  // namespace hemera::tracker
