#include "physics/tracker/doublets.hpp"

#include <bit>
#include <numbers>

#include "jit/ir/exact_functions.hpp"

namespace hemera::tracker {

namespace {

constexpr unsigned azimuth_bits = 16;
constexpr double whole_turn = 1 << azimuth_bits;
constexpr double radians_per_unit = 2 * std::numbers::pi / whole_turn;

/// The polynomial is CMS's approximation of the arctangent, which is good to about one unit.
Real azimuth_of(const Position& position) {
    constexpr std::array coefficients{-10422.177734375, 3349.97412109375, -1525.589599609375, 406.64190673828125};
    const Real tangent = (abs(position.x) - abs(position.y)) / max(abs(position.x) + abs(position.y), 1e-300);
    const Real turned = tangent * jit::polynomial(coefficients, square(tangent));
    const Real from_x_axis = whole_turn / 8 + select(turned < 0, -floor(-turned), floor(turned));
    const Real angle = select(position.x < 0, whole_turn / 2 - from_x_axis, from_x_axis);
    return clamp(whole_turn / 2 + select(position.y < 0, -angle, angle), 0, whole_turn - 1);
}

double max_azimuth_difference(const LayerPair& pair) {
    return std::round(pair.max_dphi / radians_per_unit);
}

/// A window that reaches across the seam at pi has a second part on its other side.
struct WindowKind {
    std::size_t pair;
    bool is_beyond_seam;
};

/// The kinds of window of a point in each layer: those of its pairs, and then their parts beyond the seam.
struct WindowKinds {
    explicit WindowKinds(const Tracker& tracker) : first(tracker.layers.size()), pairs(first), widest(first) {
        for (std::size_t layer = 0; layer < tracker.layers.size(); ++layer) {
            first[layer] = static_cast<double>(kinds.size());
            for (const bool is_beyond_seam : {false, true}) {
                for (std::size_t pair = 0; pair < tracker.pairs.size(); ++pair) {
                    if (tracker.pairs[pair].inner != layer) continue;
                    kinds.push_back({pair, is_beyond_seam});
                    widest[layer] = std::max(widest[layer], max_azimuth_difference(tracker.pairs[pair]));
                }
            }
            pairs[layer] = (static_cast<double>(kinds.size()) - first[layer]) / 2;
        }
    }

    std::vector<WindowKind> kinds;
    std::vector<double> first;
    std::vector<double> pairs;
    std::vector<double> widest;
};

/// What the test of a doublet needs of a hit. The members are those of SpacePoint.
struct TestedHit {
    Real r;
    Real z;
    Real azimuth;
    Real size;
};

/// The partners of an inner hit in one layer, and the cuts of that pair of layers.
struct Window {
    /// These points are rounded outwards to whole bins in azimuth.
    Range partners;
    /// In a part beyond the seam, the azimuth is moved by a whole turn.
    TestedHit inner;
    Real max_turn;
    Real max_dr;
    Real max_size_difference;
    Real size_per_slope;
    Real max_size_misfit;
};

class DoubletFinder {
  public:
    DoubletFinder(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits)
        : plan_(plan), tracker_(tracker), kinds_(tracker), sorted_(sorted_by_azimuth(hits)), points_(points_of(hits)) {}

    Doublets find() const {
        const lists::Pairs windows = open_windows();
        const Arrays<Window> places = places_of(windows);
        const Arrays<TestedHit> outer_hits{
            points_.list,
            {points_.field(&SpacePoint::r), points_.part(&SpacePoint::position).field(&Position::z),
             points_.field(&SpacePoint::azimuth), points_.field(&SpacePoint::size)}};
        const lists::Pairs doublets = plan_.expand_in_floats(
            places.part(&Window::partners), places, outer_hits,
            [&](const Window& window, const TestedHit& outer) { return is_doublet(window, outer); });
        const Constants pair_of_kind(kinds_.kinds, &WindowKind::pair);
        return {.points = points_,
                .inner = lists::taken(plan_, windows.source, doublets.source),
                .outer = doublets.partner,
                .layer_pair = [=](Real doublet) { return pair_of_kind[windows.partner[doublets.source[doublet]]]; }};
    }

