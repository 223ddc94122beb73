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
    // One gather of these 4 x 13 bits gives a pixel all four edges of its cluster.
    constexpr unsigned edge_bits = 13;
    static_assert(Sensor::most_pixels_along_axis < 1 << edge_bits);
    const Array edges = plan.map(clusters.list, [&](Real cluster) {
        const Real first_column = numbering.pixel(keys[clusters.source[cluster]]).column;
        const Real last_column = numbering.pixel(last_key[cluster]).column;
        constexpr double step = 1 << edge_bits;
        return ((last_column * step + first_column) * step + last_row[cluster]) * step + first_row[cluster];
    });
    const auto edge = [edges](Real cluster, unsigned which) {
        return lists::bits_of(edges[cluster], which * edge_bits, edge_bits);
    };

    const auto on_edges = plan.map(sorted.list, [&](Real pixel) {
        const PixelAddress address = numbering.pixel(keys[pixel]);
        const auto charge_on = [&](Real place, unsigned which) {
            return select(equal(place, edge(clustered[pixel].cluster, which)), clustered[pixel].charge, 0);
        };
        return EdgeCharges{charge_on(address.row, 0), charge_on(address.row, 1), charge_on(address.column, 2),
                           charge_on(address.column, 3)};
    });
    Arrays<EdgeCharges> edge_charges{clusters.list, {}};
    for (const Array& charges : on_edges.arrays) edge_charges.arrays.push_back(plan.sum(by_cluster, charges));

    const Constants least_charge(
        tracker.modules, [&](const Module& module) { return tracker.layers[module.layer].least_cluster_charge; });
    const lists::Subset kept = plan.choose(clusters.list, [&](Real cluster) {
        const Real module = numbering.pixel(last_key[cluster]).module;
        return module < static_cast<double>(tracker.modules.size()) && charge[cluster] > least_charge[module];
    });
    const auto read = [=](Real row) {
        const Real cluster = kept.source[row];
        const EdgeCharges charges = edge_charges[cluster];
        return Cluster{.event = numbering.event(last_key[cluster]),
                       .module = numbering.pixel(last_key[cluster]).module,
                       .charge = charge[cluster],
                       .rows = {edge(cluster, 0), edge(cluster, 1), charges.first_row, charges.last_row},
                       .columns = {edge(cluster, 2), edge(cluster, 3), charges.first_column, charges.last_column}};
    };
    return {{sorted.list, {keys, clustered.field(&ClusteredPixel::charge)}}, by_cluster.rows, kept, read};
}

}  // namespace hemera::tracker
