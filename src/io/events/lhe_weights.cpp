#include "io/events/lhe_weights.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/support/text.hpp"
#include "io/events/number_text.hpp"

namespace hemera {

namespace {

/// Pythia renames the ids 1001 to 1009 to scale factors of its own choice, so the numbers start above those.
constexpr int last_reserved_id = 2000;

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
    entries_.push_back({fmt::format("<wgt id=\"{}\">", in_attribute(id)), index});
}

void LheWeights::enter_group(const std::string& attributes) {
    if (attributes == open_group_) return;
    if (!open_group_.empty()) declarations_ += "</weightgroup>\n";
    if (!attributes.empty()) declarations_ += fmt::format("<weightgroup {}>\n", attributes);
    open_group_ = attributes;
}

void LheWeights::append(std::string& text, double own_weight, const std::vector<double>& weights) const {
    std::array<char, room_for_number> number{};
    for (const auto& [opening_tag, index] : entries_) {
        const char* const end = put_scientific(number.data(), index ? weights[*index] : own_weight, 8);
        text.append(opening_tag).append(number.data(), end - number.data()).append(" </wgt>\n");
    }
}

}  // namespace hemera
