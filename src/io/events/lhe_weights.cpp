#include "io/events/lhe_weights.hpp"

#include <algorithm>
#include <cstring>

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
    const auto [first, is_first] = originals_.try_emplace(index, entries_.size());
    entries_.push_back({.tags = fmt::format("{}<wgt id=\"{}\">", entries_.empty() ? "" : closing_tag, in_attribute(id)),
                        .index = index,
                        .original = is_first ? std::nullopt : std::optional(first->second)});
    room_.append(entries_.back().tags.size() + room_for_number, ' ');
}

void LheWeights::enter_group(const std::string& attributes) {
    if (attributes == open_group_) return;
    if (!open_group_.empty()) declarations_ += "</weightgroup>\n";
    if (!attributes.empty()) declarations_ += fmt::format("<weightgroup {}>\n", attributes);
    open_group_ = attributes;
}

void LheWeights::append(std::string& text, double own_weight, const std::vector<double>& weights,
                        std::vector<KnownRepeat>* repeats) {
    constexpr std::size_t longest_number = 17;
    if (entries_.empty()) return;
    std::swap(places_, earlier_places_);
    places_.resize(entries_.size());
    char* const room = room_.data();
    const std::size_t offset = text.size();
    char* at = room;
    for (Place* place = places_.data(); const auto& [tags, index, original] : entries_) {
        char* const number = std::ranges::copy(tags, at).out;
        if (original) {
            std::memmove(number, room + (places_[*original].start - offset), longest_number);
            at = number + places_[*original].length;
        } else {
            at = put_scientific(number, index ? weights[*index] : own_weight, 8);
        }
        *place++ = {offset + static_cast<std::size_t>(number - room), static_cast<std::size_t>(at - number)};
    }
    text.append(room, at).append(closing_tag);
    if (repeats != nullptr && !earlier_places_.empty()) list_repeats(text, *repeats);
}

/// The tags are those of the event before. So is the space that starts a number, and mostly the exponent that ends it.
void LheWeights::list_repeats(std::string_view text, std::vector<KnownRepeat>& repeats) const {
    constexpr std::size_t exponent_length = 4;
    if (places_[0].start - earlier_places_[0].start > KnownRepeat::farthest) return;
    const auto add = [&](std::size_t start, std::size_t end, std::size_t distance) {
        if (distance > KnownRepeat::farthest) return;
        repeats.push_back({static_cast<std::uint32_t>(start),
                           static_cast<std::uint16_t>(std::min(end - start, KnownRepeat::longest)),
                           static_cast<std::uint16_t>(distance)});
    };
    bool follows_new_number = false;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
        const auto [number, length] = places_[i];
        const std::size_t distance = number - earlier_places_[i].start;
        const std::size_t tags = number - entries_[i].tags.size();
        const char* const exponent = &text[tags - (follows_new_number ? exponent_length : 0)];
        const bool has_same_exponent =
            follows_new_number && std::memcmp(exponent, exponent - distance, exponent_length) == 0;
        add(tags - (has_same_exponent ? exponent_length : 0), number + 1, distance);
        const std::optional<std::size_t>& original = entries_[i].original;
        if (original) add(number + 1, number + length, number - places_[*original].start);
        follows_new_number = !original && length > exponent_length;
    }
}

}  // namespace hemera
