#include "jobs/generate/file_beams.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/collider/beam_choice.hpp"

namespace hemera {

namespace {

using HeaderSettings = std::map<std::string, std::vector<std::string>>;

/// Splits lines "key = values" of Hemera's card, or lines "value = key" of a run card.
HeaderSettings settings_in(std::string text, bool has_key_first) {
    for (std::size_t at = 0; (at = text.find("&quot;", at)) != std::string::npos;) text.replace(at, 6, " ");
    HeaderSettings settings;
    for (const std::string_view line : lines_of(text)) {
        const std::vector<std::string_view> words = split(line.substr(0, line.find_first_of("#!")), " \t=,[]\"'");
        if (words.size() < 2) continue;
        if (has_key_first) {
            settings[std::string(words[0])].assign(words.begin() + 1, words.end());
        } else {
            settings[lower_case(words[1])] = {lower_case(words[0])};
        }
    }
    return settings;
}

}  // namespace

FileBeams::FileBeams(const LheHeader& header, const std::filesystem::path& path) {
    HeaderSettings own = settings_in(header.element("hemeracard"), true);
    HeaderSettings run = settings_in(header.element("MGRunCard"), false);
    const auto number = [&](const std::vector<std::string>& values, std::size_t place) {
        const std::optional<double> value = place < values.size() ? to_number(values[place]) : 0.0;
        if (value) return *value;
        throw InputError("{}: the header has '{}' for a number of the beams. Repair the file.", path.string(),
                         excerpt(values[place]));
    };
    for (const std::size_t side : {0, 1}) {
        const auto of_beam = [&](const char* key) { return run[fmt::format("{}{}", key, side + 1)]; };
        polarisations[side] = own.empty() ? number(of_beam("polbeam"), 0) / 100 : number(own["polarisation"], side);
        const int code = header.beams[side];
        const bool is_neutrino = std::abs(code) == 12 || std::abs(code) == 14 || std::abs(code) == 16;
        if (is_neutrino && polarisations[side] == (code > 0 ? -1 : 1)) polarisations[side] = 0;
        const double kind = std::abs(number(of_beam("lpp"), 0));
        const std::vector<std::string> label = of_beam("pdlabel").empty() ? run["pdlabel"] : of_beam("pdlabel");
        has_other_densities = has_other_densities || kind > 1;
        has_effective_bosons = has_effective_bosons || (kind > 2 && std::ranges::count(label, "eva") > 0);
    }
    std::set<std::string> sets;
    for (const std::string& name : own["pdf"]) {
        if (is_pdf_set(name)) sets.insert(name);
        has_other_densities = has_other_densities || (is_pdf_set(name) ? sets.size() > 1 : name != "none");
        has_effective_bosons = has_effective_bosons || is_among(name, "eva eva_pt");
    }
}

}  // namespace hemera
