#include "io/events/lhe_edit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/events/event_text.hpp"
#include "io/events/number_text.hpp"
#include "io/streams/number_row.hpp"

namespace hemera {

namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_blank(char letter) {
    return static_cast<unsigned char>(letter) <= ' ';
}

/// The name of the tag that starts at that '<'.
std::string_view tag_at(std::string_view text, std::size_t start) {
    return text.substr(start + 1, text.find_first_of("> \t\r\n", start) - start - 1);
}

/// Removes the next word of a row of numbers from the text, with any comments before it. It is empty at a tag.
std::string_view take_word(std::string_view& text) {
    for (;;) {
        while (!text.empty() && is_blank(text[0])) text.remove_prefix(1);
        if (!text.starts_with('#') && !text.starts_with("<!--")) break;
        const std::string_view end = text[0] == '#' ? "\n" : "-->";
        text.remove_prefix(std::min(text.find(end), text.size() - end.size()) + end.size());
    }
    const auto* end = std::ranges::find_if(text, [](char c) { return is_blank(c) || c == '<' || c == '#'; });
    const std::string_view word(text.begin(), end);
    text.remove_prefix(word.size());
    return word;
}

double number_in(std::string_view word) {
    if (const std::optional<double> number = to_number(word)) return *number;
    if (word.empty()) throw InputError("the event has too few numbers. Repair the file.");
    throw InputError("'{}' is no number. Repair the file.", excerpt(word));
}

int integer_in(std::string_view word) {
    const double number = number_in(word);
    if (number != std::round(number) || std::abs(number) > 2e9)
        throw InputError("'{}' is no whole number. Repair the file.", excerpt(word));
    return static_cast<int>(number);
}

/// Copies a text, and replaces some of its words, which must come in their order.
class WordEditor {
  public:
    WordEditor(std::string& out, std::string_view text) : out_(out), rest_(text) {}

    /// Copies all that comes before this part of the text.
    void copy_up_to(std::string_view part) {
        const auto size = static_cast<std::size_t>(part.begin() - rest_.begin());
        out_ += rest_.substr(0, size);
        rest_.remove_prefix(size);
    }
    void replace(std::string_view word, std::string_view text) {
        copy_up_to(word);
        out_ += text;
        rest_.remove_prefix(word.size());
    }
    void replace_exactly(std::string_view word, double number) {
        std::array<char, room_for_number> digits{};
        replace(word, {digits.data() + 1, put_exact(digits.data(), number + 0.0)});
    }
    void scale(std::string_view word, double factor) {
        if (factor == 1) return;
        std::array<char, room_for_number> digits{};
        replace(word, {digits.data() + 1, put_scientific(digits.data(), number_in(word) * factor, 10)});
    }
    void finish() { out_ += std::exchange(rest_, {}); }

  private:
    std::string& out_;
    std::string_view rest_;
};

void change_row(WordEditor& editor, std::span<const std::string_view> row, const Event::Particle& old,
                const Event::Particle& now) {
    if (now.status != old.status) editor.replace(row[1], std::to_string(now.status));
    if (now.momentum.components() != old.momentum.components()) {
        for (std::size_t word = 6;
             const double value : {now.momentum.x, now.momentum.y, now.momentum.z, now.momentum.e})
            editor.replace_exactly(row[word++], value);
    }
    if (now.mass != old.mass) editor.replace_exactly(row[10], now.mass);
    if (now.helicity != old.helicity) editor.replace(row[12], std::to_string(now.helicity) + ".");
}

/// Changes the weights and the scales that follow an event's particles.
void change_tags(WordEditor& editor, std::string_view tags, double weight_factor, const std::string& new_scales) {
    for (std::size_t at = tags.find('<'); at != nowhere; at = tags.find('<', at + 1)) {
        const std::string_view name = tag_at(tags, at);
        const std::size_t end = tags.find(name.starts_with("!--") ? "-->" : ">", at);
        if (end == nowhere) return;
        const std::string_view tag = tags.substr(at, end - at);
        if (name == "scales" && tag.find("pt_clust_") != nowhere)
            editor.replace(tags.substr(tag.ends_with('/') ? end - 1 : end, 0), new_scales);
        std::string_view content = tags.substr(end + 1);
        if (weight_factor != 1 && (name == "wgt" || name == "weights" || name == "weight") && !tag.ends_with('/')) {
            for (std::string_view word; !(word = take_word(content)).empty();) editor.scale(word, weight_factor);
        }
        if (name.starts_with("!--")) at = end;
    }
}

/// The word that starts after the first `mark` behind `label`. It is empty if there is none, or if it is no number.
std::string_view number_after(std::string_view text, std::string_view label, std::string_view marks) {
    const std::size_t mark = text.find_first_of(marks, text.find(label));
    if (mark == nowhere) return {};
    const std::size_t start = std::min(text.find_first_not_of(" \t", mark + 1), text.size());
    const std::string_view word = text.substr(start, text.find_first_of(" \t\r\n<\"'", start) - start);
    return to_number(word) ? word : std::string_view();
}

/// The position of the last <init>, with or without attributes.
std::size_t start_of_init(std::string_view header) {
    std::size_t at = header.rfind("<init");
    while (at != nowhere && at > 0 && tag_at(header, at) != "init") at = header.rfind("<init", at - 1);
    return at;
}

}  // namespace

