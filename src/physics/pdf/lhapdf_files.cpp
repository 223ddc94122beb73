#include "physics/pdf/lhapdf_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string_view>;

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
                entries_.insert_or_assign(entry.first.as<std::string>(), YAML::Clone(entry.second));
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

/// Whether the values are positive, finite and never falling. A knot may be repeated.
bool are_knots(const std::vector<double>& values) {
    return !values.empty() && values[0] > 0 && std::ranges::is_sorted(values) &&
           std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

/// The places of the knots that bound an interval of some length. So a repeated knot is kept twice inside the grid, and
/// once at its edge.
std::vector<std::size_t> bounding_knots(const std::vector<double>& knots) {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < knots.size(); ++i) {
        if ((i > 0 && knots[i - 1] < knots[i]) || (i + 1 < knots.size() && knots[i] < knots[i + 1]))
            places.push_back(i);
    }
    return places;
}

std::vector<double> picked(const std::vector<double>& values, const std::vector<std::size_t>& places) {
    std::vector<double> kept;
    kept.reserve(places.size());
    for (const std::size_t place : places) kept.push_back(values[place]);
    return kept;
}

void keep_bounding_knots(PdfData& data) {
    const std::vector<std::size_t> in_x = bounding_knots(data.x);
    const std::vector<std::size_t> in_q = bounding_knots(data.q_squared);
    const std::size_t flavours = data.flavours.size();
    std::vector<double> values;
    for (const std::size_t q : in_q) {
        for (const std::size_t i : in_x) {
            const auto row = std::span(data.values).subspan((q * data.x.size() + i) * flavours, flavours);
            values.insert(values.end(), row.begin(), row.end());
        }
    }
    data.values = std::move(values);
    data.x = picked(data.x, in_x);
    data.q_squared = picked(data.q_squared, in_q);
}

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

bool is_separator(std::string_view line) {
    return trimmed(line) == "---";
}

/// Reads the subgrids that follow a member's header. Each has a line of x knots, one of Q knots and one of flavours,
/// and then a line of values for each pair of knots.
class GridReader {
  public:
    GridReader(const Lines& lines, std::size_t first, const fs::path& path)
        : lines_(lines), next_(first), path_(path) {}

    void read_into(PdfData& data) {
        do {
            read_subgrid(data);
        } while (skip_empty_lines());
        keep_bounding_knots(data);
        if (data.x.empty() || data.q_squared.empty()) fail("the grid needs two different knots in x and in Q");
    }

  private:
    [[noreturn]] void fail(std::string_view cause) const {
        throw InputError("{}:{}: {}. Install the PDF set again.", path_.string(), next_, cause);
    }

    bool skip_empty_lines() {
        while (next_ < lines_.size() && (trimmed(lines_[next_]).empty() || trimmed(lines_[next_])[0] == '#')) ++next_;
        return next_ < lines_.size();
    }

    std::string_view line() {
        if (!skip_empty_lines()) fail("the grid ends too early");
        return lines_[next_++];
    }

    std::vector<double> numbers() {
        std::vector<double> values;
        for (const std::string_view word : split(line())) {
            const std::optional<double> value = to_number(word);
            if (!value) fail("expected a number, but found '" + excerpt(word) + "'");
            values.push_back(*value);
        }
        return values;
    }

    void read_subgrid(PdfData& data) {
        const bool is_first = data.x.empty();
        const std::vector<double> x = numbers();
        if (!are_knots(x) || !(is_first || x == data.x))
            fail("the x knots must rise, and be the same in every subgrid");
        const std::vector<double> scales = numbers();
        if (!are_knots(scales) || !(is_first || scales[0] * scales[0] == data.q_squared.back())) {
            fail("the Q knots must rise, from where the last subgrid ended");
        }
        std::vector<int> flavours;
        for (const double code : numbers()) {
            if (std::abs(code) > 1e8) fail("a flavour is no PDG code");
            flavours.push_back(code == 0 ? 21 : static_cast<int>(code));
        }
        if (!is_first && flavours != data.flavours) fail("the flavours differ between subgrids");
        if (x.size() * scales.size() > lines_.size() - next_) fail("the grid ends too early for these knots");

        std::vector<std::vector<double>> rows;
        while (rows.size() < x.size() * scales.size()) {
            if (rows.emplace_back(numbers()).size() != flavours.size())
                fail(fmt::format("expected {} values", flavours.size()));
        }
        if (skip_empty_lines() && !is_separator(line())) fail("expected '---' after the subgrid");
        for (std::size_t q = 0; q < scales.size(); ++q) {
            data.q_squared.push_back(scales[q] * scales[q]);
            for (std::size_t i = 0; i < x.size(); ++i) {
                const std::vector<double>& row = rows[i * scales.size() + q];
                data.values.insert(data.values.end(), row.begin(), row.end());
            }
        }
        data.x = x;
        data.flavours = std::move(flavours);
    }

    const Lines& lines_;
    std::size_t next_;
    const fs::path& path_;
};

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

}  // namespace

std::vector<std::string> pdf_members(const std::string& name, std::vector<fs::path> folders) {
    if (name.find('/') != std::string::npos) return {name};
    std::vector<std::string> members(pdf_set_info(name, std::move(folders)).members);
    for (std::size_t i = 0; i < members.size(); ++i) members[i] = fmt::format("{}/{}", name, i);
    return members;
}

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

PdfData read_pdf(const std::string& name, std::vector<fs::path> folders) {
    const std::size_t slash = name.find('/');
    const std::string set = name.substr(0, slash);
    const int member = slash == std::string::npos ? 0 : to_integer(name.substr(slash + 1)).value_or(-1);
    if (member < 0) {
        throw InputError(
            "cannot read the PDF name '{}'. Write SET or SET/MEMBER, and put its folder in LHAPDF_DATA_PATH.",
            excerpt(name));
    }
    const fs::path folder = find_set(set, folders);
    const std::map<int, std::string> index = set_index(with_lhapdf_path(std::move(folders)));
    const fs::path info = folder / (set + ".info");
    const fs::path grid = folder / fmt::format("{}_{:04}.dat", set, member);

    Metadata metadata = description_of(folder);
    const std::string text = read_text(grid, "PDF member", 256);
    const Lines lines = lines_of(text);
    const auto header_end = std::ranges::find_if(lines, is_separator);
    if (header_end == lines.end())
        throw InputError("{}: no '---' ends the header. Install the PDF set again.", grid.string());
    metadata.add(fmt::format("{}", fmt::join(lines.begin(), header_end, "\n")), grid);

    PdfData data = at_place(info.string(), [&] {
        const auto choice = [&](const std::string& key, const std::vector<std::string>& supported) {
            std::string value = lower_case(metadata.get(key, supported[0]));
            if (std::ranges::count(supported, value) > 0) return value;
            throw InputError("{} '{}' is not supported, only {}. Use another set.", key, excerpt(value),
                             fmt::join(supported, " or "));
        };
        choice("Format", {"lhagrid1"});
        choice("Interpolator", {"logcubic"});
        choice("Particle", {"2212"});
        const std::optional<int> first = first_id(set, metadata, index);
        return PdfData{.lhapdf_id = first ? *first + member : 0,
                       .force_positive = metadata.get("ForcePositive", 0),
                       .freezes_outside = choice("Extrapolator", {"continuation", "nearest"}) == "nearest",
                       .alpha_s = strong_coupling_of(metadata)};
    });
    GridReader(lines, static_cast<std::size_t>(header_end - lines.begin()) + 1, grid).read_into(data);
    return data;
}

}  // namespace hemera
