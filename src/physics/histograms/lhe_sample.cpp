#include "physics/histograms/lhe_sample.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/events/event_reader.hpp"
#include "io/events/lhe_copy.hpp"

namespace hemera {

namespace {

/// The number after one of the names in a text, as in MUR="2", "muR=0.2E+01", "renscfact=2d0" or "MUR2_MUF1".
std::optional<double> factor_after(const std::string& text, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        if (const std::size_t at = text.find(name); at != std::string::npos) {
            const std::vector<std::string_view> words =
                split(std::string_view(text).substr(at + name.size()), "=\"' _<>\t\r\n");
            if (!words.empty()) return to_number(words[0]);
        }
    }
    return std::nullopt;
}

/// Only a weight that multiplies the event's own scales is of the kind `scales`.
NamedWeight declared_weight(std::string_view element) {
    const std::string text = lower_case(element);
    const bool varies_scales = factor_after(text, {"mur", "renscfact"}).value_or(1) != 1 ||
                               factor_after(text, {"muf", "facscfact"}).value_or(1) != 1;
    const bool has_other_scale = factor_after(text, {"dyn_scale"}).value_or(-1) != -1;
    return {.id = xml_attribute(element, "id"),
            .kind = varies_scales && !has_other_scale ? NamedWeight::Kind::scales : NamedWeight::Kind::parameters};
}

std::vector<NamedWeight> declared_weights(const LheHeader& header) {
    // Hemera writes each scale and PDF weight twice, by a number and by its name.
    const bool has_numbered_copies = !header.element("hemerarun").empty();
    constexpr std::size_t longest_element = 1000;
    std::vector<NamedWeight> weights;
    std::set<std::string> ids;
    for (std::size_t at = 0; (at = header.text.find("<weight ", at + 1)) != std::string::npos;) {
        const std::string_view rest = std::string_view(header.text).substr(at, longest_element);
        NamedWeight weight = declared_weight(rest.substr(0, rest.find('<', 1)));
        if (weight.id.empty() || (has_numbered_copies && to_integer(weight.id))) continue;
        if (ids.insert(weight.id).second) weights.push_back(std::move(weight));
    }
    return weights;
}

std::vector<double> numbers_of_init(std::string_view header) {
    std::size_t tag = header.rfind("<init>");
    if (tag == std::string_view::npos) tag = header.rfind("<init ");
    std::vector<double> numbers;
    for (const std::string_view line : lines_of(header.substr(header.find('>', tag) + 1))) {
        for (const std::string_view word : split(line.substr(0, line.find_first_of("#<"))))
            numbers.push_back(to_number(word).value_or(NAN));
    }
    return numbers;
}

}  // namespace

LheSample::LheSample(const std::filesystem::path& events) {
    if (std::error_code absent; std::filesystem::is_other(events, absent))
        throw InputError("{}: the events are read twice, which a pipe does not allow. Give a file.", events.string());
    LineReader lines(events);
    const LheHeader header(lines);
    weights = declared_weights(header);
    is_decay = header.beams[1] == 0;
    // Ten numbers describe the run, and end with IDWTUP and NPRUP. Each process then has four, starting with XSECUP.
    const std::vector<double> numbers = numbers_of_init(header.text);
    claims_mean = std::abs(numbers.at(8)) == 4;
    for (std::size_t at = 10; at < numbers.size() && static_cast<double>(at - 10) < 4 * numbers[9]; at += 4)
        cross_section += numbers[at];
}

/// Some generators claim the mean although their weights add up to the cross section, or to the number of events.
/// Others leave a placeholder of size 0 or 1 in the header.
double LheSample::normalisation(double events, double sum_of_weights) const {
    const bool has_cross_section = std::isfinite(cross_section) && cross_section != 0 && std::abs(cross_section) != 1;
    if (!has_cross_section || sum_of_weights == 0) return 1 / events;
    const bool mean_fits = std::abs(sum_of_weights / events / cross_section - 1) < 0.2;
    return claims_mean && mean_fits ? 1 / events : cross_section / sum_of_weights;
}

}  // namespace hemera