LheSplitter::LheSplitter(const std::filesystem::path& path) : lines_(path), header_(lines_) {
    constexpr std::string_view closing = "</init>";
    const std::size_t end = header_.text.find(closing) + closing.size();
    unread_ = header_.text.substr(end);
    header_.text.resize(end);
}

std::size_t LheSplitter::find(std::string_view mark, std::size_t start) {
    constexpr std::size_t most_megabytes = 64;
    for (;;) {
        if (const std::size_t at = unread_.find(mark, start); at != nowhere) return at;
        start = std::max(start, unread_.size());
        const std::optional<std::string_view> line = lines_.next();
        if (!line) return nowhere;
        if (unread_.size() > most_megabytes << 20U)
            throw InputError("{}: no event has ended for {} MB. Repair the file.", lines_.place(), most_megabytes);
        unread_ += *line;
    }
}

std::optional<LhePiece> LheSplitter::next() {
    for (std::size_t at = find("<", 0); at != nowhere; at = at == nowhere ? at : find("<", at + 1)) {
        const std::string_view tag = tag_at(unread_, at);
        if (tag == "eventgroup")
            throw InputError("{}: groups of events with counter-events cannot be decayed. Give a file for a shower.",
                             lines_.place());
        if (is_closed_ && (tag == "event" || tag == "LesHouchesEvents"))
            throw InputError("{}: more follows </LesHouchesEvents>. Give each file on its own.", lines_.place());
        if (tag == "event") return take_event(at);
        is_closed_ = is_closed_ || tag == "/LesHouchesEvents";
        if (tag.starts_with("!--")) at = find("-->", at);
    }
    if (!is_closed_) throw InputError("{}: the file ends before </LesHouchesEvents>. Is it complete?", lines_.place());
    return std::nullopt;
}

LhePiece LheSplitter::take_event(std::size_t start) {
    constexpr std::string_view closing = "</event>";
    const std::size_t line = lines_.number();
    const std::size_t end = find(closing, start);
    if (end == nowhere || unread_.find("<event", start + 1) < end)
        throw InputError("{}: the event has no </event>. Is the file complete?", lines_.place(line));
    LhePiece piece{unread_.substr(0, start), unread_.substr(start, end + closing.size() - start), line};
    unread_.erase(0, end + closing.size());
    return piece;
}

