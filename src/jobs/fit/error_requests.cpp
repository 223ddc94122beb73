#include "jobs/fit/error_requests.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/support/text.hpp"
#include "jobs/fit/fit_card.hpp"
#include "numerics/density/observables.hpp"

namespace hemera {

namespace {

std::size_t parameter_named(std::string_view name, const Entry& entry, const FitCard& card) {
    const std::optional<std::size_t> found = card.free_parameter(name);
    if (!found) entry.fail(fmt::format("free parameters, and '{}' is none", excerpt(name)));
    return *found;
}

/// The words of a text or of a list of texts, in which commas or spaces separate them.
std::vector<std::string> words_of(const Entry& entry) {
    std::vector<std::string> words;
    for (const std::string& text : entry.texts()) {
        for (const std::string_view word : split(text, ", ")) words.emplace_back(word);
    }
    return words;
}

std::vector<std::size_t> read_minos(const Entry& entry, const FitCard& card) {
    std::vector<std::size_t> found;
    if (entry.is_text() || entry.is_list()) {
        for (const std::string& name : words_of(entry)) found.push_back(parameter_named(name, entry, card));
    } else if (entry.flag()) {
        for (std::size_t i = 0; i < card.parameters.size(); ++i) {
            if (!card.parameters[i].is_fixed) found.push_back(i);
        }
    }
    return found;
}

/// Reads NAME, or NAME=LOW:HIGH.
ErrorRequests::Profile profile_in_word(std::string_view word, const Entry& entry, const FitCard& card) {
    const std::size_t sign = word.find('=');
    ErrorRequests::Profile profile{parameter_named(word.substr(0, sign), entry, card)};
    if (sign == std::string_view::npos) return profile;
    const std::vector<std::string_view> ends = split(word.substr(sign + 1), ":");
    const auto end = [&](std::size_t i) { return ends.size() == 2 ? to_number(ends[i]).value_or(NAN) : NAN; };
    profile.range = {end(0), end(1)};
    if (!(end(0) < end(1)) || std::isinf(end(1) - end(0)))
        entry.fail("names, each perhaps with a range, as mean=90:92");
    return profile;
}

std::vector<ErrorRequests::Profile> read_profiles(const Entry& entry, const FitCard& card) {
    std::vector<ErrorRequests::Profile> found;
    if (!entry.is_table()) {
        for (const std::string& word : words_of(entry)) found.push_back(profile_in_word(word, entry, card));
    }
    for (const Entry& member : entry.is_table() ? entry.members() : std::vector<Entry>()) {
        ErrorRequests::Profile& profile =
            found.emplace_back(ErrorRequests::Profile{parameter_named(member.name(), entry, card)});
        const auto read_range = [&](const Entry& e) { profile.range = finite_range(e); };
        if (!member.is_table()) read_range(member);
        if (member.is_table())
            member.read(
                {{"range", read_range}, {"points", [&](const Entry& e) { profile.points = e.whole(3, 1000); }}});
    }
    for (const auto& [index, range, points] : found) {
        const FitParameter& parameter = card.parameters[index];
        if (range && ((*range)[0] < parameter.low || (*range)[1] > parameter.high))
            entry.fail(
                fmt::format("within the limits of {}, {} and {}", parameter.name, parameter.low, parameter.high));
    }
    return found;
}

std::vector<std::array<std::size_t, 2>> read_contours(const Entry& entry, const FitCard& card) {
    std::vector<std::array<std::size_t, 2>> found;
    const auto add = [&](const auto& names) {
        if (names.size() != 2 || names[0] == names[1])
            entry.fail(R"(pairs of different parameters, as "mean:sigma" or [["mean", "sigma"]])");
        found.push_back({parameter_named(names[0], entry, card), parameter_named(names[1], entry, card)});
    };
    for (const Entry& element : entry.elements()) {
        if (element.is_list()) add(element.texts());
        for (const std::string& word : element.is_list() ? std::vector<std::string>() : words_of(element))
            add(split(word, ":"));
    }
    return found;
}

}  // namespace

ErrorRequests read_error_requests(const FitCard& card) {
    ErrorRequests requests;
    if (const Entry* entry = card.all.find("minos")) requests.minos = read_minos(*entry, card);
    if (const Entry* entry = card.all.find("profile")) requests.profiles = read_profiles(*entry, card);
    if (const Entry* entry = card.all.find("contours")) requests.contours = read_contours(*entry, card);
    if (const Entry* entry = card.all.find("contour_levels")) {
        requests.contour_levels.clear();
        for (const Entry& level : entry->elements()) {
            if (!(level.number() > 0 && level.number() < 1)) level.fail("a probability between 0 and 1, such as 0.95");
            requests.contour_levels.push_back(level.number());
        }
    }
    return requests;
}

}  // namespace hemera
