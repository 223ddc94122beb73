#include "physics/tracker/clusters.hpp"

namespace hemera::tracker {

namespace {

/// Labels each pixel with the first one of its cluster. A pixel can touch the one before it, and three in the column
/// before. Two edges suffice: one to the lower row, and one to the first pixel that lies beside it or higher.
Array cluster_labels(ListTracer& plan, const Array& keys, double column_step) {
    const Array found = plan.search(keys, plan.map(keys.list, [&](Real pixel) { return keys[pixel] - column_step; }));
    const Arrays<Reals> neighbours = plan.map(keys.list, [&](Real pixel) {
        const Real lower = max(found[pixel] - 1, 0);
        const Real lower_gap = keys[pixel] - keys[lower];
        const Real gap = keys[pixel] - keys[found[pixel]];
        const Real beside = select(gap >= column_step - 1, found[pixel], pixel);
        const Real diagonal = select(equal(lower_gap, column_step + 1), lower, beside);
        const Real before = max(pixel - 1, 0);
        return Reals{select(keys[pixel] - keys[before] <= 1, before, diagonal), beside};
    });
    return plan.components(neighbours.arrays);
}

struct ClusteredPixel {
    Real cluster;
    Real row;
    Real charge;
};

struct EdgeCharges {
    Real first_row;
    Real last_row;
    Real first_column;
    Real last_column;
};

/// The first and last row and column of each cluster. They share one number, so that a pixel needs one gather for all.
class ClusterEdges {
  public:
    enum Edge : std::uint8_t { first_row, last_row, first_column, last_column };

    /// `edges_of` gives a cluster's four, in the order of Edge.
    ClusterEdges(ListTracer& plan, lists::ListId clusters, const std::function<Reals(Real cluster)>& edges_of)
        : packed_(plan.map(clusters, [&](Real cluster) { return packed(edges_of(cluster)); })) {}

    Real at(Real cluster, Edge edge) const { return lists::bits_of(packed_[cluster], edge * edge_bits, edge_bits); }

  private:
    static constexpr unsigned edge_bits = 13;
    static_assert(Sensor::most_pixels_along_axis < 1 << edge_bits);

    static Real packed(const Reals& edges) {
        constexpr double step = 1 << edge_bits;
        return ((edges[last_column] * step + edges[first_column]) * step + edges[last_row]) * step + edges[first_row];
    }

    Array packed_;
};

/// Adds up the charges of the pixels that lie on each edge of their cluster.
Arrays<EdgeCharges> charges_on_edges(ListTracer& plan, const PixelKeys& numbering, const Arrays<Pixel>& pixels,
                                     const lists::Groups& by_cluster, const ClusterEdges& edges) {
    using enum ClusterEdges::Edge;
    return lists::summed(plan, by_cluster, plan.map(pixels.list, [&](Real pixel) {
        const PixelAddress address = numbering.pixel(pixels[pixel].key);
        const auto charge_on = [&](Real place, ClusterEdges::Edge edge) {
            return select(equal(place, edges.at(by_cluster.rows[pixel], edge)), pixels[pixel].charge, 0);
        };
        return EdgeCharges{charge_on(address.row, first_row), charge_on(address.row, last_row),
                           charge_on(address.column, first_column), charge_on(address.column, last_column)};
    }));
}

}  // namespace

Clusters find_clusters(ListTracer& plan, const Tracker& tracker, const Arrays<Pixel>& pixels) {
    const PixelKeys numbering(tracker);
    const lists::Sorted sorted = plan.sort(pixels.field(&Pixel::key));
    const Array& keys = sorted.keys;
    const Array labels = cluster_labels(plan, keys, numbering.column_step());
    const lists::Subset clusters = plan.choose(sorted.list, [&](Real pixel) { return equal(labels[pixel], pixel); });
    const Array cluster_of_first = lists::places_in(plan, clusters, sorted.list);
    const auto clustered = plan.map(sorted.list, [&](Real pixel) {
        return ClusteredPixel{.cluster = cluster_of_first[labels[pixel]],
                              .row = numbering.pixel(keys[pixel]).row,
                              .charge = pixels[sorted.source[pixel]].charge};
    });

    const lists::Groups by_cluster{clustered.field(&ClusteredPixel::cluster), clusters.list};
    const Array charge = plan.sum(by_cluster, clustered.field(&ClusteredPixel::charge));
    const Array first_row = plan.least(by_cluster, clustered.field(&ClusteredPixel::row));
    const Array last_row = plan.greatest(by_cluster, clustered.field(&ClusteredPixel::row));
    const Array last_key = plan.greatest(by_cluster, keys);
    const ClusterEdges edges(plan, clusters.list, [&](Real cluster) {
        return Reals{first_row[cluster], last_row[cluster], numbering.pixel(keys[clusters.source[cluster]]).column,
                     numbering.pixel(last_key[cluster]).column};
    });
    const Arrays<Pixel> in_order{sorted.list, {keys, clustered.field(&ClusteredPixel::charge)}};
    const Arrays<EdgeCharges> edge_charges = charges_on_edges(plan, numbering, in_order, by_cluster, edges);

    const Constants least_charge(
        tracker.modules, [&](const Module& module) { return tracker.layers[module.layer].least_cluster_charge; });
    const lists::Subset kept = plan.choose(clusters.list, [&](Real cluster) {
        const Real module = numbering.pixel(last_key[cluster]).module;
        return module < static_cast<double>(tracker.modules.size()) && charge[cluster] > least_charge[module];
    });
    const auto read = [=](Real row) {
        const Real cluster = kept.source[row];
        const EdgeCharges charges = edge_charges[cluster];
        return Cluster{
            .event = numbering.event(last_key[cluster]),
            .module = numbering.pixel(last_key[cluster]).module,
            .charge = charge[cluster],
            .rows = {edges.at(cluster, ClusterEdges::first_row), edges.at(cluster, ClusterEdges::last_row),
                     charges.first_row, charges.last_row},
            .columns = {edges.at(cluster, ClusterEdges::first_column), edges.at(cluster, ClusterEdges::last_column),
                        charges.first_column, charges.last_column}};
    };
    return {in_order, by_cluster.rows, kept, read};
}

}  // namespace hemera::tracker