  private:
    double layers() const { return static_cast<double>(tracker_.layers.size()); }

    lists::Sorted sorted_by_azimuth(const Arrays<Hit>& hits) const {
        const Constants layer_of_module(tracker_.modules, &Module::layer);
        return plan_.sort(plan_.map(hits.list, [&](Real row) {
            const Hit hit = hits[row];
            return (hit.event * layers() + layer_of_module[hit.module]) * whole_turn + azimuth_of(hit.position);
        }));
    }

    Arrays<SpacePoint> points_of(const Arrays<Hit>& hits) const {
        return plan_.map(sorted_.list, [&](Real row) {
            const Hit hit = hits[sorted_.source[row]];
            const Real layer_of_event = floor(sorted_.keys[row] / whole_turn);
            return SpacePoint{.hit = sorted_.source[row],
                              .layer = layer_of_event - layers() * floor((layer_of_event + 0.5) * (1 / layers())),
                              .position = hit.position,
                              .r = sqrt(transverse_dot(hit.position, hit.position)),
                              .azimuth = sorted_.keys[row] - layer_of_event * whole_turn,
                              .size = select(hit.v.size > 0, hit.v.size, NAN)};
        });
    }

    /// An infinite cut becomes finite, so that it can be multiplied by zero.
    template <class Property>
    Real of_pair(Real kind, const Property& property) const {
        constexpr double no_cut = 1e30;
        return Constants(kinds_.kinds, [&](const WindowKind& one) {
            return std::clamp(static_cast<double>(std::invoke(property, tracker_.pairs[one.pair])), -no_cut, no_cut);
        })[kind];
    }
    Mask is_beyond_seam(Real kind) const { return Constants(kinds_.kinds, &WindowKind::is_beyond_seam)[kind] > 0; }

    /// Pairs each point with the kinds of window in which it may have partners.
    lists::Pairs open_windows() const {
        const auto reaches_seam = [](const SpacePoint& point, Real width) {
            return min(point.azimuth, whole_turn - 1 - point.azimuth) < width;
        };
        const Arrays<Range> kinds = plan_.map(points_.list, [&](Real row) {
            const SpacePoint point = points_[row];
            const Real first = Constants(kinds_.first)[point.layer];
            const Real sides = select(reaches_seam(point, Constants(kinds_.widest)[point.layer]), 2, 1);
            return Range{first, first + sides * Constants(kinds_.pairs)[point.layer]};
        });
        return plan_.expand(kinds, [&](Real row, Real kind) {
            const SpacePoint point = points_[row];
            return point.position.z >= of_pair(kind, &LayerPair::min_inner_z) &&
                   point.position.z <= of_pair(kind, &LayerPair::max_inner_z) &&
                   !(point.size < of_pair(kind, &LayerPair::min_inner_size)) &&
                   (!is_beyond_seam(kind) || reaches_seam(point, of_pair(kind, max_azimuth_difference)));
        });
    }

    /// Bins of a sixteenth of the narrowest window, or a little more, add few points to a window.
    double bin_width() const {
        double narrowest = whole_turn / 4;
        for (const LayerPair& pair : tracker_.pairs) narrowest = std::min(narrowest, 2 * max_azimuth_difference(pair));
        return std::bit_floor(static_cast<unsigned>(std::max(narrowest / 16, 16.0)));
    }

