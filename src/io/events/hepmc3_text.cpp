// Formats events in HepMC3's text format.
#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/compile.h>

#include "io/events/event_text.hpp"
#include "io/events/number_text.hpp"

namespace hemera {

namespace {

/// An attribute has to fit on one line.
std::string on_one_line(std::string_view text) {
    std::string result;
    for (const char letter : text) {
        if (letter == '\\' || letter == '\n') {
            result += letter == '\n' ? "\\|" : "\\\\";
        } else {
            result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
        }
    }
    return result;
}

/// Whether the incoming particles are the beams themselves, with all their energy.
bool collides_beams(const RunRecord& run, const Event& event) {
    for (std::size_t side = 0; side < 2 && run.beams[1] != 0; ++side) {
        const Event::Particle& particle = event.particles.at(side);
        if (particle.pdg != run.beams[side] || std::abs(particle.momentum.e / run.energies[side] - 1) > 1e-10)
            return false;
    }
    return true;
}

/// Gives the particles HepMC's status codes, and puts the beams in front unless they are the incoming particles.
std::vector<Event::Particle> with_beams(const RunRecord& run, const Event& event) {
    // The codes 21 and 22 are Pythia's, since the standard leaves these statuses to each generator.
    constexpr int beam = 4;
    constexpr int incoming_parton = 21;
    constexpr int intermediate = 22;
    constexpr int proton = 2212;
    constexpr double proton_mass = 0.938;
    const int added = collides_beams(run, event) ? 0 : 2;
    std::vector<Event::Particle> particles;
    particles.reserve(added + event.particles.size());
    for (int side = 0; side < added; ++side) {
        const double energy = run.energies[side];
        // In their centre-of-mass frame protons count as massless, but one of two unequal beams may be at rest.
        const bool has_mass = std::abs(run.beams[side]) == proton && run.energies[0] != run.energies[1];
        const Event::Particle& incoming = event.particles.at(side);
        const double mass = has_mass ? proton_mass : (incoming.pdg == run.beams[side] ? incoming.mass : 0);
        const double size = std::sqrt(std::max((energy - mass) * (energy + mass), 0.0));
        particles.push_back({.pdg = run.beams[side],
                             .status = beam,
                             .momentum = {energy, 0, 0, side == 0 ? size : -size},
                             .mass = mass});
    }
    for (Event::Particle particle : event.particles) {
        if (particle.status != Event::incoming) {
            for (int& mother : particle.mothers) mother += added;
            if (particle.status == Event::resonance) particle.status = intermediate;
        } else if (added > 0) {
            particle.mothers.fill(static_cast<int>(particles.size()) - added + 1);
            particle.status = incoming_parton;
        } else {
            particle.status = beam;
        }
        particles.push_back(particle);
    }
    return particles;
}

/// Appends lines of words and numbers to a text. A space goes before each number.
class LineAppender {
  public:
    explicit LineAppender(std::string& text) : text_(text) {}

    LineAppender& words(std::string_view words) {
        text_ += words;
        return *this;
    }
    LineAppender& integer(std::ptrdiff_t value) { return up_to(put_integer(number_.data(), static_cast<int>(value))); }
    LineAppender& exact(double value) { return up_to(put_exact(number_.data(), value + 0.0)); }
    LineAppender& scientific(double value, int decimals) {
        return up_to(put_scientific(number_.data(), value, decimals));
    }
    void end_line() { text_ += '\n'; }

  private:
    LineAppender& up_to(const char* end) { return words({number_.data(), end}); }

