#include "physics/tracker_design/derived_cuts.hpp"

#include <algorithm>
#include <map>
#include <numbers>

#include "core/support/error.hpp"
#include "physics/tracker/layer_paths.hpp"
#include "physics/tracker_design/probes.hpp"

namespace hemera::tracker {
namespace {

/// Windows are widened by this many standard deviations. Scattering has tails, and a track must pass many windows.
constexpr double tolerance = 4;
/// The windows in azimuth and the cut on pT need fewer, since only a track of the least pT comes near their edges.
constexpr double threshold_tolerance = 2.5;
/// A layer pair is left out if fewer than this share of the helices need it.
constexpr double least_pair_share = 1e-3;
/// A doublet may pass over this many layers that the helix crosses.
constexpr std::size_t most_skipped_layers = 1;

/// Rounds up to three digits.
double rounded_up(double value) {
    if (value == 0 || !std::isfinite(value)) return value;
    const double scale = std::pow(10.0, 2 - std::floor(std::log10(std::abs(value))));
    return std::ceil(value * scale - 1e-6) / scale;
}

double rounded_down(double value) {
    return -rounded_up(-value);
}

void raise_to(double& bound, double value) {
    bound = std::max(bound, value);
}

double azimuth_between(const Vector3& a, const Vector3& b) {
    return std::abs(std::atan2(a[0] * b[1] - a[1] * b[0], a[0] * b[0] + a[1] * b[1]));
}

/// The windows that a pair of layers needs, and the number of helices that use it.
struct PairUse {
    LayerPair pair{.min_inner_z = INFINITY, .max_inner_z = -INFINITY, .max_dr = 0, .may_start_a_track = false};
    std::size_t probes = 0;
    DoubletCuts cuts{.max_z0 = 0, .min_radius = INFINITY};
};

using PairUses = std::map<std::pair<std::size_t, std::size_t>, PairUse>;

void admit_doublet(PairUse& use, const Tracker& tracker, const Probe& probe, std::size_t first, std::size_t second) {
    const Vector3& inner = probe.hits[first].position;
    const Vector3& outer = probe.hits[second].position;
    const double r1 = radius_of(inner);
    const double r2 = radius_of(outer);
    const Stray stray = stray_at_beam(tracker, probe, first, second);
    // A helix that misses the beam by d0 turns in azimuth by d0 (1 / r1 - 1 / r2).
    const double dphi = azimuth_between(inner, outer) + threshold_tolerance * stray.transverse * (1 / r1 - 1 / r2);
    const double chord = std::sqrt(r1 * r1 + r2 * r2 - 2 * r1 * r2 * std::cos(dphi));
    const double z0 = (inner[2] * r2 - outer[2] * r1) / (r2 - r1);
    // The helices are a finite sample, so they fall short of the ends of each range.
    const double z_margin = 0.1 * std::hypot(r2 - r1, outer[2] - inner[2]);
    ++use.probes;
    raise_to(use.pair.max_dphi, std::min(dphi, 1.5));
    raise_to(use.pair.max_dr, 1.1 * (r2 - r1));
    raise_to(use.pair.max_inner_z, inner[2] + z_margin);
    use.pair.min_inner_z = std::min(use.pair.min_inner_z, inner[2] - z_margin);
    use.pair.may_start_a_track |= first <= most_skipped_layers;
    raise_to(use.cuts.max_z0, std::hypot(z0, tolerance * stray.longitudinal * probe.helix.stretch()));
    use.cuts.min_radius = std::min(use.cuts.min_radius, chord / (2 * std::sin(std::min(dphi, 1.5))));
}

PairUses pair_uses(const Tracker& tracker, const std::vector<Probe>& probes) {
    PairUses uses;
    for (const Probe& probe : probes) {
        for (std::size_t second = 1; second < probe.hits.size(); ++second) {
            for (std::size_t first = second - std::min(second, most_skipped_layers + 1); first < second; ++first) {
                admit_doublet(uses[{probe.hits[first].layer, probe.hits[second].layer}], tracker, probe, first, second);
            }
        }
    }
    return uses;
}

/// The most used pairs come first, so that a rare one gives way if it would close a cycle.
void derive_pairs(Tracker& tracker, const std::vector<Probe>& probes) {
    std::vector<PairUse> uses;
    for (auto [layers, use] : pair_uses(tracker, probes)) {
        std::tie(use.pair.inner, use.pair.outer) = layers;
        if (static_cast<double>(use.probes) >= least_pair_share * static_cast<double>(probes.size()))
            uses.push_back(use);
    }
    std::ranges::stable_sort(uses, std::greater{}, &PairUse::probes);
    tracker.pairs.clear();
    tracker.doublets = {.max_z0 = 0, .min_radius = INFINITY};
    for (auto& [pair, count, cuts] : uses) {
        for (double* bound : {&pair.max_dphi, &pair.max_dr, &pair.max_inner_z}) *bound = rounded_up(*bound);
        pair.min_inner_z = rounded_down(pair.min_inner_z);
        tracker.pairs.push_back(pair);
        if (longest_path(tracker) > std::min(tracker.layers.size(), Tracker::most_hits_on_track)) {
            tracker.pairs.pop_back();
            continue;
        }
        raise_to(tracker.doublets.max_z0, rounded_up(cuts.max_z0));
        tracker.doublets.min_radius = std::min(tracker.doublets.min_radius, rounded_down(cuts.min_radius));
    }
    std::ranges::sort(tracker.pairs, {}, [](const LayerPair& pair) { return std::pair(pair.inner, pair.outer); });
}

void admit_link(Tracker& tracker, const Probe& probe, std::size_t first, std::size_t middle, std::size_t last) {
    const ProbeHit& a = probe.hits[first];
    const ProbeHit& b = probe.hits[middle];
    const ProbeHit& c = probe.hits[last];
    const Stray stray = stray_of_middle(probe, first, middle, last);
    const double dr = radius_of(c.position) - radius_of(a.position);
    const double dz = c.position[2] - a.position[2];
    const double twice_area =
        (radius_of(b.position) - radius_of(a.position)) * dz - (b.position[2] - a.position[2]) * dr;
    const double distance = std::abs(twice_area) / std::hypot(dr, dz) + tolerance * stray.longitudinal;
    raise_to(tracker.layers[b.layer].max_angle, tracker.links.pt * distance / dr);
    // Moving the middle hit adds a parabola that vanishes at the other two.
    const double bend = tolerance * stray.transverse / ((b.s - a.s) * (c.s - b.s));
    const double scattered = tolerance * stray_at_beam(tracker, probe, first, last).transverse;
    raise_to(tracker.links.max_curvature, std::abs(probe.helix.curvature) + 2 * bend);
    raise_to(tracker.layers[a.layer].max_d0, std::abs(probe.helix.d0) + std::hypot(bend * a.s * c.s, scattered));
}

void derive_links(Tracker& tracker, const TrackSearch& search, const std::vector<Probe>& probes) {
    tracker.links = {.pt = search.min_pt, .max_chi2 = tolerance * tolerance, .d0 = search.max_d0 / 2};
    for (Layer& layer : tracker.layers) layer.max_angle = layer.max_d0 = 0;
    for (const Probe& probe : probes) {
        for (std::size_t middle = 1; middle + 1 < probe.hits.size(); ++middle) {
            admit_link(tracker, probe, middle - 1, middle, middle + 1);
        }
    }
    tracker.links.max_curvature = rounded_up(tracker.links.max_curvature);
    // Two pairs may join in a layer in which no helix has such a link. It gets the loosest cut of any layer.
    for (const auto cut : {&Layer::max_angle, &Layer::max_d0}) {
        const double loosest = std::ranges::max(tracker.layers, {}, cut).*cut;
        for (Layer& layer : tracker.layers) layer.*cut = rounded_up(layer.*cut > 0 ? layer.*cut : loosest);
    }
}

/// Gives the value that this share of the helices stay below.
template <class Value>
double quantile_over(const std::vector<Probe>& probes, double share, Value value) {
    std::vector<double> values(probes.size());
    std::ranges::transform(probes, values.begin(), value);
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

/// Gives the error of the curvature that a helix's first, middle and last hit measure.
double curvature_error(const Probe& probe) {
    const std::vector<ProbeHit>& hits = probe.hits;
    const std::size_t middle = hits.size() / 2;
    return 2 * stray_of_middle(probe, 0, middle, hits.size() - 1).transverse /
           ((hits[middle].s - hits.front().s) * (hits.back().s - hits[middle].s));
}

void derive_selection(Tracker& tracker, const TrackSearch& search, const std::vector<Probe>& probes) {
    const double d0_error =
        quantile_over(probes, 0.9, [&](const Probe& probe) { return stray_at_beam(tracker, probe, 0, 1).transverse; });
    const double inverse_pt_error = quantile_over(probes, 0.75, curvature_error) / std::abs(tracker.gev_per_radius);
    const TrackCuts::Region region{
        .max_d0 = rounded_up(search.max_d0 + tolerance * d0_error),
        .min_pt = rounded_down(1 / (1 / search.min_pt + threshold_tolerance * inverse_pt_error)),
        .max_z0 = tracker.doublets.max_z0};
    tracker.tracks = {.min_hits = search.min_hits,
                      .duplicates = TrackCuts::Duplicates::by_fit,
                      .max_chi2_ndf = {5},
                      .three_hits = region,
                      .more_hits = region};
}

/// The best measured quarter of the tracks may seed vertices.
void derive_vertices(Tracker& tracker, const TrackSearch& search, const std::vector<Probe>& probes) {
    const double z0_error = quantile_over(probes, 0.25, [&](const Probe& probe) {
        return stray_at_beam(tracker, probe, 0, 1).longitudinal * probe.helix.stretch();
    });
    tracker.vertices = {.min_hits = std::min<std::size_t>(search.min_hits, 4),
                        .min_pt = tracker.tracks.more_hits.min_pt,
                        .max_dz = rounded_up(7 * z0_error),
                        .max_seed_error = rounded_up(z0_error)};
}

}  // namespace

void derive_cuts(Tracker& tracker, const TrackSearch& search) {
    const std::vector<Probe> probes = send_probes(tracker, search);
    if (probes.empty()) {
        throw InputError(
            "no particle from the beam spot with a pT of {} GeV or more crosses {} layers. Check the layers, the field "
            "and the unit of length, or ask for fewer hits.",
            search.min_pt, search.min_hits);
    }
    derive_pairs(tracker, probes);
    derive_links(tracker, search, probes);
    derive_selection(tracker, search, probes);
    derive_vertices(tracker, search, probes);
}

}  // namespace hemera::tracker
