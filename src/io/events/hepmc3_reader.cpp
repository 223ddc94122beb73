// Reads events in HepMC3's text format.
#include <map>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/events/event_reader.hpp"
#include "io/streams/number_row.hpp"

namespace hemera {

namespace {

/// The HepMC3 library's reader will not do: it takes a word for 0, accepts a file that is cut between events, and
/// prints to standard output.
class Hepmc3Reader : public EventReader {
  public:
    explicit Hepmc3Reader(LineReader& lines) : lines_(lines) {}

    bool next(Event& event) override {
        const std::optional<std::string_view> opening = find_event();
        if (!opening) return false;
        line_ = lines_.number();
        const std::size_t count = read_opening(*opening, event);
        const double units_per_gev = read_body(event, count);
        if (event.particles.size() != count) {
            throw InputError("{}: the event does not have the {} particles that it announces. Repair the file.",
                             lines_.place(line_), count);
        }
        for (Event::Particle& particle : event.particles) {
            FourVector<double>& p = particle.momentum;
            for (double* value : {&p.e, &p.x, &p.y, &p.z, &particle.mass}) *value /= units_per_gev;
        }
        return true;
    }

    std::size_t line() const override { return line_; }

  private:
    static constexpr std::string_view listing_start = "HepMC::Asciiv3-START_EVENT_LISTING";
    static constexpr std::string_view listing_end = "HepMC::Asciiv3-END_EVENT_LISTING";

    [[noreturn]] void refuse_unfinished() const {
        throw InputError("{}: the file ends before {}. Is it complete?", lines_.place(), listing_end);
    }

    std::optional<std::string_view> find_event() {
        while (const auto line = lines_.next()) {
            const std::string_view text = trimmed(*line);
            if (text.starts_with("E ")) {
                if (is_listing_) return text;
                throw InputError("{}: an event lacks {} before it. Repair the file.", lines_.place(), listing_start);
            }
            if (text.starts_with("P "))
                throw InputError("{}: a particle stands outside any event. Repair the file.", lines_.place());
            if (text == listing_start) {
                if (is_listing_) refuse_unfinished();
                is_listing_ = true;
            } else if (text == listing_end) {
                is_listing_ = false;
            } else if (text.starts_with("HepMC::") && text.ends_with("START_EVENT_LISTING")) {
                throw InputError("{}: this is HepMC2 text. Convert it to HepMC3.", lines_.place());
            }
            if (text.starts_with("HepMC::")) is_complete_ = text == listing_end;
        }
        if (!is_complete_) refuse_unfinished();
        return std::nullopt;
    }

    void read_row(std::string_view text, std::size_t count) {
        row_.clear();
        append_numbers(lines_, text.substr(1), row_);
        if (row_.size() != count) {
            throw InputError("{}: expected {} numbers after '{}'. Is the file complete and undamaged?", lines_.place(),
                             count, text[0]);
        }
    }

    /// Reads the line "E number vertices particles [@ position]", and returns the number of particles.
    std::size_t read_opening(std::string_view text, Event& event) {
        read_row(text.substr(0, text.find('@')), 3);
        if (std::abs(row_[0]) > 0x1p53 || row_[0] != std::trunc(row_[0]))
            throw InputError("{}: {} is no event number. Repair the file.", lines_.place(), row_[0]);
        event.number = static_cast<std::int64_t>(row_[0]);
        event.weight = 1;
        event.particles.clear();
        return particle_count(lines_, row_[2]);
    }

    /// Reads an event's further lines, but stops at one particle too many. Returns how many of the event's units make a
    /// GeV.
    double read_body(Event& event, std::size_t count) {
        double units_per_gev = 1;
        helicities_.clear();
        while (event.particles.size() <= count) {
            const std::optional<std::string_view> line = lines_.next();
            if (!line) refuse_unfinished();
            const std::string_view text = trimmed(*line);
            if (text.starts_with("E ") || text.starts_with("HepMC::")) {
                lines_.put_back();
                break;
            }
            if (text.starts_with("P ")) {
                read_row(text, 9);
                event.particles.push_back({.pdg = whole_number(lines_, row_[2], "PDG code"),
                                           .status = whole_number(lines_, row_[8], "status"),
                                           .momentum = {row_[6], row_[3], row_[4], row_[5]},
                                           .mass = row_[7]});
                if (const auto known = helicities_.find(std::to_string(event.particles.size()));
                    known != helicities_.end())
                    event.particles.back().helicity = known->second;
            } else if (text.starts_with("A ") && text.find(" helicity ") != std::string_view::npos) {
                read_helicity(text);
            } else if (text.starts_with("W ")) {
                read_row(text.substr(0, text.find(' ', text.find_first_not_of(' ', 1))), 1);
                event.weight = row_[0];
            } else if (text.starts_with("U ")) {
                const std::string unit = lower_case(split(text)[1]);
                if (unit != "gev" && unit != "mev")
                    throw InputError("{}: the unit must be GEV or MEV. Is the file undamaged?", lines_.place());
                units_per_gev = unit == "mev" ? 1000 : 1;
            }
        }
        return units_per_gev;
    }

    /// Keeps the attribute "A particle helicity value" if its value is a whole helicity. Attributes precede particles.
    void read_helicity(std::string_view text) {
        const std::vector<std::string_view> words = split(text);
        if (words.size() != 4 || words[2] != "helicity") return;
        for (int helicity = -2; helicity <= 2; ++helicity) {
            if (words[3] == std::to_string(helicity)) helicities_[std::string(words[1])] = helicity;
        }
    }

    LineReader& lines_;
    /// The helicities of the present event, by the particles' numbers.
    std::map<std::string, int> helicities_;
    std::vector<double> row_;
    bool is_listing_ = false;
    /// Whether the last line that starts with HepMC:: ended a listing.
    bool is_complete_ = false;
    std::size_t line_ = 0;
};

}  // namespace

std::unique_ptr<EventReader> read_hepmc3(LineReader& lines) {
    return std::make_unique<Hepmc3Reader>(lines);
}

}  // namespace hemera