    std::string& text_;
    std::array<char, room_for_number> number_{};
};

void add_labels(LineAppender out, const std::vector<Event::Particle>& particles) {
    for (int number = 1; const Event::Particle& p : particles) {
        if (p.colours[0] != 0) out.words("A").integer(number).words(" flow1").integer(p.colours[0]).end_line();
        if (p.colours[1] != 0) out.words("A").integer(number).words(" flow2").integer(p.colours[1]).end_line();
        if (p.helicity != Event::Particle().helicity)
            out.words("A").integer(number).words(" helicity").integer(p.helicity).end_line();
        ++number;
    }
}

/// Writes the particles, and returns the number of vertices. Each distinct pair of mothers is a vertex, which is
/// written before its first daughter.
std::size_t add_graph(LineAppender out, const std::vector<Event::Particle>& particles) {
    std::vector<std::array<int, 2>> vertices;
    vertices.reserve(particles.size());
    for (int number = 1; const Event::Particle& p : particles) {
        const std::ptrdiff_t vertex =
            p.mothers[0] == 0 ? 0 : std::ranges::find(vertices, p.mothers) - vertices.begin() + 1;
        if (vertex > std::ssize(vertices)) {
            vertices.push_back(p.mothers);
            out.words("V").integer(-vertex).words(" 0 [").words(std::to_string(p.mothers[0]));
            if (p.mothers[1] != p.mothers[0]) out.words(",").words(std::to_string(p.mothers[1]));
            out.words("]").end_line();
        }
        out.words("P").integer(number++).integer(-vertex).integer(p.pdg);
        for (const double value : {p.momentum.x, p.momentum.y, p.momentum.z, p.momentum.e, p.mass}) out.exact(value);
        out.integer(p.status).end_line();
    }
    return vertices.size();
}

void add_weights_and_attributes(LineAppender out, const Event& event, std::string_view cross_section) {
    out.words("W").scientific(event.weight, 10);
    for (const double weight : event.weights) out.scientific(weight, 8);
    out.end_line();
    out.words(cross_section);
    out.words("A 0 alphaQCD").scientific(event.alpha_s, 10).end_line();
    out.words("A 0 alphaQED").scientific(event.alpha_qed, 10).end_line();
    out.words("A 0 event_scale").scientific(event.scale, 10).end_line();
    out.words("A 0 signal_process_id").integer(event.process).end_line();
}

/// The line is empty for a decay, whose weights give a width and not a cross section.
std::string cross_section_line(const RunRecord& run) {
    RunRecord::Process total{0, 0};
    for (const auto& [value, error, number] : run.processes)
        total = {total.cross_section + value, std::hypot(total.error, error)};
    return run.beams[1] == 0
               ? ""
               : fmt::format("A 0 GenCrossSection {:.10e} {:.10e} -1 -1\n", total.cross_section, total.error);
}

}  // namespace

std::string hepmc3_opening(const RunRecord& run) {
    std::string names = "Default";
    for (const NamedWeight& name : run.weights) names += "\n" + name.id;
    std::string text = fmt::format(
        "HepMC::Version 3.02.00\nHepMC::Asciiv3-START_EVENT_LISTING\nW {}\nT Hemera\\|{}\\|matrix elements\n",
        on_one_line(names), run.version);
    for (const auto& [name, content] : run.header) text += fmt::format("A {} {}\n", name, on_one_line(content));
    return text;
}

void append_hepmc3_events(std::string& text, const RunRecord& run, const std::vector<Event>& events,
                          std::size_t first_number) {
    const std::string cross_section = cross_section_line(run);
    std::string graph;
    for (std::size_t number = first_number; const Event& event : events) {
        const std::vector<Event::Particle> particles = with_beams(run, event);
        graph.clear();
        const std::size_t vertices = add_graph(LineAppender(graph), particles);
        text += fmt::format(FMT_COMPILE("E {} {} {}\nU GEV MM\n"), number++, vertices, particles.size());
        add_weights_and_attributes(LineAppender(text), event, cross_section);
        add_labels(LineAppender(text), particles);
        text += graph;
    }
}

std::string hepmc3_closing() {
    return "HepMC::Asciiv3-END_EVENT_LISTING\n";
}

}  // namespace hemera
