#include "input/tracking/conditions.hpp"

#include <fmt/ranges.h>

namespace hemera {

Conditions::Conditions(const Entry& card, const std::filesystem::path& card_path,
                       std::vector<std::filesystem::path>& files)
    : folder_(card_path.parent_path()), place_(card_path.string()), files_(files) {
    const Entry* given = card.find("conditions");
    if (given == nullptr) return;
    folder_ = given->path();
    place_ = given->place();
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder_, ignored)) {
        throw InputError("{}: there is no folder '{}'. Name that of the detector's modules by --set conditions=FOLDER.",
                         place_, folder_.string());
    }
    if (PatatrackFolder::is_one(folder_)) patatrack_.emplace(folder_, files);
}

std::optional<std::filesystem::path> Conditions::find(const Entry& section,
                                                      const std::vector<std::string>& usual) const {
    if (const Entry* named = section.find("file")) return files_.emplace_back(named->path());
    for (const std::string& name : usual) {
        if (const auto path = find_table(folder_, name)) return files_.emplace_back(*path);
    }
    return std::nullopt;
}

std::filesystem::path Conditions::require(const Entry& section, const std::vector<std::string>& usual) const {
    if (auto path = find(section, usual)) return *std::move(path);
    throw InputError("{}: the folder '{}' has no {}. Name the right one by --set conditions=FOLDER.", place_,
                     folder_.empty() ? "." : folder_.string(), fmt::join(usual, " or "));
}

}  // namespace hemera
