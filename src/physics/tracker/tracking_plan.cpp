#include "physics/tracker/tracking_plan.hpp"

#include <utility>

#include "jit/ir/exact_functions.hpp"
#include "physics/tracker/vertices.hpp"

namespace hemera::tracker {

namespace {

/// The columns of one row of an output.
using NamedValues = std::vector<std::pair<std::string, Real>>;

std::size_t arrays_of(InputLevel level) {
    if (level == InputLevel::words) return 1;
    return level == InputLevel::hits ? 7 : 4;
}

/// Adds the stages to the plan one by one, each with the outputs that are wanted of it.
class ChainTracer {
  public:
    ChainTracer(const Tracker& tracker, const TrackingOptions& options)
        : tracker_(tracker), options_(options), input_(plan_.input(arrays_of(options.input))) {}

    TrackingPlan trace() && {
        plan_.stage("unpacking");
        count("inputs", rows_of_events(input_.part));
        hits_ = options_.input == InputLevel::hits ? take_hits() : find_hits();
        hits_of_event_ = rows_of_events(hits_.field(&Hit::event));
        count("hits", hits_of_event_);
        if (options_.keeps_hits || options_.keeps_stages) output_hits();
        const CellGraph graph = find_graph();
        plan_.stage("candidates");
        const Candidates candidates = find_candidates(plan_, tracker_, graph);
        count_candidates(graph, candidates);
        plan_.stage("fit");
        const Arrays<Track> fitted =
            fit_candidates(plan_, tracker_, hits_, graph, candidates, options_.is_single_precision);
        if (options_.keeps_stages) output_candidates(fitted);
        plan_.stage("selection");
        const Arrays<Track> tracks = select_tracks(plan_, tracker_, hits_, graph, fitted);
        plan_.stage("vertices");
        const Vertices vertices = find_vertices(plan_, tracker_.vertices, tracks);
        plan_.stage("results");
        output_tracks_and_vertices(tracks, vertices);
        output(
            "counts", lists::parts, [](Real event) { return event; },
            [&](Real event) {
                NamedValues values;
                for (const auto& [name, counts] : counts_) values.emplace_back(name, counts(event));
                return values;
            });
        return {std::move(plan_).finish(), std::move(outputs_),
                std::min(PixelKeys(tracker_).most_events(), most_events_of_tracks)};
    }

  private:
    Arrays<Range> rows_of_events(const Array& events) { return lists::rows_of_each(plan_, lists::parts, events); }
    void count(const std::string& name, const Arrays<Range>& rows) {
        counts_.emplace_back(name, [rows](Real event) { return rows[event].end - rows[event].first; });
    }
    Real name_of(Real hit) const { return hit - hits_of_event_[hits_[hit].event].first; }

    void output(const std::string& name, lists::ListId list, const std::function<Real(Real row)>& event,
                const std::function<NamedValues(Real row)>& columns) {
        OutputTable& table = outputs_.emplace_back(OutputTable{name, {}});
        const Arrays<Reals> values = plan_.map(list, [&](Real row) {
            Reals numbers{event(row)};
            table.columns.clear();
            for (const auto& [column, value] : columns(row)) {
                table.columns.push_back(column);
                numbers.push_back(value);
            }
            return numbers;
        });
        plan_.output(values.arrays[0], {values.arrays.begin() + 1, values.arrays.end()});
    }

    Arrays<Hit> take_hits() {
        counts_.emplace_back("bad_inputs", [](Real /*event*/) { return Real(0); });
        plan_.stage("hits");
        return given_hits(plan_, tracker_, input_);
    }

    Arrays<Hit> find_hits() {
        const Arrays<Pixel> pixels = checked_pixels(plan_, tracker_, input_, options_.input);
        plan_.stage("clusters");
        const Clusters clusters = find_clusters(plan_, tracker_, pixels);
        const PixelKeys numbering(tracker_);
        const Array& keys = clusters.pixels.field(&Pixel::key);
        const Arrays<Range> bad_keys = plan_.map(lists::parts, [&](Real event) {
            const Real start = event * numbering.event_step();
            return Range{start + numbering.bad_key(), start + numbering.event_step()};
        });
        count("bad_inputs", lists::rows_of_ranges(plan_, bad_keys, keys));
        if (options_.keeps_stages) output_pixels(clusters);
        plan_.stage("hits");
        return hits_of_clusters(plan_, tracker_, clusters);
    }

    CellGraph find_graph() {
        plan_.stage("doublets");
        const Doublets doublets = find_doublets(plan_, tracker_, hits_);
        // Sorting the hits has left each event's in its rows.
        const Arrays<Range> doublets_of_event = lists::rows_of_ranges(plan_, hits_of_event_, doublets.inner);
        count("doublets", doublets_of_event);
        const auto name = [&](const Array& end, Real doublet) { return name_of(doublets.points[end[doublet]].hit); };
        const auto event = [&](Real doublet) { return hits_[doublets.inner[doublet]].event; };
        if (options_.keeps_doublets || options_.keeps_stages) {
            output("doublets", doublets.inner.list, event, [&](Real row) {
                return NamedValues{{"inner", name(doublets.inner, row)}, {"outer", name(doublets.outer, row)}};
            });
        }
        plan_.stage("links");
        const Arrays<Link> links = find_links(plan_, tracker_, hits_, doublets);
        count("links", lists::rows_of_ranges(plan_, doublets_of_event, links.field(&Link::first)));
        if (options_.keeps_stages) {
            output(
                "links", links.list, [&](Real row) { return event(links[row].first); },
                [&](Real row) {
                    return NamedValues{{"inner", name(doublets.inner, links[row].first)},
                                       {"middle", name(doublets.outer, links[row].first)},
                                       {"outer", name(doublets.outer, links[row].second)}};
                });
        }
        plan_.stage("fishbone");
        return cleaned_graph(plan_, tracker_, hits_, doublets, links);
    }

