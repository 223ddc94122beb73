#include "input/runs/card_scan.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::string_view parameter_table = "model.parameters.";

/// A name such as "scan.dat" is no scan.
bool is_scan_text(const Entry& entry) {
    if (!entry.is_text()) return false;
    const std::string text = lower_case(entry.text());
    const std::size_t colon = text.find_first_not_of("0123456789 ", 4);
    return text.starts_with("scan") && colon != std::string::npos && text[colon] == ':';
}

std::string scanned_name(const Entry& entry, std::size_t element) {
    if (entry.key().starts_with(parameter_table)) return entry.key().substr(parameter_table.size());
    return entry.is_list() ? fmt::format("{}[{}]", entry.key(), element + 1) : entry.key();
}

}  // namespace

CardScan::CardScan(const CardSources& sources) : sources_(sources) {
    std::error_code no_file;
    if (sources.main.ends_with(".toml") && std::filesystem::is_regular_file(sources.main, no_file))
        collect(Entry::of_file(sources.main), true);
    for (const Override& given : sources.overrides) {
        if (given.is_text) continue;
        for (const Scanned& earlier : scanned_) {
            if (earlier.entry.key() == given.key && earlier.is_in_file) sources_.replacements.push_back(given);
        }
        std::erase_if(scanned_, [&](const Scanned& earlier) { return earlier.entry.key() == given.key; });
        collect(Entry::of(given), false);
    }
    std::vector<std::pair<std::string, ModelChoice::Value>> named;
    for (const Scanned& one : scanned_) {
        const std::vector<Entry> elements = one.entry.elements();
        for (std::size_t i = 0; i < elements.size(); ++i) {
            if (is_scan_text(elements[i]))
                named.emplace_back(scanned_name(one.entry, i),
                                   ModelChoice::Value{0, one.entry.place(), elements[i].text()});
        }
    }
    const auto is_parameter = [](const Scanned& one) { return one.entry.key().starts_with(parameter_table); };
    if (!std::ranges::all_of(scanned_, is_parameter)) {
        points_ = scan_points(named);
    } else if (!sources_.replacements.empty()) {
        scanned_.clear();
        points_.emplace_back();
    }
}

void CardScan::collect(const Entry& entry, bool is_in_file) {
    if (entry.is_table()) {
        for (const Entry& member : entry.members()) collect(member, is_in_file);
    } else if (std::ranges::any_of(entry.elements(), is_scan_text)) {
        scanned_.push_back({entry, is_in_file});
    }
}

CardSources CardScan::sources_at(const ScanPoint& point) const {
    CardSources sources = sources_;
    const std::map<std::string, double> numbers(point.begin(), point.end());
    for (const auto& [entry, is_in_file] : scanned_) {
        std::vector<std::string> values;
        for (const Entry& element : entry.elements())
            values.push_back(is_scan_text(element) ? fmt::to_string(numbers.at(scanned_name(entry, values.size())))
                                                   : element.as_value());
        const Override fixed{.key = entry.key(),
                             .value = entry.is_list() ? fmt::format("[{}]", fmt::join(values, ", ")) : values[0],
                             .flag = entry.place()};
        if (is_in_file) {
            sources.replacements.push_back(fixed);
            continue;
        }
        // The scan may stand inside a table that one override gives.
        for (Override& given : sources.overrides) {
            if (given.key == fixed.key) {
                given.value = fixed.value;
            } else if (fixed.key.starts_with(given.key + ".")) {
                Entry root;
                root.set(Entry::of(given));
                root.set(Entry::of(fixed));
                const Entry* table = &root;
                for (const std::string_view name : split(given.key, ".")) table = &table->required(name);
                given.value = table->as_value();
            }
        }
    }
    return sources;
}

}  // namespace hemera
