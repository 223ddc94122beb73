#include "physics/pdf/lhapdf_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "physics/pdf/lhapdf_grid.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

/// The YAML keys that describe a PDF. A later text overrides an earlier one, as a member's header does the .info file.
class Metadata {
  public:
    void add(const std::string& text, const fs::path& source) {
        // The YAML parser reads to the end of nested lists before it counts their depth, so the depth is tested here.
        constexpr int max_nesting = 64;
        for (int depth = 0; const char letter : text) {
            if (letter == ']' || letter == '}') depth = std::max(depth - 1, 0);
            if ((letter == '[' || letter == '{') && ++depth > max_nesting)
                throw InputError("{}: YAML may nest at most {} levels deep. Install the PDF set again.",
                                 source.string(), max_nesting);
        }
        try {
            for (const auto& entry : YAML::Load(text)) {
                // Assigning to a node would also change the copies of this object, which share it.
                const auto key = entry.first.as<std::string>();
                entries_.erase(key);
                entries_.emplace(key, YAML::Clone(entry.second));
            }
        } catch (const YAML::Exception& error) {
            throw InputError("{}:{}: {}. Install the PDF set again.", source.string(), error.mark.line + 1, error.msg);
        }
    }

    bool has(const std::string& key) const { return entries_.contains(key); }

    template <class Value>
    Value get(const std::string& key) const {
        if (!has(key)) throw InputError("the key {} is missing. Add it, or install the PDF set again.", key);
        try {
            return entries_.at(key).as<Value>();
        } catch (const YAML::Exception&) {
            throw InputError("cannot read the value of {}. Install the PDF set again.", key);
        }
    }

    template <class Value>
    Value get(const std::string& key, const Value& otherwise) const {
        return has(key) ? get<Value>(key) : otherwise;
    }

  private:
    std::map<std::string, YAML::Node> entries_;
};

StrongCoupling strong_coupling_of(const Metadata& metadata) {
    const std::string type =
        lower_case(metadata.get<std::string>("AlphaS_Type", metadata.has("AlphaS_Qs") ? "ipol" : "analytic"));
    if (type == "ipol") {
        const auto scales = metadata.get<std::vector<double>>("AlphaS_Qs");
        const auto values = metadata.get<std::vector<double>>("AlphaS_Vals");
        if (scales.size() != values.size() || !are_knots(scales) || scales.front() == scales.back() ||
            !std::ranges::all_of(values, [](double a) { return a > 0; })) {
            throw InputError(
                "AlphaS_Qs ({} entries) must rise, and match the positive AlphaS_Vals ({} entries). "
                "Install the PDF set again.",
                scales.size(), values.size());
        }
        const std::vector<std::size_t> places = bounding_knots(scales);
        return {picked(scales, places), picked(values, places)};
    }
    FlavourThresholds thresholds;
    const int most = metadata.get("AlphaS_NumFlavors", metadata.get("NumFlavors", 6));
    if (lower_case(metadata.get("AlphaS_FlavorScheme", metadata.get<std::string>("FlavorScheme", "variable"))) ==
        "fixed") {
        thresholds.fewest = most;
    }
    const std::array<std::pair<std::string, double>, 3> quarks{{{"Charm", 1.29}, {"Bottom", 4.19}, {"Top", 172.9}}};
    for (int flavour = std::max(thresholds.fewest, 3) + 1; flavour <= std::min(most, 6); ++flavour) {
        const auto& [quark, mass] = quarks.at(flavour - 4);
        thresholds.masses.push_back(metadata.get("Threshold" + quark, metadata.get("M" + quark, mass)));
    }
    // For these two types LHAPDF takes the order as the number of loops.
    const int loops = metadata.get<int>("AlphaS_OrderQCD");
    if (loops < 0 || loops > 4) throw InputError("AlphaS_OrderQCD is {}, but only 0 to 4 are supported.", loops);
    thresholds.matching_order = loops;
    if (type == "ode" && metadata.has("AlphaS_MassReference")) {
        return StrongCoupling::running(metadata.get<double>("AlphaS_MassReference"),
                                       metadata.get<double>("AlphaS_Reference"), loops, thresholds);
    }
    if (type == "ode" || loops == 0) {
        return StrongCoupling::running(metadata.get("MZ", 91.1876), metadata.get<double>("AlphaS_MZ"), loops,
                                       thresholds);
    }
    if (type != "analytic")
        throw InputError("unknown AlphaS_Type '{}'. It must be ipol, ode or analytic.", excerpt(type));
    std::map<int, double> lambdas;
    for (int flavours = 3; flavours <= 5; ++flavours) {
        const std::string key = fmt::format("AlphaS_Lambda{}", flavours);
        if (metadata.has(key) || (flavours == 5 && lambdas.empty())) lambdas[flavours] = metadata.get<double>(key);
    }
    return StrongCoupling::analytic(lambdas, loops, thresholds);
}

std::vector<fs::path> with_lhapdf_path(std::vector<fs::path> folders) {
    if (const char* variable = std::getenv("LHAPDF_DATA_PATH")) {
        const std::vector<std::string_view> listed = split(variable, ":");
        folders.insert(folders.begin(), listed.begin(), listed.end());
    }
    return folders;
}

Metadata description_of(const fs::path& folder) {
    const fs::path info = folder / (folder.filename().string() + ".info");
    Metadata metadata;
    metadata.add(read_text(info, "PDF description", 16), info);
    return metadata;
}

