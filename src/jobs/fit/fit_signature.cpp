#include "jobs/fit/fit_signature.hpp"

#include <algorithm>

#include "core/support/text.hpp"

namespace hemera {

namespace {

/// The mean of a constraint is a measurement, as the data are, so only its width belongs to the fit.
std::string role_of(const FitParameter& parameter) {
    if (parameter.is_fixed) return fmt::format("parameter {} is fixed at {}", parameter.name, parameter.value);
    if (!parameter.constraint) return fmt::format("parameter {} is free", parameter.name);
    return fmt::format("parameter {} is constrained within {}", parameter.name, parameter.constraint->sigma);
}

std::string first_line_only_in(const std::vector<std::string>& one, const std::vector<std::string>& other) {
    constexpr std::size_t most_shown = 200;
    const auto line = std::ranges::find_if(one, [&](const auto& each) { return std::ranges::count(other, each) == 0; });
    return line == one.end() ? "" : line->substr(0, most_shown);
}

}  // namespace

std::vector<std::string> fit_signature(const FitCard& card, const SampleModel& model) {
    std::string text;
    for (const char* key : {"density", "densities", "observables", "select", "derived", "ranges"}) {
        if (const Entry* entry = card.all.find(key)) text += entry->as_card();
    }
    for (const FitParameter& parameter : card.parameters) text += role_of(parameter) + "\n";
    for (const WeightGrid& grid : model.weight_grids) text += "weights of " + grid.text() + "\n";
    std::ranges::replace(text, '"', '\'');
    std::ranges::replace_if(text, [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; }, ' ');
    std::vector<std::string> lines;
    for (const std::string_view line : split(text, "\n")) {
        const bool is_for_plots = line.starts_with("observables.") && line.find(".bins = ") != std::string_view::npos;
        if (!is_for_plots) lines.emplace_back(line);
    }
    std::ranges::sort(lines);
    return lines;
}

std::string difference_of_signatures(const std::vector<std::string>& found, const std::vector<std::string>& expected) {
    const std::string added = first_line_only_in(found, expected);
    const std::string missing = first_line_only_in(expected, found);
    if (added.empty()) return missing.empty() ? "" : fmt::format("no \"{}\"", missing);
    return missing.empty() ? fmt::format("\"{}\" besides", added)
                           : fmt::format("\"{}\" in place of \"{}\"", added, missing);
}

}  // namespace hemera
