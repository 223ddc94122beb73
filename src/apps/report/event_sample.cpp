#include "apps/report/event_sample.hpp"

#include <cmath>

#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "io/events/event_reader.hpp"
#include "io/events/lhe_copy.hpp"

namespace hemera::report {

namespace {

constexpr std::size_t most_scale_weights = 64;

/// The ids of the weights that vary only the scale factors, as Hemera and MadGraph declare them.
std::vector<std::string> scale_weight_ids(const LheHeader& header) {
    std::vector<std::string> ids;
    for (std::size_t at = 0; (at = header.text.find("<weight ", at + 1)) != std::string::npos;) {
        const std::string_view tag = std::string_view(header.text).substr(at, 1000);
        const auto factor = [&](const char* name) { return to_number(xml_attribute(tag, name)).value_or(1); };
        if ((factor("mur") != 1 || factor("muf") != 1) && xml_attribute(tag, "dyn_scale").empty() &&
            ids.size() < most_scale_weights)
            ids.push_back(xml_attribute(tag, "id"));
    }
    return ids;
}

/// Sums the cross sections of the processes in <init>, and gives that with its error. Ten numbers come before those of
/// the processes, which have four each. Sherpa writes 1 ± 1 and POWHEG -1 ± -1 if they do not know the values.
std::optional<std::pair<double, double>> stated_total(const LheHeader& header) {
    const std::string init = header.element("init");
    std::vector<double> numbers;
    for (const std::string_view line : lines_of(init)) {
        for (const std::string_view word : split(line.substr(0, line.find_first_of("#<"))))
            numbers.push_back(to_number(word).value_or(NAN));
    }
    if (numbers.size() < 10 || !(10 + 4 * numbers[9] <= static_cast<double>(numbers.size()))) return std::nullopt;
    double total = 0;
    double error = 0;
    for (std::size_t i = 0; static_cast<double>(i) < numbers[9] && 11 + 4 * i < numbers.size(); ++i) {
        if (std::abs(numbers[10 + 4 * i]) == 1 && numbers[11 + 4 * i] == numbers[10 + 4 * i]) return std::nullopt;
        total += numbers[10 + 4 * i];
        error = std::hypot(error, numbers[11 + 4 * i]);
    }
    if (total == 0 || !std::isfinite(total)) return std::nullopt;
    return std::pair(total, error);
}

}  // namespace

EventSample::EventSample(std::string label, std::filesystem::path events)
    : name(std::move(label)), events_(std::move(events)) {
    LineReader lines(events_);
    const LheHeader header(lines);
    scale_ids_ = scale_weight_ids(header);
    const auto [first, second] = header.energies;
    if (const auto stated = stated_total(header)) {
        std::tie(total, error) = *stated;
        unit = header.beams[1] == 0 && second == 0 ? "GeV" : "pb";
    }
    const auto is_lepton = [](int pdg) { return std::abs(pdg) == 11 || std::abs(pdg) == 13; };
    if (is_lepton(header.beams[0]) && is_lepton(header.beams[1]))
        lepton_beams_ = FourVector<double>{first + second, 0, 0, first - second};
}

void EventSample::read(std::size_t most, const Visit& visit, Reporter& reporter) const {
    LineReader lines(events_);
    const std::unique_ptr<EventReader> reader = read_lhe(lines, scale_ids_);
    std::vector<double> weights;
    for (Event event; most > 0 && reader->next(event); --most) {
        throw_if_interrupted();
        weights.assign(1, event.weight);
        weights.insert(weights.end(), event.weights.begin(), event.weights.end());
        visit(weights, observables_of(event, lepton_beams_));
        reporter.progress("reading", lines.fraction_read());
    }
}

}  // namespace hemera::report
