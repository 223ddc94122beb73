// Traces the whole chain from an event's raw words, pixels or hits to its tracks and vertices, as one plan on lists.
// The algorithms are those of CMS's Patatrack (Bocci et al., arXiv:2008.13461), in a form that has no races.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jit/lists/list_tracer.hpp"
#include "physics/tracker/tracker.hpp"

namespace hemera::tracker {

/// What an event consists of. It is the plan's only input, and has these arrays, whose values must be finite.
enum class InputLevel : std::uint8_t {
    /// One array: the index of the word's board times 2^32, plus the word. Padding is left out. A board that the
    /// readout lacks gets the index Readout::boards.size().
    words,
    /// The module, row, column and ADC count of each fired pixel. They are checked, so any numbers will do.
    adc_counts,
    /// The same with the charge in place of the ADC count. It is truncated to a whole number.
    charges,
    /// The module, which must be valid; x, y and z in the detector's frame; the variances along the module's u and v;
    /// and the cluster's size along v as LayerPair defines it, or 0. A hit's name is its row, and names break ties.
    hits,
};

struct TrackingOptions {
    InputLevel input = InputLevel::words;
    /// The tables to return besides `counts`, `tracks` and `vertices`. With `keeps_stages`, all are returned.
    bool keeps_hits = false;
    bool keeps_doublets = false;
    bool keeps_stages = false;
    /// Whether tracks are fitted in single precision.
    bool is_single_precision = false;
};

/// The names of one of the plan's outputs, and of its arrays.
struct OutputTable {
    std::string name;
    std::vector<std::string> columns;
};

/// The outputs are in the order of the chain. Hits are named by their rows in `hits`, which is in the order of the
/// input's hits, or else of each cluster's module, first column, and first row in that column.
///
///   pixels      module, row, column, charge, cluster. Only with `keeps_stages`, and not from hits
///   hits        module, u, v, var_u, var_v, x, y, z, charge, size_u, size_v
///   doublets    inner, outer
///   links       inner, middle, outer. Only with `keeps_stages`
///   candidates  n, and hit0, hit1, ... Only with `keeps_stages`
///   tracks      charge, pt, eta, phi, d0, z0, chi2, ndf, q_over_pt, cot_theta, var_phi, var_d0, var_q_over_pt,
///               var_cot_theta, var_z0, cov_phi_d0, cov_phi_q_over_pt, cov_d0_q_over_pt, cov_cot_theta_z0, vertex, n,
///               and hit0, hit1, ... from the inside, with -1 beyond the last. Their first hits order them. The
///               point nearest to the beam is (d0 sin phi, -d0 cos phi, z0). `vertex` is a row of `vertices`, or -1
///   vertices    z, var_z, chi2, ndf, tracks, sum_pt2. The greatest sum of pT^2 comes first
///   counts      inputs, bad_inputs, hits, doublets, links, candidates, tracks, vertices. It has one row
struct TrackingPlan {
    lists::TracedPlan traced;
    std::vector<OutputTable> outputs;
    /// Sort keys lead with the event, so at most this many events may share their launches.
    std::size_t most_events_per_launch;
};

TrackingPlan trace_tracking(const Tracker& tracker, const TrackingOptions& options);

}  // namespace hemera::tracker
