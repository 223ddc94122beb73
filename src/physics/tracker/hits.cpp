#include "physics/tracker/hits.hpp"

#include <numeric>

namespace hemera::tracker {

namespace {

/// The pixels and the response of all modules along u, or along v.
class AxisOfModules {
  public:
    AxisOfModules(const Tracker& tracker, PixelAxis Sensor::* axis, AxisResponse Module::* response)
        : tracker_(tracker), axis_(axis), response_(response) {}

    /// `origin` is the place of the beam spot along this axis, and `depth` is the module's thickness divided by the
    /// beam spot's distance along w.
    LocalHit hit(Real module, const ClusterExtent& extent, Real origin, Real depth) const {
        const Real pitch = of_sensor(module, [](const PixelAxis& axis) { return axis.pitch; });
        const auto [first, last] = spans_of(module, extent);
        const Real middle = of_response(module, &AxisResponse::shift) + pitch * (first.end + last.first) / 2;
        const Real pixels = extent.last - extent.first + 1;

        // In a cluster of two pixels, the track's own width is a better measure of the lengths in both.
        const Real predicted = abs((middle - origin) * depth - of_response(module, &AxisResponse::drift));
        const Real mean_width = pitch * (first.end - first.first + last.end - last.first) / 2;
        const Real width = select(equal(pixels, 2) && predicted <= pitch, predicted, mean_width);
        const Real imbalance =
            (extent.last_charge - extent.first_charge) / max(extent.last_charge + extent.first_charge, 1);

        const Real last_pixel = of_sensor(module, [](const PixelAxis& axis) { return axis.pixels - 1; });
        const Mask is_at_edge = equal(extent.first, 0) || equal(extent.last, last_pixel);
        const Real error_kind = select(is_at_edge, 3, select(pixels > 1, 0, first.end - first.first));
        constexpr double greatest_size = 1023;
        const Real size = min(8 * (last.end - first.first) - floor(8 * abs(imbalance)), greatest_size);
        return {.position = middle + imbalance * width / 2,
                .variance = variances()[4 * module + error_kind],
                .size = select(is_at_edge, -size, size)};
    }

  private:
    template <class Property>
    Real of_sensor(Real module, const Property& property) const {
        return Constants(tracker_.modules,
                         [&](const Module& one) { return property(tracker_.sensors[one.sensor].*axis_); })[module];
    }
    Real of_response(Real module, double AxisResponse::* member) const {
        return Constants(tracker_.modules, [&](const Module& one) { return one.*response_.*member; })[module];
    }

    /// The edges of a cluster's first and last pixel, in pitches from the module's centre.
    std::array<Range, 2> spans_of(Real module, const ClusterExtent& extent) const {
        std::vector<std::vector<std::uint32_t>> wide_pixels(2);
        std::vector<std::size_t> starts;
        for (const Sensor& sensor : tracker_.sensors) {
            const PixelAxis& axis = sensor.*axis_;
            starts.push_back(wide_pixels[0].size());
            for (std::size_t pixel = 0; pixel < axis.pixels; ++pixel) {
                wide_pixels[0].push_back(std::ranges::lower_bound(axis.wide, pixel) - axis.wide.begin());
                wide_pixels[1].push_back(std::ranges::upper_bound(axis.wide, pixel) - axis.wide.begin());
            }
        }
        const lists::WholeConstants wide_before_and_up_to(wide_pixels);
        const Real start = Constants(tracker_.modules, [&](const Module& one) { return starts[one.sensor]; })[module];
        const Real centre = of_sensor(module, [](const PixelAxis& axis) { return axis.pixels + axis.wide.size(); }) / 2;
        const auto span_of = [&](Real pixel) {
            const Reals wide = wide_before_and_up_to[start + pixel];
            return Range{pixel - centre + wide[0], pixel - centre + 1 + wide[1]};
        };
        return {span_of(extent.first), span_of(extent.last)};
    }

    Constants variances() const {
        std::vector<double> values;
        for (const Module& module : tracker_.modules) {
            const AxisResponse& response = module.*response_;
            for (const double error :
                 {response.error, response.error_single, response.error_single_wide, response.error_edge})
                values.push_back(error * error);
        }
        return Constants(std::move(values));
    }

    const Tracker& tracker_;
    PixelAxis Sensor::* axis_;
    AxisResponse Module::* response_;
};

/// A module whose plane holds the beam spot gets a depth so great that no predicted width is used.
double depth_of(const Module& module, const Vector3& beam_spot) {
    constexpr double greatest_depth = 1e30;
    double distance = 0;
    for (std::size_t k = 0; k < 3; ++k) distance += (module.centre[k] - beam_spot[k]) * module.w[k];
    return distance == 0 ? greatest_depth : module.thickness / distance;
}

}  // namespace

Arrays<Hit> hits_of_clusters(ListTracer& plan, const Tracker& tracker, const Clusters& clusters) {
    const ModuleFrames frames(tracker);
    const Constants depths(tracker.modules, [&](const Module& module) { return depth_of(module, tracker.beam_spot); });
    return plan.map(clusters.kept.list, [&](Real row) {
        const Cluster cluster = clusters.read(row);
        const Real module = cluster.module;
        const Position centre = frames.centre(module);
        const LocalHit u = AxisOfModules(tracker, &Sensor::u, &Module::along_u)
                               .hit(module, cluster.rows, -dot(centre, frames.u(module)), depths[module]);
        const LocalHit v = AxisOfModules(tracker, &Sensor::v, &Module::along_v)
                               .hit(module, cluster.columns, -dot(centre, frames.v(module)), depths[module]);
        return Hit{.event = cluster.event,
                   .module = module,
                   .charge = cluster.charge,
                   .u = u,
                   .v = v,
                   .position = centre + u.position * frames.u(module) + v.position * frames.v(module)};
    });
}

Arrays<Hit> given_hits(ListTracer& plan, const Tracker& tracker, const lists::Input& input) {
    const ModuleFrames frames(tracker);
    const Position beam_spot{tracker.beam_spot[0], tracker.beam_spot[1], tracker.beam_spot[2]};
    return plan.map(input.list, [&](Real row) {
        const auto given = [&](std::size_t array) { return input.arrays[array][row]; };
        const Real module = given(0);
        const Position position = Position{given(1), given(2), given(3)} - beam_spot;
        const Position on_module = position - frames.centre(module);
        return Hit{.event = input.part[row],
                   .module = module,
                   .charge = 0,
                   .u = {.position = dot(on_module, frames.u(module)), .variance = given(4), .size = 0},
                   .v = {.position = dot(on_module, frames.v(module)), .variance = given(5), .size = given(6)},
                   .position = position};
    });
}

}  // namespace hemera::tracker
