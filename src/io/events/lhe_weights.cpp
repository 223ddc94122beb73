#include "io/events/lhe_weights.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "core/support/text.hpp"
#include "io/events/number_text.hpp"

namespace hemera {

namespace {

/// Pythia renames the ids 1001 to 1009 to scale factors of its own choice, so the numbers start above those.
constexpr int last_reserved_id = 2000;
constexpr std::string_view closing_tag = " </wgt>\n";

std::string in_attribute(std::string_view text) {
    std::string result = xml_escaped(text);
    for (std::size_t at = 0; (at = result.find_first_of("\">", at)) != std::string::npos;)
        result.replace(at, 1, result[at] == '>' ? "&gt;" : "&quot;");
    return result;
}

}  // namespace

LheWeights::LheWeights(const std::vector<NamedWeight>& names, const WeightedFile& file)
    : last_number_(std::max(last_reserved_id, file.highest_id)) {
    for (const NamedWeight& name : names)
        last_number_ = std::max<std::int64_t>(last_number_, to_integer(name.id).value_or(0));
    declare_scales(names, file);
    declare_pdfs(names);
    declare_by_name(names);
    enter_group("");
}

void LheWeights::declare_scales(const std::vector<NamedWeight>& names, const WeightedFile& file) {
    const std::string group = R"(name="scale_variation" combine="envelope")";
    const auto is_numbered = [](const NamedWeight& name) { return name.kind != NamedWeight::Kind::parameters; };
    if (!file.has_scale_group && std::ranges::any_of(names, is_numbered)) {
        enter_group(group);
        declare_numbered({.id = "MUR1_MUF1", .lhapdf_id = file.lhapdf_id}, std::nullopt, "MUR1_MUF1");
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i].kind != NamedWeight::Kind::scales) continue;
        enter_group(group);
        declare_numbered(names[i], i, names[i].id);
    }
}

void LheWeights::declare_pdfs(const std::vector<NamedWeight>& names) {
    for (std::size_t i = 0; i < names.size(); ++i) {
        const NamedWeight& name = names[i];
        if (name.kind != NamedWeight::Kind::pdf) continue;
        enter_group(fmt::format(R"(name="{}" combine="{}")", in_attribute(name.set), in_attribute(name.error_type)));
        declare_numbered(
            name, i,
            fmt::format("PDF={} MemberID={} {}", std::max(name.lhapdf_id - name.member, 0), name.member, name.id));
    }
}

/// CMSSW finds neither the group "mg_reweighting" nor its weights if they have any further attribute.
void LheWeights::declare_by_name(const std::vector<NamedWeight>& names) {
    for (const bool are_parameters : {true, false}) {
        for (std::size_t i = 0; i < names.size(); ++i) {
            if ((names[i].kind == NamedWeight::Kind::parameters) != are_parameters) continue;
            enter_group(are_parameters ? R"(name="mg_reweighting")" : "");
            declare(names[i].id, i, "", names[i].id);
        }
    }
}

void LheWeights::declare_numbered(const NamedWeight& name, std::optional<std::size_t> index,
                                  const std::string& description) {
    declare(std::to_string(++last_number_), index,
            fmt::format(R"( MUR="{}" MUF="{}" PDF="{}")", name.renormalisation, name.factorisation, name.lhapdf_id),
            description);
}

void LheWeights::declare(const std::string& id, std::optional<std::size_t> index, const std::string& attributes,
                         const std::string& description) {
    declarations_ +=
        fmt::format("<weight id=\"{}\"{}> {} </weight>\n", in_attribute(id), attributes, in_attribute(description));
    using Original = decltype(originals_)::value_type;
    auto first = std::ranges::find(originals_, index, &Original::first);
    if (first == originals_.end()) first = originals_.emplace(first, index, entries_.size());
    entries_.push_back({.tags = fmt::format("{}<wgt id=\"{}\">", entries_.empty() ? "" : closing_tag, in_attribute(id)),
                        .index = index,
                        .original = first->second});
}

void LheWeights::enter_group(const std::string& attributes) {
    if (attributes == open_group_) return;
    if (!open_group_.empty()) declarations_ += "</weightgroup>\n";
    if (!attributes.empty()) declarations_ += fmt::format("<weightgroup {}>\n", attributes);
    open_group_ = attributes;
}

void LheWeights::append(std::string& text, double own_weight, const std::vector<double>& weights, Repeats* repeats) {
    if (entries_.empty()) return;
    const std::size_t start = text.size() + (repeats != nullptr ? repeats->bytes_before_piece : 0);
    const std::size_t distance = start - std::exchange(last_start_, start);
    if (places_.empty() || !fill_in(own_weight, weights)) {
        lay_out(own_weight, weights);
    } else if (repeats != nullptr && distance <= KnownRepeat::farthest) {
        list_repeats(text.size(), distance, repeats->in_piece);
    }
    text += event_text_;
}

void LheWeights::lay_out(double own_weight, const std::vector<double>& weights) {
    std::array<char, room_for_number> number{};
    event_text_.clear();
    places_.clear();
    for (const Entry& entry : entries_) {
        const std::string_view digits(
            number.data(), put_scientific(number.data(), entry.index ? weights[*entry.index] : own_weight, 8));
        event_text_ += entry.tags;
        places_.push_back({event_text_.size(), digits.size(), entry.original, entry.tags.size()});
        event_text_ += digits;
    }
    event_text_ += closing_tag;
}

/// A positive number has 15 letters, and the space of the closing tag follows it. A negative number has 16.
bool LheWeights::fill_in(double own_weight, const std::vector<double>& weights) {
    constexpr std::size_t copied = 16;
    constexpr std::size_t exponent_length = 4;
    char* const text = event_text_.data();
    for (const auto& [index, entry] : originals_) {
        Place& place = places_[entry];
        char* const number = text + place.start;
        const double weight = index ? weights[*index] : own_weight;
        if (place.length != (number[1] == '-' ? copied : copied - 1)) return false;
        place.unchanged_end = exponent_length;
        if (replace_digits(number, weight)) continue;
        std::array<char, room_for_number> other{};
        if (put_scientific(other.data(), weight, 8) != &other[place.length]) return false;
        std::memcpy(number, other.data(), place.length);
        place.unchanged_end = 0;
    }
    // The copies come last, since a processor is slow to read letters that it has only just written.
    for (const Place& place : places_) {
        if (const std::size_t original = places_[place.original].start; original != place.start)
            std::memcpy(text + place.start, text + original, copied);
    }
    return true;
}

/// The tags, and the space that starts each number, are those of the event before, which is `distance` back.
void LheWeights::list_repeats(std::size_t start, std::size_t distance, std::vector<KnownRepeat>& repeats) const {
    const std::size_t before = repeats.size();
    repeats.resize(before + 2 * entries_.size() - originals_.size());
    KnownRepeat* next = &repeats[before];
    const auto add = [&](std::size_t first, std::size_t end, std::size_t back) {
        *next++ = {static_cast<std::uint32_t>(start + first),
                   static_cast<std::uint16_t>(std::min(end - first, KnownRepeat::longest)),
                   static_cast<std::uint16_t>(back)};
    };
    for (std::size_t unchanged = 0; const auto& [number, length, original, tags, unchanged_end] : places_) {
        add(number - tags - std::exchange(unchanged, unchanged_end), number + 1, distance);
        if (const std::size_t back = number - places_[original].start; back > 0) add(number + 1, number + length, back);
    }
}

}  // namespace hemera