    Arrays<Window> places_of(const lists::Pairs& windows) const {
        const double width = bin_width();
        // Each layer has one more entry for its end.
        const double entries = whole_turn / width + 1;
        const lists::ListId bins = plan_.multiply(lists::parts, static_cast<std::size_t>(layers() * entries));
        const Array first_in_bin =
            plan_.search(sorted_.keys,
                         plan_.map(bins, [&](Real bin) { return (bin - floor((bin + 0.5) * (1 / entries))) * width; }));
        std::vector<std::vector<std::uint32_t>> fields(3);
        for (const WindowKind& kind : kinds_.kinds) {
            const LayerPair& pair = tracker_.pairs[kind.pair];
            fields[0].push_back(static_cast<std::uint32_t>(Tracker::most_layers + pair.outer - pair.inner));
            fields[1].push_back(static_cast<std::uint32_t>(max_azimuth_difference(pair)));
            fields[2].push_back(kind.is_beyond_seam ? 1 : 0);
        }
        return plan_.map(windows.list, [&](Real window) {
            const Reals kind = lists::WholeConstants(fields)[windows.partner[window]];
            const Real key = sorted_.keys[windows.source[window]];
            const Real outer_layer = floor(key / whole_turn) + kind[0] - Tracker::most_layers;
            const Real azimuth = lists::bits_of(key, 0, azimuth_bits);
            const Real centre = azimuth + kind[2] * select(azimuth < whole_turn / 2, whole_turn, -whole_turn);
            const auto first_in = [&](Real bin) {
                return first_in_bin[outer_layer * entries + clamp(bin, 0, entries - 1)];
            };
            const SpacePoint inner = points_[windows.source[window]];
            const auto cut = [&](const auto& property) { return of_pair(windows.partner[window], property); };
            // The size that the slope predicts is rounded to a whole number.
            return Window{.partners = {first_in(floor((centre - kind[1]) / width)),
                                       first_in(floor((centre + kind[1]) / width) + 1)},
                          .inner = {inner.r, inner.position.z, centre, inner.size},
                          .max_turn = kind[1],
                          .max_dr = cut(&LayerPair::max_dr),
                          .max_size_difference = cut(&LayerPair::max_size_difference),
                          .size_per_slope = cut(&LayerPair::size_per_slope),
                          .max_size_misfit = cut(&LayerPair::max_size_misfit) + 0.5};
        });
    }

    /// A size that is NaN fails every comparison, and so is never too far off. The cut on z0 also requires dr > 0.
    Mask is_doublet(const Window& window, const TestedHit& outer) const {
        const DoubletCuts& cuts = tracker_.doublets;
        const TestedHit& inner = window.inner;
        const Real dr = outer.r - inner.r;
        const Real dz = outer.z - inner.z;
        const Real turn = outer.azimuth - inner.azimuth;
        const Real chord2 = std::pow(2 * cuts.min_radius * radians_per_unit, 2) -
                            radians_per_unit * radians_per_unit * inner.r * outer.r;
        const Mask is_prompt =
            abs(inner.z * dr - inner.r * dz) < cuts.max_z0 * dr && square(turn) * chord2 <= square(dr);
        const Mask sizes_differ =
            has_cut(&LayerPair::max_size_difference) && abs(outer.size - inner.size) > window.max_size_difference;
        const Mask size_misfits = has_cut(&LayerPair::max_size_misfit) &&
                                  abs(window.size_per_slope * abs(dz) - inner.size * dr) > window.max_size_misfit * dr;
        return is_prompt && abs(turn) <= window.max_turn && dr <= window.max_dr && !(sizes_differ || size_misfits);
    }
    Mask has_cut(double LayerPair::* cut) const {
        return Mask(
            std::ranges::any_of(tracker_.pairs, [&](const LayerPair& pair) { return std::isfinite(pair.*cut); }));
    }

    ListTracer& plan_;
    const Tracker& tracker_;
    WindowKinds kinds_;
    lists::Sorted sorted_;
    Arrays<SpacePoint> points_;
};

}  // namespace

Doublets find_doublets(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits) {
    return DoubletFinder(plan, tracker, hits).find();
}

}  // namespace hemera::tracker