/// Lists the sets by the LHAPDF ID of their first member, from the pdfsets.index of every folder. If two folders
/// disagree, the earlier one wins.
std::map<int, std::string> set_index(const std::vector<fs::path>& folders) {
    std::map<int, std::string> sets;
    for (const fs::path& folder : folders) {
        if (std::error_code unreadable; !fs::is_regular_file(folder / "pdfsets.index", unreadable)) continue;
        const std::string text = read_text(folder / "pdfsets.index", "index of PDF sets", 16);
        for (const std::string_view line : lines_of(text)) {
            const std::vector<std::string_view> words = split(line);
            if (const std::optional<int> id = words.size() > 1 ? to_integer(words[0]) : std::nullopt)
                sets.try_emplace(*id, words[1]);
        }
    }
    return sets;
}

/// The LHAPDF ID of a set's first member. As in LHAPDF, the index takes precedence over the set's own description.
std::optional<int> first_id(const std::string& set, const Metadata& metadata, const std::map<int, std::string>& index) {
    const auto listed = std::ranges::find_if(index, [&](const auto& entry) { return entry.second == set; });
    if (listed != index.end()) return listed->first;
    return metadata.has("SetIndex") ? std::optional(metadata.get<int>("SetIndex")) : std::nullopt;
}

fs::path find_set(const std::string& set, std::vector<fs::path> folders) {
    folders = with_lhapdf_path(std::move(folders));
    std::vector<std::string> searched;
    std::vector<std::string> installed;
    for (const fs::path& folder : folders) {
        std::error_code unreadable;
        if (fs::exists(folder / set / (set + ".info"), unreadable)) return folder / set;
        searched.push_back(folder.string());
        for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
            if (entry.is_directory(unreadable)) installed.push_back(entry.path().filename());
        }
    }
    throw InputError(
        "the PDF set '{0}' is not in {1}. {2} Otherwise get it with 'lhapdf install {0}' and add its "
        "parent folder to LHAPDF_DATA_PATH.",
        excerpt(set), fmt::join(searched, " or "), suggestion(set, installed));
}

/// A member's data without its grid.
PdfData settings_of(const Metadata& metadata, int lhapdf_id) {
    const auto choice = [&](const std::string& key, const std::vector<std::string>& supported) {
        std::string value = lower_case(metadata.get(key, supported[0]));
        if (std::ranges::count(supported, value) > 0) return value;
        throw InputError("{} '{}' is not supported, only {}. Use another set.", key, excerpt(value),
                         fmt::join(supported, " or "));
    };
    choice("Format", {"lhagrid1"});
    choice("Interpolator", {"logcubic"});
    choice("Particle", {"2212"});
    return {.lhapdf_id = lhapdf_id,
            .force_positive = metadata.get("ForcePositive", 0),
            .freezes_outside = choice("Extrapolator", {"continuation", "nearest"}) == "nearest",
            .alpha_s = strong_coupling_of(metadata)};
}

}  // namespace

PdfSetInfo pdf_set_info(const std::string& set, std::vector<fs::path> folders) {
    constexpr int max_members = 10000;
    const fs::path folder = find_set(set, std::move(folders));
    const Metadata metadata = description_of(folder);
    const double level = metadata.get("ErrorConfLevel", 0.0);
    return {.folder = folder,
            .members = static_cast<std::size_t>(std::clamp(metadata.get("NumMembers", 1), 1, max_members)),
            .error_type = metadata.get("ErrorType", std::string("unknown")),
            .confidence_level = level > 0 && level < 100 ? std::optional(level) : std::nullopt};
}

std::optional<std::string> pdf_with_id(int lhapdf_id, std::vector<fs::path> folders) {
    folders = with_lhapdf_path(std::move(folders));
    const std::map<int, std::string> index = set_index(folders);
    for (const fs::path& folder : folders) {
        std::error_code unreadable;
        for (const fs::path& set : fs::directory_iterator(folder, unreadable)) {
            if (!fs::exists(set / (set.filename().string() + ".info"), unreadable)) continue;
            const Metadata metadata = description_of(set);
            const std::optional<int> first = first_id(set.filename().string(), metadata, index);
            const long member = first ? static_cast<long>(lhapdf_id) - *first : -1;
            if (member >= 0 && member < metadata.get("NumMembers", 1))
                return set.filename().string() + (member > 0 ? fmt::format("/{}", member) : "");
        }
    }
    return std::nullopt;
}

PdfName::PdfName(const std::string& name) : set(name.substr(0, name.find('/'))) {
    if (set.size() == name.size()) return;
    member = to_integer(name.substr(set.size() + 1));
    if (member.value_or(-1) < 0) {
        throw InputError(
            "cannot read the PDF name '{}'. Write SET or SET/MEMBER, and put its folder in LHAPDF_DATA_PATH.",
            excerpt(name));
    }
}

std::function<PdfData(int)> pdf_set_reader(const std::string& set, std::vector<fs::path> folders) {
    const fs::path folder = find_set(set, folders);
    const std::string info = folder / (set + ".info");
    const Metadata common = description_of(folder);
    const std::map<int, std::string> index = set_index(with_lhapdf_path(std::move(folders)));
    const std::optional<int> first = at_place(info, [&] { return first_id(set, common, index); });
    return [=, yaml_in_use = std::make_shared<std::mutex>()](int member) {
        const fs::path path = folder / fmt::format("{}_{:04}.dat", set, member);
        MemberFile file(path);
        PdfData data = [&] {
            const std::scoped_lock lock(*yaml_in_use);
            Metadata metadata = common;
            metadata.add(file.header(), path);
            return at_place(info, [&] { return settings_of(metadata, first ? *first + member : 0); });
        }();
        file.read_grid_into(data);
        return data;
    };
}

PdfData read_pdf(const std::string& name, std::vector<fs::path> folders) {
    const auto [set, member] = PdfName(name);
    return pdf_set_reader(set, std::move(folders))(member.value_or(0));
}

}  // namespace hemera