    void count_candidates(const CellGraph& graph, const Candidates& candidates) {
        const Array events = lists::taken(plan_, hits_.field(&Hit::event), graph.cells.field(&Cell::inner));
        const Array totals = plan_.sum({events, lists::parts, /*is_ordered=*/true}, candidates.starting_at);
        counts_.emplace_back("candidates", [totals](Real event) { return totals[event]; });
    }

    void output_pixels(const Clusters& clusters) {
        const PixelKeys numbering(tracker_);
        const Array& keys = clusters.pixels.field(&Pixel::key);
        const Array events = plan_.map(keys.list, [&](Real row) { return numbering.event(keys[row]); });
        const Arrays<Range> rows = rows_of_events(events);
        output(
            "pixels", keys.list, [&](Real row) { return events[row]; },
            [&](Real row) {
                const PixelAddress pixel = numbering.pixel(keys[row]);
                const Real first_cluster = clusters.cluster_of_pixel[rows[events[row]].first];
                return NamedValues{{"module", pixel.module},
                                   {"row", pixel.row},
                                   {"column", pixel.column},
                                   {"charge", clusters.pixels[row].charge},
                                   {"cluster", clusters.cluster_of_pixel[row] - first_cluster}};
            });
    }

    void output_hits() {
        output(
            "hits", hits_.list, [&](Real row) { return hits_[row].event; },
            [&](Real row) {
                const Hit hit = hits_[row];
                return NamedValues{{"module", hit.module},    {"u", hit.u.position},     {"v", hit.v.position},
                                   {"var_u", hit.u.variance}, {"var_v", hit.v.variance}, {"x", hit.position.x},
                                   {"y", hit.position.y},     {"z", hit.position.z},     {"charge", hit.charge},
                                   {"size_u", hit.u.size},    {"size_v", hit.v.size}};
            });
    }

    NamedValues with_hits(NamedValues values, const Track& track) const {
        values.emplace_back("n", track.hit_count);
        const Real first = hits_of_event_[track.event].first;
        for (std::size_t i = 0; i < track.hits.size(); ++i)
            values.emplace_back("hit" + std::to_string(i),
                                select(track.hit_count > static_cast<double>(i), track.hits[i] - first, -1));
        return values;
    }

    void output_candidates(const Arrays<Track>& fitted) {
        const lists::Sorted by_event = plan_.sort(fitted.field(&Track::event));
        output(
            "candidates", by_event.list, [&](Real row) { return by_event.keys[row]; },
            [&](Real row) { return with_hits({}, fitted[by_event.source[row]]); });
    }

    void output_tracks_and_vertices(const Arrays<Track>& tracks, const Vertices& found) {
        const Arrays<Range> vertices_of_event = rows_of_events(found.vertices.field(&Vertex::event));
        count("tracks", rows_of_events(tracks.field(&Track::event)));
        count("vertices", vertices_of_event);
        output(
            "tracks", tracks.list, [&](Real row) { return tracks[row].event; },
            [&](Real row) {
                const Track track = tracks[row];
                const auto& [transverse, covariance, longitudinal, chi2, ndf] = track.fit;
                return with_hits({{"charge", select(transverse.q_over_pt < 0, -1, 1)},
                                  {"pt", pt_of(track.fit)},
                                  {"eta", jit::exact_asinh(longitudinal.cot_theta)},
                                  {"phi", transverse.phi},
                                  {"d0", transverse.d0},
                                  {"z0", longitudinal.z0},
                                  {"chi2", chi2},
                                  {"ndf", ndf},
                                  {"q_over_pt", transverse.q_over_pt},
                                  {"cot_theta", longitudinal.cot_theta},
                                  {"var_phi", covariance.variance.phi},
                                  {"var_d0", covariance.variance.d0},
                                  {"var_q_over_pt", covariance.variance.q_over_pt},
                                  {"var_cot_theta", longitudinal.var_cot_theta},
                                  {"var_z0", longitudinal.var_z0},
                                  {"cov_phi_d0", covariance.phi_d0},
                                  {"cov_phi_q_over_pt", covariance.phi_q_over_pt},
                                  {"cov_d0_q_over_pt", covariance.d0_q_over_pt},
                                  {"cov_cot_theta_z0", longitudinal.cov_cot_theta_z0},
                                  {"vertex", max(found.of_track[row] - vertices_of_event[track.event].first, -1)}},
                                 track);
            });
        output(
            "vertices", found.vertices.list, [&](Real row) { return found.vertices[row].event; },
            [&](Real row) {
                const Vertex vertex = found.vertices[row];
                return NamedValues{{"z", vertex.z},           {"var_z", vertex.variance},
                                   {"chi2", vertex.chi2},     {"ndf", vertex.tracks - 1},
                                   {"tracks", vertex.tracks}, {"sum_pt2", vertex.sum_pt2}};
            });
    }

    const Tracker& tracker_;
    TrackingOptions options_;
    ListTracer plan_;
    lists::Input input_;
    Arrays<Hit> hits_{};
    Arrays<Range> hits_of_event_{};
    std::vector<OutputTable> outputs_;
    /// Each of these reads one column of the table of counts.
    std::vector<std::pair<std::string, std::function<Real(Real event)>>> counts_;
};

}  // namespace

TrackingPlan trace_tracking(const Tracker& tracker, const TrackingOptions& options) {
    return ChainTracer(tracker, options).trace();
}

}  // namespace hemera::tracker
