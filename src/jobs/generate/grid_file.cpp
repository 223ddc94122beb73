#include "jobs/generate/grid_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/json_limits.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

using nlohmann::json;

constexpr std::string_view format_name = "hemera-grid";
constexpr int format_version = 3;
constexpr int first_version_with_checksum = 2;

void require(bool holds, std::string_view what) {
    if (!holds) throw InputError("the grid is damaged: {}. Make it again with --save-grid.", what);
}

/// The hash of everything else in the grid. It is taken with sorted keys and no blanks, so the file's layout is free.
std::string checksum_of(json saved) {
    saved.erase("checksum");
    return fmt::format("{:016x}", stable_hash(saved.dump()));
}

void require_unchanged(const json& saved) {
    if (saved.at("version").get<int>() < first_version_with_checksum && !saved.contains("checksum")) return;
    require(saved.value("checksum", "") == checksum_of(saved),
            "its checksum does not fit, so it was changed after it was saved");
}

/// A model with a digest is the same wherever its files lie.
std::string without_model_paths(const std::string& card) {
    if (card.find("\n# Digest of the model's files") == std::string::npos) return card;
    std::string kept;
    for (const std::string_view line : lines_of(card)) {
        const bool is_path =
            line.starts_with("add = [") || (line.starts_with("name = ") && line.find('/') != std::string_view::npos);
        if (!is_path) kept.append(line).append("\n");
    }
    return kept;
}

void require_same_card(const std::string& saved, const std::string& card) {
    if (saved == card) return;
    const auto [then, now] = first_different_lines(saved, card);
    throw InputError(
        "this grid belongs to another card: it has '{}' where this run has '{}'. Use its card, or make a "
        "new grid with --save-grid.",
        then, now);
}

/// Removes the helicities {L} and {R} from the text of a card.
std::string without_handedness(std::string card) {
    for (const std::string_view braces : {"{L}", "{R}"}) {
        for (std::size_t at = card.find(braces); at != std::string::npos; at = card.find(braces, at))
            card.erase(at, braces.size());
    }
    return card;
}

double positive_sum(const std::vector<double>& values) {
    require(std::ranges::all_of(values, [](double x) { return x > 0; }), "a weight is not positive");
    return std::accumulate(values.begin(), values.end(), 0.0);
}

void restore(Sampler& sampler, const json& saved) {
    const auto weights = saved.at("channel_weights").get<std::vector<double>>();
    const auto edges = saved.at("edges").get<std::vector<double>>();
    require(weights.size() == sampler.channels() && edges.size() == sampler.all_edges().size(),
            "its channels do not fit the process");
    require(std::abs(positive_sum(weights) - 1) < 1e-9, "its channel weights do not add up to 1");
    for (std::span<const double> rest = edges; !rest.empty(); rest = rest.subspan(Sampler::bins + 1)) {
        require(rest[0] == 0 && rest[Sampler::bins] == 1 && std::ranges::is_sorted(rest.first(Sampler::bins + 1)),
                "its bins are out of order");
    }
    sampler.weights() = weights;
    sampler.all_edges() = edges;
}

void restore(LearnedState& state, const json& saved) {
    const LearnedState found{.flow = saved.at("flow"),
                             .estimate = saved.at("estimate"),
                             .roulette = {saved.at("threshold"), saved.at("least_probability"), saved.at("survival")}};
    require(found.flow.size() == state.flow.size() && found.estimate.size() == state.estimate.size(),
            "its learned sampler does not fit the process");
    state = found;
}

json sampler_json(Integrand& integrand) {
    if (integrand.learned() == nullptr)
        return {{"channel_weights", integrand.sampler().weights()}, {"edges", integrand.sampler().all_edges()}};
    const auto& [flow, estimate, roulette] = integrand.learned()->state;
    return {{"flow", flow},
            {"estimate", estimate},
            {"threshold", roulette.threshold},
            {"least_probability", roulette.least_probability},
            {"survival", roulette.survival}};
}

/// Whether each amplitude was saved with the kind of sampler that its integrand has now.
bool has_same_samplers(const json& amplitudes, const Integrands& integrands) {
    return std::ranges::equal(amplitudes, integrands, [](const json& part, Integrand* integrand) {
        return part.contains("flow") == (integrand->learned() != nullptr);
    });
}

