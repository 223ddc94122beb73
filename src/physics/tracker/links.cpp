#include "physics/tracker/links.hpp"

#include "physics/tracker/kinks.hpp"

namespace hemera::tracker {

namespace {

/// The step from a doublet's inner hit to its outer one.
struct StepInRz {
    Real r;
    Real z;
};

/// With A twice the area of the three hits in r-z, and d and dr the distance and the radial gap from the first to the
/// last, this requires A <= tolerance * d * dr.
Mask are_aligned(const StepInRz& first, const StepInRz& second, Real tolerance2) {
    const Real dr2 = square(first.r + second.r);
    return square(first.z * second.r - first.r * second.z) <= tolerance2 * dr2 * (dr2 + square(first.z + second.z));
}

/// The circle through three points has the curvature 2 (a x b) / (|a| |b| |c|), where a, b and c are the sides. With
/// its centre at the distance D from the beam and its radius R, it passes the beam at |D - R|.
Mask circle_is_prompt(const Position& first, const Position& middle, const Position& last, double max_curvature,
                      Real max_d0) {
    const Position back = first - middle;
    const Position ahead = last - middle;
    const Real back2 = transverse_dot(back, back);
    const Real ahead2 = transverse_dot(ahead, ahead);
    const Real twice_cross = 2 * transverse_cross(back, ahead);
    // The centre is at middle + to_centre / twice_cross. Multiplying by that keeps straight lines finite.
    const Position to_centre{back2 * ahead.y - ahead2 * back.y, ahead2 * back.x - back2 * ahead.x, 0};
    const Position centre = twice_cross * middle + to_centre;
    const Real radius = sqrt(transverse_dot(to_centre, to_centre));
    const Real power = twice_cross * transverse_dot(middle, middle) + 2 * transverse_dot(middle, to_centre);
    return abs(twice_cross) <= max_curvature * radius &&
           abs(power) < max_d0 * (sqrt(transverse_dot(centre, centre)) + radius);
}

struct DoubletEnd {
    StepInRz step;
    /// The square of the tolerance at the outer hit, and the doublets that start there.
    Real tolerance2;
    Range onward;
};

}  // namespace

Arrays<Link> find_links(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits, const Doublets& doublets) {
    const Arrays<SpacePoint>& points = doublets.points;
    const Arrays<Range> onward = lists::rows_of_each(plan, points.list, doublets.inner);
    const Constants tolerance2(tracker.layers,
                               [&](const Layer& layer) { return std::pow(layer.max_angle / tracker.links.pt, 2); });
    const auto ends = plan.map(doublets.outer.list, [&](Real doublet) {
        const SpacePoint inner = points[doublets.inner[doublet]];
        const SpacePoint outer = points[doublets.outer[doublet]];
        return DoubletEnd{{outer.r - inner.r, outer.position.z - inner.position.z},
                          tolerance2[outer.layer],
                          onward[doublets.outer[doublet]]};
    });
    const Arrays<StepInRz> steps = ends.part(&DoubletEnd::step);
    const lists::Pairs aligned = plan.expand_in_floats(ends.part(&DoubletEnd::onward), ends, steps,
                                                       [](const DoubletEnd& first, const StepInRz& second) {
                                                           return are_aligned(first.step, second, first.tolerance2);
                                                       });

    const auto position = [&](Real point) { return points[point].position; };
    const Constants max_d0(tracker.layers, &Layer::max_d0);
    const lists::Subset prompt = plan.choose(aligned.list, [&](Real link) {
        const Real first = doublets.inner[aligned.source[link]];
        return circle_is_prompt(position(first), position(doublets.outer[aligned.source[link]]),
                                position(doublets.outer[aligned.partner[link]]), tracker.links.max_curvature,
                                max_d0[points[first].layer]);
    });
    Arrays<Link> links =
        lists::taken(plan, Arrays<Link>{aligned.list, {aligned.source, aligned.partner}}, prompt.source);
    if (std::isinf(tracker.links.max_chi2)) return links;

    const lists::Subset smooth = plan.choose(links.list, [&](Real row) {
        const auto hit = [&](Real point) { return hits[points[point].hit]; };
        const Link link = links[row];
        return kink_chi2(tracker, hit(doublets.inner[link.first]), hit(doublets.outer[link.first]),
                         hit(doublets.outer[link.second])) < tracker.links.max_chi2;
    });
    return lists::taken(plan, links, smooth.source);
}

}  // namespace hemera::tracker