LheEventText::LheEventText(std::string_view text) : text_(text) {
    std::string_view rest = text.substr(text.find('>') + 1);
    for (std::string_view& word : event_row_) word = take_word(rest);
    const int count = integer_in(event_row_[0]);
    if (count < 0 || std::cmp_greater(count, rest.size() / numbers_per_particle))
        throw InputError("the event does not have its {} particles. Repair the file.", count);
    event_ = {.process = integer_in(event_row_[1]),
              .weight = number_in(event_row_[2]),
              .scale = number_in(event_row_[3]),
              .alpha_qed = number_in(event_row_[4]),
              .alpha_s = number_in(event_row_[5])};
    rows_.resize(static_cast<std::size_t>(count));
    event_.particles.reserve(rows_.size());
    for (Row& row : rows_) {
        for (std::string_view& word : row) word = take_word(rest);
        event_.particles.push_back(
            {.pdg = integer_in(row[0]),
             .status = integer_in(row[1]),
             .mothers = {integer_in(row[2]), integer_in(row[3])},
             .colours = {integer_in(row[4]), integer_in(row[5])},
             .momentum = {number_in(row[9]), number_in(row[6]), number_in(row[7]), number_in(row[8])},
             .mass = number_in(row[10]),
             .helicity = static_cast<int>(std::clamp(number_in(row[12]), -9.0, 9.0))});
    }
    std::size_t further = 0;
    for (std::string_view line = lines_of(trimmed(rest)).at(0); to_number(take_word(line));) ++further;
    if (further == numbers_per_particle)
        throw InputError("the event has more than its {} particles. Repair the file.", count);
}

void LheEventText::append_changed(std::string& out, const Event& changed, double weight_factor,
                                  double shower_scale) const {
    WordEditor editor(out, text_);
    editor.replace(event_row_[0], std::to_string(changed.particles.size()));
    editor.scale(event_row_[2], weight_factor);
    for (std::size_t i = 0; i < rows_.size(); ++i)
        change_row(editor, rows_[i], event_.particles[i], changed.particles[i]);

    // The new rows follow any comment in the last one's line.
    const std::string_view last = rows_.empty() ? event_row_.back() : rows_.back().back();
    std::string_view tags(last.end(), text_.end());
    tags.remove_prefix(tags.find_first_of(trimmed(tags).starts_with('#') ? "\n" : "\n<"));
    editor.copy_up_to(tags);
    std::string new_scales;
    for (std::size_t i = rows_.size(); i < changed.particles.size(); ++i) {
        append_lhe_particle(out, changed.particles[i]);
        if (changed.particles[i].status == Event::outgoing)
            fmt::format_to(std::back_inserter(new_scales), " pt_clust_{}=\"{:.5f}\"", i + 1, shower_scale);
    }
    change_tags(editor, tags, weight_factor, new_scales);
    editor.finish();
}

LheProcesses::LheProcesses(const LheHeader& header) : header_(header.text) {
    std::string_view rest = header_.substr(header_.find('>', start_of_init(header_)) + 1);
    std::array<std::string_view, 10> beams{};
    for (std::string_view& word : beams) word = take_word(rest);
    weighting = to_integer(beams[8]).value_or(0);
    for (int count = to_integer(beams[9]).value_or(0); count > 0; --count) {
        for (std::string_view& word : rows_.emplace_back()) {
            word = take_word(rest);
            if (!to_number(word)) throw InputError("cannot read the processes in <init>. Repair the file.");
        }
        cross_section += number_in(rows_.back()[0]);
    }
}

std::string LheProcesses::scaled(const std::function<double(int)>& factor_of, double weight_factor,
                                 double total_factor) const {
    std::string text;
    WordEditor editor(text, header_);
    const std::size_t init = start_of_init(header_);
    const auto scale_total = [&](std::string_view word) { editor.scale(word, word.empty() ? 1 : total_factor); };
    scale_total(number_after(header_.substr(0, init), "Integrated weight (pb)", ":"));
    for (const auto& [value, error, greatest_weight, number] : rows_) {
        // A value of -1 stands for one that is unknown.
        for (const std::string_view word : {value, error})
            editor.scale(word, number_in(word) == -1 ? 1 : factor_of(integer_in(number)));
        editor.scale(greatest_weight, weight_factor);
    }
    scale_total(number_after(header_.substr(init), "totxsec", "\"'"));
    editor.finish();
    return text;
}

void add_to_header(std::string& header, const std::string& tag, std::string_view content) {
    const std::string element = fmt::format("<{0}>\n{1}</{0}>\n", tag, xml_escaped(content));
    if (const std::size_t end = header.rfind("</header>"); end != nowhere) {
        header.insert(end, element);
    } else {
        header.insert(start_of_init(header), "<header>\n" + element + "</header>\n");
    }
}

}  // namespace hemera
