// Writes the result of event generation as JSON.
#include <nlohmann/json.hpp>

#include "io/streams/result_format.hpp"
#include "jobs/generate/generate.hpp"

namespace hemera {

namespace {

nlohmann::ordered_json estimate_json(const Estimate& estimate, bool is_decay) {
    if (is_decay) return {{"width_gev", estimate.value}, {"error_gev", estimate.error()}};
    return {{"sigma_pb", estimate.value}, {"error_pb", estimate.error()}};
}

/// The history of the integration and the leading diagrams, from which the HTML report is drawn.
nlohmann::ordered_json report_json(const GenerateResult& result) {
    using Json = nlohmann::ordered_json;
    Json report{
        {"version", result_version}, {"command", "generate"}, {"passes", Json::array()}, {"diagrams", Json::array()}};
    for (const auto& [points, estimate, counts] : result.integral.passes)
        report["passes"].push_back(
            {{"points", points}, {"value", estimate.value}, {"error", estimate.error()}, {"counts", counts}});
    for (const auto& [diagram, subprocess, share] : result.diagrams) {
        Json lines = Json::array();
        for (const auto& [legs, name, spin, has_colour, arrow] : diagram.lines)
            lines.push_back(Json::array({legs.bits(), name, spin, has_colour, arrow}));
        report["diagrams"].push_back(
            {{"subprocess", subprocess}, {"share", share}, {"incoming", diagram.incoming}, {"lines", lines}});
    }
    return report;
}

}  // namespace

std::string summary_json(const GenerateResult& result) {
    const Integral& integral = result.integral;
    nlohmann::ordered_json summary = estimate_json(integral.total(), result.is_decay);
    summary.update({{"events", result.events},
                    {"seed", result.seed},
                    {"chi2_per_dof", integral.chi_square_per_degree()},
                    {"iterations", integral.iterations},
                    {"evaluations", static_cast<std::uint64_t>(integral.evaluations)},
                    {"non_finite", integral.irregular.non_finite},
                    {"redone", integral.irregular.redone}});
    for (std::size_t i = 0; i < integral.parts.size(); ++i)
        summary["subprocesses"].emplace_back(estimate_json(integral.parts[i], result.is_decay))["names"] =
            result.subprocesses[i];
    if (result.events > 0) {
        summary.update({{"efficiency", result.unweighting.efficiency},
                        {"exact_efficiency", result.unweighting.exact_efficiency},
                        {"overweight_events", result.unweighting.overweight_points},
                        {"overweight_fraction", result.unweighting.excess}});
    }
    summary["report"] = report_json(result);
    return summary.dump(-1, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace hemera
