// Reads events from a Les Houches event file.
#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/events/event_reader.hpp"
#include "io/streams/number_row.hpp"

namespace hemera {

namespace {

/// Real files are seldom valid XML, so only the tags that frame the events are heeded.
class LheReader : public EventReader {
  public:
    LheReader(LineReader& lines, std::vector<std::string> weight_ids)
        : lines_(lines), weight_ids_(std::move(weight_ids)) {}

    bool next(Event& event) override {
        if (!find_event()) return false;
        line_ = lines_.number();
        event.number = ++count_;
        read_row(6);
        event.process = static_cast<int>(std::clamp(row_[1], -2e9, 2e9));
        event.weight = row_[2];
        event.scale = row_[3];
        event.particles.resize(particle_count(lines_, row_[0]));
        for (Event::Particle& particle : event.particles) {
            read_row(numbers_per_particle);
            particle = {.pdg = whole_number(lines_, row_[0], "PDG code"),
                        .status = whole_number(lines_, row_[1], "status"),
                        .mothers = {static_cast<int>(std::clamp(row_[2], 0.0, 2e9)),
                                    static_cast<int>(std::clamp(row_[3], 0.0, 2e9))},
                        .momentum = {row_[9], row_[6], row_[7], row_[8]},
                        .mass = row_[10],
                        .helicity = std::abs(row_[12]) <= 2 && row_[12] == std::trunc(row_[12])
                                        ? static_cast<int>(row_[12])
                                        : Event::Particle().helicity};
        }
        refuse_further_particle(event.particles.size());
        if (!weight_ids_.empty()) read_weights(event.weights);
        return true;
    }

    std::size_t line() const override { return line_; }

  private:
    enum class Part : std::uint8_t { before, header, events, after };
    static constexpr std::size_t numbers_per_particle = 13;

    /// Reads lines until one has text that is still unread, and returns false at the end of the file.
    bool has_rest() {
        while (rest_.empty()) {
            const std::optional<std::string_view> line = lines_.next();
            if (!line) return false;
            rest_ = trimmed(*line);
        }
        return true;
    }

    /// Moves behind the next `mark`, or to the end of the file.
    void skip_past(std::string_view mark) {
        for (; has_rest(); rest_ = {}) {
            if (const std::size_t at = rest_.find(mark); at != std::string_view::npos)
                return rest_.remove_prefix(at + mark.size());
        }
    }

    bool find_event() {
        for (skip_past("<"); has_rest(); skip_past("<")) {
            const std::string_view tag = rest_.substr(0, rest_.find_first_of("> \t"));
            if (tag == "LesHouchesEvents") {
                if (part_ == Part::events) refuse_unfinished();
                part_ = Part::header;
            } else if (part_ == Part::header && tag == "/init") {
                part_ = Part::events;
            } else if (part_ == Part::events && tag.starts_with("!--")) {
                skip_past("-->");
            } else if (part_ == Part::events && tag == "/LesHouchesEvents") {
                part_ = Part::after;
            } else if (part_ == Part::events && tag == "event") {
                skip_past(">");
                return true;
            } else if (part_ == Part::after && tag == "event") {
                throw InputError("{}: an event follows </LesHouchesEvents>. Move that tag to the end.", lines_.place());
            }
        }
        if (part_ == Part::before) {
            throw InputError(
                "{}: this is no Les Houches event file, since it lacks <LesHouchesEvents>. Is it the "
                "right file?",
                lines_.path().string());
        }
        if (part_ != Part::after) refuse_unfinished();
        return false;
    }

    [[noreturn]] void refuse_unfinished() const {
        throw InputError("{}: the file ends before {}. Is it complete?", lines_.place(),
                         part_ == Part::header ? "</init>" : "</LesHouchesEvents>");
    }

    /// A row may be wrapped over several lines.
    void read_row(std::size_t count) {
        row_.clear();
        while (row_.size() < count) {
            if (!has_rest()) throw InputError("{}: the file ends inside an event. Is it complete?", lines_.place());
            if (rest_.starts_with("<!--")) {
                skip_past("-->");
                continue;
            }
            // A tag that comes too early is taken for a number, and so refused.
            const std::size_t end = std::min({rest_.find('#'), rest_.find('<', 1), rest_.size()});
            append_numbers(lines_, rest_.substr(0, end), row_);
            rest_.remove_prefix(rest_.substr(end).starts_with('#') ? rest_.size() : end);
        }
        if (row_.size() > count)
            throw InputError("{}: expected {} numbers in a row of the event. Repair the file.", lines_.place(), count);
    }

    void refuse_further_particle(std::size_t count) {
        if (!has_rest() || rest_.starts_with('<') || rest_.starts_with('#')) return;
        const std::vector<std::string_view> words = split(rest_.substr(0, rest_.find('#')));
        if (words.size() == numbers_per_particle && to_integer(words[0]) && to_integer(words[1]))
            throw InputError("{}: the event has more than its {} particles. Repair the file.", lines_.place(), count);
    }

    void read_weights(std::vector<double>& weights) {
        weights.assign(weight_ids_.size(), NAN);
        for (skip_past("<"); has_rest() && !rest_.starts_with("/event"); skip_past("<")) {
            if (!rest_.starts_with("wgt")) continue;
            const auto id = std::ranges::find(weight_ids_, xml_attribute(rest_, "id"));
            skip_past(">");
            if (id != weight_ids_.end() && has_rest())
                weights[id - weight_ids_.begin()] = to_number(trimmed(rest_.substr(0, rest_.find('<')))).value_or(NAN);
        }
        const auto absent = std::ranges::find_if(weights, [](double weight) { return std::isnan(weight); });
        if (absent != weights.end())
            throw InputError("{}: the event has no number as its weight '{}'. Repair the file.", lines_.place(line_),
                             excerpt(weight_ids_[absent - weights.begin()]));
    }

    LineReader& lines_;
    std::vector<std::string> weight_ids_;
    /// The part of the current line that has not been read yet.
    std::string_view rest_;
    std::vector<double> row_;
    Part part_ = Part::before;
    std::int64_t count_ = 0;
    std::size_t line_ = 0;
};

}  // namespace

std::unique_ptr<EventReader> read_lhe(LineReader& lines, std::vector<std::string> weight_ids) {
    return std::make_unique<LheReader>(lines, std::move(weight_ids));
}

std::string xml_attribute(std::string_view tag, std::string_view name) {
    tag = tag.substr(0, tag.find('>'));
    const std::string lower = lower_case(tag);
    for (std::size_t sign = 0; (sign = tag.find('=', sign + 1)) != std::string_view::npos;) {
        const std::vector<std::string_view> before = split(std::string_view(lower).substr(0, sign));
        const std::string_view value = trimmed(tag.substr(sign + 1));
        if (!before.empty() && before.back() == name && !value.empty())
            return std::string(trimmed(value.substr(1, value.find(value[0], 1) - 1)));
    }
    return "";
}

}  // namespace hemera
