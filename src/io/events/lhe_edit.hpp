// Changes the particles and the weights of an LHE file, and leaves all other text as it is.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "io/events/event.hpp"
#include "io/events/lhe_copy.hpp"

namespace hemera {

/// One event of a file, as text.
struct LhePiece {
    /// What stands between the last event and this one.
    std::string before;
    /// From <event> to </event>.
    std::string text;
    /// The number of the line in which the event starts.
    std::size_t line = 0;

    static auto fields(auto& self) { return std::tie(self.before, self.text, self.line); }
};

/// Splits an LHE file into its header, its events and its end.
class LheSplitter {
  public:
    explicit LheSplitter(const std::filesystem::path& path);

    /// Its text ends with </init>.
    const LheHeader& header() const { return header_; }
    std::optional<LhePiece> next();
    /// What follows the last event. It is complete once next() has given nothing.
    const std::string& ending() const { return unread_; }
    const LineReader& lines() const { return lines_; }

  private:
    /// Reads lines until the text from `start` on has the mark. Returns its position, or npos at the end of the file.
    std::size_t find(std::string_view mark, std::size_t start);
    LhePiece take_event(std::size_t start);

    LineReader lines_;
    LheHeader header_;
    std::string unread_;
    bool is_closed_ = false;
};

/// An event together with its text, which must outlive this object.
class LheEventText {
  public:
    /// The message of an InputError names no place.
    explicit LheEventText(std::string_view text);

    const Event& event() const { return event_; }

    /// Appends the text with the particles of `changed`, which has the event's own first. All weights get the
    /// factor `weight_factor`. If the event has <scales> with pt_clust_N, the new outgoing
    /// particles get `shower_scale` there.
    void append_changed(std::string& out, const Event& changed, double weight_factor, double shower_scale) const;

  private:
    static constexpr std::size_t numbers_per_particle = 13;
    using Row = std::array<std::string_view, numbers_per_particle>;

    std::string_view text_;
    Event event_;
    std::array<std::string_view, 6> event_row_{};
    std::vector<Row> rows_;
};

/// The processes in a header's <init>.
struct LheProcesses {
    explicit LheProcesses(const LheHeader& header);

    /// The header's text, in which each process's cross section and error have the factor for its number. Its greatest
    /// weight has `weight_factor`, and the totals that MadGraph and version 3 state have `total_factor`.
    std::string scaled(const std::function<double(int)>& factor_of, double weight_factor, double total_factor) const;

    /// The value of IDWTUP.
    int weighting = 0;
    double cross_section = 0;

  private:
    std::string_view header_;
    /// For each process, the words of XSECUP, XERRUP, XMAXUP and LPRUP.
    std::vector<std::array<std::string_view, 4>> rows_;
};

/// Appends a line break and the row of a particle, as Hemera writes it.
void append_lhe_particle(std::string& text, const Event::Particle& particle);

/// Adds an element to the <header>, which is made if there is none.
void add_to_header(std::string& header, const std::string& tag, std::string_view content);

}  // namespace hemera
