#include "io/point_reader.hpp"

#include <nlohmann/json.hpp>

#include "io/event.hpp"
#include "io/line_reader.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

using Visit = std::function<void(const ExternalPoint&)>;

constexpr std::size_t max_json_megabytes = 256;
constexpr int max_json_nesting = 64;

void read_json(LineReader& lines, std::string text, const Visit& visit) {
    const std::string name = lines.path().string();
    while (const auto line = lines.next()) {
        text += *line;
        if (text.size() > max_json_megabytes << 20) {
            throw InputError("{}: a JSON file may hold at most {} MB. Split it, or use LHE.", name, max_json_megabytes);
        }
    }
    std::string place = name;
    try {
        const auto limit_nesting = [&](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
            if (depth > max_json_nesting)
                throw InputError("{}: JSON may nest at most {} levels deep.", name, max_json_nesting);
            return true;
        };
        const nlohmann::json document = nlohmann::json::parse(text, limit_nesting);
        std::size_t count = 0;
        for (const nlohmann::json& entry : document.at("points").get_ref<const nlohmann::json::array_t&>()) {
            ExternalPoint point{place = fmt::format("{}: point {}", name, ++count)};
            for (const std::vector<double>& p : entry.at("momenta").get<std::vector<std::vector<double>>>()) {
                if (p.size() != 4)
                    throw InputError("{}: a momentum has {} numbers. Write [E, px, py, pz].", place, p.size());
                point.momenta.push_back(FourVector<double>::from(p));
            }
            visit(point);
        }
    } catch (const nlohmann::json::exception& error) {
        const std::string_view cause = error.what();
        throw InputError(R"({}: {}. Expected {{"points": [{{"momenta": [[E, px, py, pz], ...]}}, ...]}}.)", place,
                         excerpt(cause.substr(cause.find(' ') + 1)));
    }
}

/// The next `count` numbers of an event, whose lines may be wrapped.
std::vector<double> read_numbers(LineReader& lines, std::size_t count) {
    std::vector<double> numbers;
    while (numbers.size() < count) {
        const auto line = lines.next();
        if (!line) throw InputError("{}: the file ends inside an event. Is it complete?", lines.place());
        for (const std::string_view word : split(line->substr(0, line->find('#')))) {
            const std::optional<double> number = to_number(word);
            if (!number)
                throw InputError("{}: expected a number in the event, but found '{}'. Repair the file.", lines.place(),
                                 excerpt(word));
            numbers.push_back(*number);
        }
    }
    if (numbers.size() > count)
        throw InputError("{}: expected {} numbers in a row of the event. Repair the file.", lines.place(), count);
    return numbers;
}

ExternalPoint read_event(LineReader& lines) {
    ExternalPoint point{lines.place()};
    const double particles = read_numbers(lines, 6)[0];
    for (std::size_t i = 0; static_cast<double>(i) < particles; ++i) {
        const std::vector<double> row = read_numbers(lines, 13);
        if (row[1] != +Event::incoming && row[1] != +Event::outgoing) continue;
        if (std::abs(row[0]) > 2e9) throw InputError("{}: {} is no PDG code. Repair the file.", lines.place(), row[0]);
        const auto at = static_cast<std::ptrdiff_t>(row[1] == +Event::incoming ? point.incoming++ : point.pdgs.size());
        point.pdgs.insert(point.pdgs.begin() + at, static_cast<int>(row[0]));
        point.momenta.insert(point.momenta.begin() + at, {row[9], row[6], row[7], row[8]});
    }
    return point;
}

void read_lhe(LineReader& lines, const Visit& visit) {
    bool opened = false;
    bool initialised = false;
    while (const auto line = lines.next()) {
        const std::string_view text = trimmed(*line);
        opened = opened || text.find("<LesHouchesEvents") != std::string_view::npos;
        initialised = initialised || (opened && text.find("</init>") != std::string_view::npos);
        if (!initialised) continue;
        if (text.find("</LesHouchesEvents") != std::string_view::npos) return;
        if (text.starts_with("<event>") || text.starts_with("<event ")) {
            throw_if_interrupted();
            visit(read_event(lines));
        }
    }
    if (!opened)
        throw InputError("{}: this is neither JSON nor a Les Houches event file. Give one of those.",
                         lines.path().string());
    throw InputError("{}: the file ends before </LesHouchesEvents>. Is it complete?", lines.place());
}

}  // namespace

void read_points(const std::filesystem::path& path, const Visit& visit) {
    LineReader lines(path);
    std::string empty_lines;
    std::optional<std::string_view> first;
    while ((first = lines.next()) && trimmed(*first).empty()) empty_lines += '\n';
    if (!first) throw InputError("{}: the file is empty. Give momenta as JSON or LHE.", path.string());
    const bool is_json = trimmed(*first).starts_with('{') || trimmed(*first).starts_with('[');
    lines.put_back();
    is_json ? read_json(lines, empty_lines, visit) : read_lhe(lines, visit);
}

}  // namespace hemera
