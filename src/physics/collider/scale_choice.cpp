#include "physics/collider/scale_choice.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::string_view clustering_word = "clustering";

}  // namespace

std::optional<double> clustering_factor(const UserFormula& scale) {
    std::string text = lower_case(scale.text);
    std::erase(text, ' ');
    const std::size_t at = text.find(clustering_word);
    if (at == std::string::npos) return std::nullopt;
    const std::string before = text.substr(0, at);
    const std::string after = text.substr(at + clustering_word.size());
    double factor = 0;
    if (before.empty() && after.empty()) factor = 1;
    if (before.ends_with('*') && after.empty()) factor = to_number(before.substr(0, at - 1)).value_or(0);
    if (before.empty() && after.starts_with('*')) factor = to_number(after.substr(1)).value_or(0);
    if (before.empty() && after.starts_with('/')) factor = 1 / to_number(after.substr(1)).value_or(-1);
    if (factor >= 1e-3 && factor <= 1e3) return factor;
    throw InputError(
        "{}{}the scale '{}' is not supported. Write clustering alone, or with a factor between 0.001 and 1000, as in "
        "2*clustering or clustering/2.",
        scale.place, scale.place.empty() ? "" : ": ", excerpt(scale.text));
}

std::string clustering_times(double factor) {
    return factor == 1 ? std::string(clustering_word) : fmt::format("{}*{}", factor, clustering_word);
}

bool has_clustered_scale(const Collider& collider) {
    const auto is_clustered = [](const UserFormula& scale) { return clustering_factor(scale).has_value(); };
    return std::ranges::count_if(collider.factorisation_scales, is_clustered) > 0 || is_clustered(collider.scale);
}

bool has_single_scale(const Collider& collider) {
    return !has_clustered_scale(collider) &&
           std::ranges::count(collider.factorisation_scales, collider.scale.text, &UserFormula::text) == 2;
}

}  // namespace hemera