std::optional<SavedGrid> restore(const json& saved, const std::string& card, const Integrands& integrands,
                                 ChannelsSinceVersion1 channels) {
    if (!saved.is_object() || saved.value("format", "") != format_name)
        throw InputError("this is no Hemera grid. Make one with --save-grid.");
    if (saved.at("version").get<int>() > format_version) throw InputError("this grid needs a newer Hemera. Update it.");
    require_unchanged(saved);
    const bool is_first_version = saved.at("version") == 1;
    // The cards of version 1 left a neutrino beam's helicity open and averaged over it, which gives another integral.
    if (is_first_version && saved.at("card") != card && saved.at("card") == without_handedness(card))
        return std::nullopt;
    require_same_card(without_model_paths(saved.at("card")), without_model_paths(card));
    if (is_first_version && channels == ChannelsSinceVersion1::changed) return std::nullopt;
    require(saved.at("amplitudes").size() == integrands.size(), "its amplitudes do not fit the process");
    SavedGrid grid{.integral = {.parts = {},
                                .chi_square = saved.at("chi_square"),
                                .iterations = saved.at("iterations"),
                                .weight_ceiling = saved.at("weight_ceiling")},
                   .seed = saved.at("seed"),
                   .has_checksum = saved.contains("checksum"),
                   .has_samplers = has_same_samplers(saved.at("amplitudes"), integrands)};
    for (const json& part : saved.at("amplitudes")) {
        grid.integral.parts.push_back({part.at("value"), part.at("variance")});
        require(grid.integral.parts.back().variance >= 0, "a variance is negative");
        if (!part.contains("unbiased")) continue;
        if (!grid.unbiased) grid.unbiased.emplace();
        grid.unbiased->parts.push_back({part.at("unbiased").at(0), part.at("unbiased").at(1)});
    }
    if (!grid.has_samplers) return grid;
    double total_share = 0;
    for (std::size_t i = 0; i < integrands.size(); ++i) {
        const json& part = saved.at("amplitudes").at(i);
        if (LearnedSampler* learned = integrands[i]->learned()) {
            restore(learned->state, part);
        } else {
            restore(integrands[i]->sampler(), part);
        }
        total_share += positive_sum(grid.integral.shares.emplace_back(part.at("shares").get<std::vector<double>>()));
        require(grid.integral.shares[i].size() == integrands[i]->sampler().channels(),
                "its shares do not fit the channels");
    }
    require(std::abs(total_share - 1) < 1e-9 && grid.integral.weight_ceiling > 0, "its shares do not add up to 1");
    return grid;
}

}  // namespace

std::string grid_text(const std::string& card, std::uint64_t seed, const Integrands& integrands,
                      const Integral& integral, const std::optional<Integral>& unbiased) {
    json amplitudes = json::array();
    for (std::size_t i = 0; i < integrands.size(); ++i) {
        amplitudes.emplace_back(sampler_json(*integrands[i]))
            .update({{"value", integral.parts[i].value},
                     {"variance", integral.parts[i].variance},
                     {"shares", integral.shares[i]}});
        if (unbiased) amplitudes.back()["unbiased"] = {unbiased->parts.at(i).value, unbiased->parts.at(i).variance};
    }
    json saved{{"format", format_name},
               {"version", format_version},
               {"card", card},
               {"seed", seed},
               {"chi_square", integral.chi_square},
               {"iterations", integral.iterations},
               {"weight_ceiling", integral.weight_ceiling},
               {"amplitudes", amplitudes}};
    saved["checksum"] = checksum_of(saved);
    return saved.dump() + "\n";
}

std::optional<SavedGrid> read_grid(const std::filesystem::path& path, const std::string& card,
                                   const Integrands& integrands, ChannelsSinceVersion1 channels) {
    const std::string text = read_text(path, "grid", 2048);
    return at_place(path.string(), [&] {
        check_json_limits(text);
        try {
            return restore(json::parse(text), card, integrands, channels);
        } catch (const json::exception& error) {
            throw InputError("the grid is damaged: {}. Make it again with --save-grid.", excerpt(error.what()));
        }
    });
}

}  // namespace hemera
