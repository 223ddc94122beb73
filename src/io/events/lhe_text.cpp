// Formats events for a Les Houches event file.
#include <algorithm>

#include <fmt/format.h>

#include "io/events/event_text.hpp"
#include "io/events/lhe_edit.hpp"
#include "io/events/lhe_weights.hpp"
#include "io/events/number_text.hpp"
#include "io/streams/gzip.hpp"

namespace hemera {

namespace {

/// Writes the line that opens an event. Its first number follows the line break without a space.
char* put_event_line(char* at, const Event& event) {
    char* const line_break = std::ranges::copy(std::string_view("<event>"), at).out;
    at = put_integer(put_integer(line_break, static_cast<int>(event.particles.size())), event.process);
    *line_break = '\n';
    for (const double value : {event.weight, event.scale, event.alpha_qed, event.alpha_s})
        at = put_scientific(at, value, 10);
    return at;
}

/// Writes a line break and a particle. Momenta keep every digit, so that amplitudes can be computed again from the
/// file.
char* put_particle_line(char* at, const Event::Particle& p) {
    char* const line_break = at;
    at = put_integer(put_integer(at, p.pdg, 4), p.status, 2);
    *line_break = '\n';
    for (const int mother : p.mothers) at = put_integer(at, mother, 2);
    for (const int colour : p.colours) at = put_integer(at, colour, 3);
    for (const double value : {p.momentum.x, p.momentum.y, p.momentum.z, p.momentum.e, p.mass})
        at = put_exact(at, value + 0.0);
    at = p.lifetime == 0 ? std::ranges::copy(std::string_view(" 0."), at).out : put_scientific(at, p.lifetime, 8);
    at = put_integer(at, p.helicity);
    *at = '.';
    return at + 1;
}

/// Pythia reads the scale of the record's Nth particle, counted from 1, from the attribute pt_clust_N.
void append_shower_scales(std::string& text, const Event& event) {
    if (std::ranges::none_of(event.particles, [](const Event::Particle& p) { return p.shower_scale > 0; })) return;
    text += "\n<scales";
    for (std::size_t number = 1; const Event::Particle& particle : event.particles) {
        if (particle.status == Event::outgoing)
            fmt::format_to(std::back_inserter(text), R"( pt_clust_{}="{:.8g}")", number, particle.shower_scale);
        ++number;
    }
    text += "></scales>";
}

void append_lhe_event(std::string& text, const Event& event, LheWeights& further, LheWeights::Repeats* repeats) {
    std::array<char, 13 * room_for_number> line{};
    const auto append_up_to = [&](const char* end) { text.append(line.data(), end - line.data()); };
    append_up_to(put_event_line(line.data(), event));
    for (const Event::Particle& particle : event.particles) append_up_to(put_particle_line(line.data(), particle));
    append_shower_scales(text, event);
    if (!further.declarations().empty()) {
        text += "\n<rwgt>\n";
        further.append(text, event.weight, event.weights, repeats);
        text += "</rwgt>";
    }
    text += "\n</event>\n";
}

}  // namespace

std::string xml_escaped(std::string_view text) {
    std::string result;
    for (const char letter : text) {
        if (letter == '&') {
            result += "&amp;";
        } else if (letter == '<') {
            result += "&lt;";
        } else if (letter == '>' && result.ends_with("]]")) {
            result += "&gt;";
        } else {
            result += static_cast<unsigned char>(letter) < ' ' && letter != '\n' ? ' ' : letter;
        }
    }
    return result;
}

std::string lhe_opening(const RunRecord& run) {
    std::string text = "<LesHouchesEvents version=\"3.0\">\n<header>\n";
    for (const auto& [tag, content] : run.header) text += fmt::format("<{0}>\n{1}</{0}>\n", tag, xml_escaped(content));
    if (!run.weights.empty())
        text += "<initrwgt>\n" + LheWeights(run.weights, {run.lhapdf_id}).declarations() + "</initrwgt>\n";
    text += fmt::format("</header>\n<init>\n{} {} {:.10e} {:.10e} 0 0 {} {} {} {}\n", run.beams[0], run.beams[1],
                        run.energies[0], run.energies[1], run.lhapdf_id, run.second_lhapdf_id.value_or(run.lhapdf_id),
                        weighting_strategy(run), run.processes.size());
    for (std::size_t i = 0; i < run.processes.size(); ++i) {
        text += fmt::format("{:.10e} {:.10e} {:.10e} {}\n", run.processes[i].cross_section, run.processes[i].error,
                            run.greatest_weight, run.processes[i].number);
    }
    return text + fmt::format("<generator name=\"Hemera\" version=\"{}\"></generator>\n</init>\n", run.version);
}

void append_lhe_events(std::string& text, const RunRecord& run, const std::vector<Event>& events) {
    LheWeights further(run.weights, {run.lhapdf_id});
    for (const Event& event : events) append_lhe_event(text, event, further, nullptr);
}

void append_gzipped_lhe_events(std::string& packed, const RunRecord& run, const std::vector<Event>& events) {
    constexpr std::size_t bytes_of_piece = 1 << 17;
    LheWeights further(run.weights, {run.lhapdf_id});
    GzipMemberOfNumbers member(packed);
    std::string piece;
    LheWeights::Repeats repeats;
    for (const Event& event : events) {
        if (piece.size() > bytes_of_piece) {
            member.add(piece, repeats.in_piece);
            repeats.in_piece.clear();
            repeats.bytes_before_piece += piece.size();
            piece.clear();
        }
        append_lhe_event(piece, event, further, &repeats);
    }
    member.add(piece, repeats.in_piece);
    member.finish();
}

void append_lhe_particle(std::string& text, const Event::Particle& particle) {
    std::array<char, 13 * room_for_number> line{};
    text.append(line.data(), put_particle_line(line.data(), particle));
}

std::string lhe_closing() {
    return "</LesHouchesEvents>\n";
}

}  // namespace hemera
