#include "physics/tracker/vertices.hpp"

namespace hemera::tracker {

namespace {

constexpr double keys_per_event = 0x1p32;
/// The greatest distance of two neighbours is this many keys.
constexpr double keys_per_window = 0x1p16;
constexpr std::size_t rounds_of_splitting = 20;

/// A track at the beam.
struct BeamCrossing {
    /// Its row in the list of tracks.
    Real track;
    Real z;
    Real variance;
};

/// A track's share in a vertex. Its weight is zero if it has left.
struct Member {
    Real vertex;
    Real z;
    Real weight;
};

struct Mean {
    Real weighted_sum;
    Real weight;

    Real z() const { return weighted_sum / max(weight, 1e-300); }
};

struct Scatter {
    Real chi2;
    Real tracks;
};

struct VertexFit {
    Arrays<Mean> means;
    Arrays<Scatter> scatter;
    /// These lack the outliers.
    Arrays<Member> members;
};

/// Takes the weighted means, and then lets the outliers go.
VertexFit fit_vertices(ListTracer& plan, const Arrays<Member>& members, const lists::Groups& groups,
                       double outlier_chi2) {
    const Arrays<Mean> means = lists::summed(plan, groups, plan.map(members.list, [&](Real row) {
        return Mean{members[row].weight * members[row].z, members[row].weight};
    }));
    const auto chi2_of = [&](const Member& member) {
        return member.weight * square(member.z - means[member.vertex].z());
    };
    const Arrays<Member> left = plan.map(members.list, [&](Real row) {
        Member member = members[row];
        member.weight = select(chi2_of(member) > outlier_chi2, 0, member.weight);
        return member;
    });
    const auto scatter = plan.map(
        members.list, [&](Real row) { return Scatter{chi2_of(left[row]), select(left[row].weight > 0, 1, 0)}; });
    return {means, lists::summed(plan, groups, scatter), left};
}

/// Each track points to its nearest denser neighbour. Returns for each the first track of its tree, or -1 if the root
/// of that has too few neighbours. The tracks are in the order of `keys`.
Array density_trees(ListTracer& plan, const VertexCuts& cuts, const Array& keys, const Arrays<BeamCrossing>& tracks) {
    const auto windows = plan.map(keys.list, [&](Real row) {
        return Range{keys[row] - (keys_per_window + 1), keys[row] + (keys_per_window + 2)};
    });
    const lists::Pairs neighbours = plan.expand(lists::rows_of_ranges(plan, windows, keys), [&](Real row, Real other) {
        const Real dz = tracks[row].z - tracks[other].z;
        return !equal(row, other) && abs(dz) <= cuts.max_dz &&
               square(dz) <= cuts.max_pair_chi2 * (tracks[row].variance + tracks[other].variance);
    });
    const Arrays<Range> pairs_of = lists::rows_of_each(plan, keys.list, neighbours.source);
    const Array density = plan.map(keys.list, [&](Real row) {
        return select(tracks[row].variance <= cuts.max_seed_error * cuts.max_seed_error,
                      pairs_of[row].end - pairs_of[row].first, 0);
    });
    // The distance and then the neighbour's row form one number, whose least value names the nearest.
    constexpr unsigned row_bits = 32;
    const Array nearest =
        plan.least({neighbours.source, keys.list, /*is_ordered=*/true}, plan.map(neighbours.list, [&](Real pair) {
            const Real row = neighbours.source[pair];
            const Real other = neighbours.partner[pair];
            const Mask is_denser =
                density[other] > density[row] || (equal(density[other], density[row]) && other < row);
            return select(is_denser, abs(keys[row] - keys[other]) * std::ldexp(1, row_bits) + other, INFINITY);
        }));
    const auto is_root = [&](Real row) { return equal(nearest[row], INFINITY); };
    const Array labels = plan.components({plan.map(
        keys.list, [&](Real row) { return lists::bits_of(select(is_root(row), row, nearest[row]), 0, row_bits); })});
    const Array seeds = plan.sum({labels, keys.list}, plan.map(keys.list, [&](Real row) {
        return select(is_root(row) && density[row] >= static_cast<double>(cuts.min_neighbours), 1, 0);
    }));
    return plan.map(keys.list, [&](Real row) { return select(seeds[labels[row]] > 0, labels[row], -1); });
}

struct Halves {
    Mean lower;
    Mean upper;
};

/// Divides the vertices with a poor chi^2 by two-means. The parts of vertex i become 2 i and 2 i + 1.
Arrays<Member> split_vertices(ListTracer& plan, const VertexCuts& cuts, const VertexFit& fit) {
    const auto is_poor = [&](Real vertex) {
        const Real ndf = fit.scatter[vertex].tracks - 1;
        return ndf >= static_cast<double>(cuts.split_min_ndf) &&
               fit.scatter[vertex].chi2 >= cuts.split_above_chi2_ndf * ndf;
    };
    const lists::Subset poor =
        plan.choose(fit.members.list, [&](Real row) { return is_poor(fit.members[row].vertex); });
    const Arrays<Member> members = lists::taken(plan, fit.members, poor.source);
    const lists::Groups groups{members.field(&Member::vertex), fit.means.list, /*is_ordered=*/true};
    const auto halves_about = [&](const std::function<Real(Real vertex)>& boundary) {
        return lists::summed(plan, groups, plan.map(poor.list, [&](Real row) {
            const Member member = members[row];
            const Real upper = select(member.z < boundary(member.vertex), 0, member.weight);
            return Halves{{(member.weight - upper) * member.z, member.weight - upper}, {upper * member.z, upper}};
        }));
    };
    Arrays<Halves> halves = halves_about([&](Real vertex) { return fit.means[vertex].z(); });
    const auto midpoint = [&](Real vertex) { return (halves[vertex].lower.z() + halves[vertex].upper.z()) / 2; };
    for (std::size_t round = 1; round < rounds_of_splitting; ++round) halves = halves_about(midpoint);
    return plan.map(fit.members.list, [&](Real row) {
        Member member = fit.members[row];
        const auto [lower, upper] = halves[member.vertex];
        const Real both = lower.weight * upper.weight;
        const Mask is_split = both > 0 && square(upper.z() - lower.z()) * both >=
                                              cuts.split_min_separation_chi2 * (lower.weight + upper.weight);
        member.vertex = 2 * member.vertex + select(is_split && member.z >= midpoint(member.vertex), 1, 0);
        return member;
    });
}

/// The tracks that may join a vertex, in the order of their events and then of their z0.
struct OrderedCrossings {
    Array keys;
    Arrays<BeamCrossing> crossings;
};

OrderedCrossings order_along_beam(ListTracer& plan, const VertexCuts& cuts, const Arrays<Track>& tracks) {
    const lists::Subset used = plan.choose(tracks.list, [&](Real row) {
        return tracks[row].hit_count >= static_cast<double>(cuts.min_hits) && pt_of(tracks[row].fit) >= cuts.min_pt;
    });
    const lists::Sorted by_z = plan.sort(plan.map(used.list, [&](Real row) {
        const Track track = tracks[used.source[row]];
        constexpr double reach = keys_per_event / 2 - keys_per_window;
        const Real key = clamp(floor(track.fit.longitudinal.z0 * (keys_per_window / cuts.max_dz)), -reach, reach);
        return (track.event + 0.5) * keys_per_event + key;
    }));
    const Arrays<BeamCrossing> crossings = plan.map(by_z.list, [&](Real row) {
        const Real track = used.source[by_z.source[row]];
        return BeamCrossing{track, tracks[track].fit.longitudinal.z0, tracks[track].fit.longitudinal.var_z0};
    });
    return {by_z.keys, crossings};
}

/// The vertices that have tracks, and the row among them of each part that the splitting has left.
struct RankedVertices {
    Arrays<Vertex> vertices;
    Array of_part;
};

/// `keys` are those of OrderedCrossings, and part 2 i or 2 i + 1 belongs to the event of their row i.
RankedVertices rank_vertices(ListTracer& plan, const Array& keys, const VertexFit& fit, const Array& sum_pt2) {
    const auto event_of = [&](Real part) { return floor(keys[floor(part / 2)] / keys_per_event); };
    const lists::Subset found = plan.choose(sum_pt2.list, [&](Real part) { return fit.scatter[part].tracks > 0; });
    const lists::Sorted by_pt2 = plan.sort(plan.map(found.list, [&](Real row) {
        const Real part = found.source[row];
        return event_of(part) * keys_per_event + floor((keys_per_event - 1) / (1 + sqrt(sum_pt2[part])));
    }));
    const Array part_of_vertex = lists::taken(plan, found.source, by_pt2.source);
    const Arrays<Vertex> vertices = plan.map(by_pt2.list, [&](Real row) {
        const Real part = part_of_vertex[row];
        return Vertex{.event = event_of(part),
                      .z = fit.means[part].z(),
                      .variance = 1 / fit.means[part].weight,
                      .chi2 = fit.scatter[part].chi2,
                      .tracks = fit.scatter[part].tracks,
                      .sum_pt2 = sum_pt2[part]};
    });
    return {vertices, plan.greatest({part_of_vertex, sum_pt2.list}, lists::row_numbers(plan, by_pt2.list))};
}

}  // namespace

Vertices find_vertices(ListTracer& plan, const VertexCuts& cuts, const Arrays<Track>& tracks) {
    const OrderedCrossings by_z = order_along_beam(plan, cuts, tracks);
    // Until the end, a vertex is named by the row of its first track.
    const Array trees = density_trees(plan, cuts, by_z.keys, by_z.crossings);
    const lists::Subset joined = plan.choose(by_z.keys.list, [&](Real row) { return trees[row] >= 0; });
    const lists::Sorted by_vertex = plan.sort(lists::taken(plan, trees, joined.source));
    const auto crossing_of = [&](Real member) { return by_z.crossings[joined.source[by_vertex.source[member]]]; };
    const Arrays<Member> members = plan.map(by_vertex.list, [&](Real row) {
        return Member{by_vertex.keys[row], crossing_of(row).z, 1 / crossing_of(row).variance};
    });
    const VertexFit first_fit =
        fit_vertices(plan, members, {by_vertex.keys, by_z.keys.list, /*is_ordered=*/true}, cuts.outlier_chi2[0]);
    const Arrays<Member> split = split_vertices(plan, cuts, first_fit);
    const lists::Groups parts{split.field(&Member::vertex), plan.multiply(by_z.keys.list, 2)};
    const VertexFit fit = fit_vertices(plan, split, parts, cuts.outlier_chi2[1]);
    const Array sum_pt2 = plan.sum(parts, plan.map(members.list, [&](Real row) {
        return select(fit.members[row].weight > 0, square(pt_of(tracks[crossing_of(row).track].fit)), 0);
    }));

    const RankedVertices ranked = rank_vertices(plan, by_z.keys, fit, sum_pt2);
    const auto assigned = plan.map(members.list, [&](Real row) {
        const Member member = fit.members[row];
        return Reals{crossing_of(row).track, select(member.weight > 0, ranked.of_part[member.vertex], -1)};
    });
    return {ranked.vertices, plan.greatest({assigned.arrays[0], tracks.list}, assigned.arrays[1])};
}

}  // namespace hemera::tracker
