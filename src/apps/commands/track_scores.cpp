#include "apps/commands/track_scores.hpp"

#include <algorithm>

#include "core/support/text.hpp"

namespace hemera::commands {

namespace {

double rate_of(std::int64_t part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : NAN;
}

Json score_json(const tracker::Score& score) {
    Json json{{"particles", score.particles},
              {"found", score.found},
              {"efficiency", rate_of(score.found, score.particles)},
              {"tracks", score.tracks},
              {"fakes", score.fakes},
              {"fake_rate", rate_of(score.fakes, score.tracks)},
              {"duplicates", score.duplicates},
              {"duplicate_rate", rate_of(score.duplicates, score.tracks)}};
    for (auto name = tracker::parameter_names.begin(); const tracker::Residuals& residuals : score.residuals) {
        json["parameters"][std::string(*name++)] = {{"resolution", residuals.resolution()},
                                                    {"pull_mean", residuals.pull_mean()},
                                                    {"pull_width", residuals.pull_width()},
                                                    {"outliers", residuals.outliers()}};
    }
    return json;
}

/// Bins without particles and tracks are left out.
Json bins_json(std::span<const tracker::Score> scores, std::span<const double> edges) {
    Json bins = Json::array();
    for (std::size_t i = 0; i < scores.size(); ++i) {
        if (scores[i].particles == 0 && scores[i].tracks == 0) continue;
        bins.push_back({{"low", edges[i]}, {"high", edges[i + 1]}});
        bins.back().update(score_json(scores[i]));
    }
    return bins;
}

std::string share_text(std::int64_t part, std::int64_t whole) {
    if (whole == 0) return "0 of 0";
    return fmt::format("{:.2f}%  ({} of {})", 100 * rate_of(part, whole), part, whole);
}

/// The width of the pulls that are left says little once a tenth of them are missing.
std::string outliers_text(const tracker::Score& score) {
    const auto worst = std::ranges::max_element(score.residuals, {}, &tracker::Residuals::outliers);
    if (10 * worst->outliers() <= score.found) return "";
    return fmt::format(
        "Left out: {} of {} pulls of {}, which lie beyond 5. Check the card's errors and the truth's units.\n",
        worst->outliers(), score.found, tracker::parameter_names[worst - score.residuals.begin()]);
}

/// Five digits are more than a drawing shows, and keep the JSON short.
template <class Row>
Json rounded_rows(const std::vector<Row>& rows) {
    Json all = Json::array();
    for (const Row& row : rows) {
        Json& numbers = all.emplace_back(Json::array());
        for (const double value : row) numbers.push_back(to_number(fmt::format("{:.5g}", value)).value_or(0));
    }
    return all;
}

}  // namespace

Json scores_json(const TrackScoring& scoring) {
    using tracker::Scores;
    Json json{{"events", scoring.scored_events()},
              {"min_pt", scoring.wanted().min_pt},
              {"min_layers", scoring.wanted().min_layers},
              {"max_vertex_radius", scoring.wanted().max_vertex_radius}};
    json.update(score_json(scoring.scores().total));
    json["by_pt"] = bins_json(scoring.scores().by_pt, Scores::pt_edges);
    json["by_eta"] = bins_json(scoring.scores().by_eta, Scores::eta_edges);
    return json;
}

std::string scores_text(const TrackScoring& scoring, const std::string& length_unit) {
    const tracker::Score& total = scoring.scores().total;
    std::string text =
        fmt::format("Efficiency: {}, for primaries above {:g} GeV with hits in {} layers\nFakes: {}\nDuplicates: {}\n",
                    share_text(total.found, total.particles), scoring.wanted().min_pt, scoring.wanted().min_layers,
                    share_text(total.fakes, total.tracks), share_text(total.duplicates, total.tracks));
    if (total.found < 2) return text;
    text += fmt::format("{:<12}{:>10}{:<7}{:>10}{:>12}\n", "Parameter", "resolution", "", "pull mean", "pull width");
    const std::array<std::string, 5> units{"rad", length_unit, "/GeV", "", length_unit};
    for (std::size_t i = 0; i < units.size(); ++i) {
        const tracker::Residuals& residuals = total.residuals[i];
        text += fmt::format("{:<12}{:>10.3g} {:<6}{:>10.3f}{:>12.3f}\n", tracker::parameter_names[i],
                            residuals.resolution(), units[i], residuals.pull_mean(), residuals.pull_width());
    }
    return text + outliers_text(total);
}

Json sketch_json(const EventSketch& sketch) {
    return {{"number", sketch.number},
            {"all_tracks", sketch.all_tracks},
            {"all_hits", sketch.all_hits},
            {"tracks", rounded_rows(sketch.tracks)},
            {"track_hits", rounded_rows(sketch.track_hits)},
            {"other_hits", rounded_rows(sketch.other_hits)}};
}

}  // namespace hemera::commands
