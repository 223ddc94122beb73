#include "jobs/pulses/pulse_comparison.hpp"

#include <algorithm>

#include "jobs/pulses/amplitude_table.hpp"

namespace hemera::pulses {

namespace {

struct ComparedBlock {
    ListValues templates;
    FittedBlock fits;
};

class ComparedFitter {
  public:
    ComparedFitter(const PulseCard& card, const PulseSide& side)
        : fitter_(card.calorimeter, {side.is_single_precision, true}, side.dispatcher),
          queue_(side.dispatcher.devices().at(0)->make_queue()) {}

    ComparedBlock run(WaveformBlock block) {
        Sweep sweep = fitter_.sweep_of(block);
        queue_->run_and_wait({&sweep});
        FittedBlock fits = PulseFitter::results_of(std::move(block), sweep);
        return {std::move(sweep.outputs.at(1)), std::move(fits)};
    }

  private:
    PulseFitter fitter_;
    std::unique_ptr<Queue> queue_;
};

/// Returns the first of a waveform's numbers that differs, in the order in which they are computed.
std::optional<PulseComparison::Difference> difference_at(const PulseCard& card, const ComparedBlock& reference,
                                                         const ComparedBlock& tested, std::size_t row) {
    std::optional<PulseComparison::Difference> first;
    const auto check = [&](const char* stage, const auto& name, double one, double other) {
        if (first || one == other || (std::isnan(one) && std::isnan(other))) return;
        first = {reference.fits.first_entry + row, stage, name(), one, other};
    };
    for (std::size_t i = 0; i < reference.templates.size(); ++i)
        check(
            "templates", [&] { return fmt::format("number {}", i); }, reference.templates[i][row],
            tested.templates[i][row]);
    const auto check_amplitude = [&](std::size_t k) {
        check(
            "fit", [&] { return amplitude_name(card.calorimeter.crossings[k]); }, reference.fits.amplitudes[k][row],
            tested.fits.amplitudes[k][row]);
    };
    check_amplitude(card.calorimeter.in_time());
    for (std::size_t k = 0; k < reference.fits.amplitudes.size(); ++k) check_amplitude(k);
    check("fit", [] { return "chi2"; }, reference.fits.chi_squares[row], tested.fits.chi_squares[row]);
    check(
        "fit", [] { return "status"; }, static_cast<double>(reference.fits.statuses[row]),
        static_cast<double>(tested.fits.statuses[row]));
    return first;
}

std::unique_ptr<TableWriter> create_comparison_table(const std::filesystem::path& path) {
    std::vector<Field> fields{{"entry", Field::Kind::whole}};
    for (const std::string side : {"reference_", "tested_"})
        fields.insert(fields.end(), {{side + "amplitude"}, {side + "chi2"}, {side + "status", Field::Kind::text}});
    return create_table(path, "comparison", fields);
}

void add_cells(const FittedBlock& fits, std::size_t in_time, std::size_t row, std::vector<Cell>& cells) {
    for (const double value : {fits.amplitudes[in_time][row], fits.chi_squares[row]}) {
        Cell& cell = cells.emplace_back();
        if (!std::isnan(value)) cell = value;
    }
    cells.emplace_back(std::string(name_of(fits.statuses[row])));
}

}  // namespace

PulseComparison compare_fits(const PulseCard& card, const PulseSide& reference, const PulseSide& tested,
                             const PulseComparisonRequest& request, Reporter& reporter) {
    std::vector<std::filesystem::path> inputs = card.files();
    if (request.waveforms) inputs.push_back(request.waveforms->path);
    if (request.table) refuse_to_replace(*request.table, inputs);
    const std::unique_ptr<TableWriter> table = request.table ? create_comparison_table(*request.table) : nullptr;
    ComparedFitter reference_fitter(card, reference);
    ComparedFitter tested_fitter(card, tested);
    const std::size_t in_time = card.calorimeter.in_time();
    PulseComparison result;
    for_each_block(request.waveforms, card, request.most_entries, usual_block_size, reporter, [&](WaveformBlock block) {
        const ComparedBlock one = reference_fitter.run(block);
        const ComparedBlock other = tested_fitter.run(std::move(block));
        for (std::size_t row = 0; row < one.fits.size(); ++row, ++result.entries) {
            const std::optional<PulseComparison::Difference> difference = difference_at(card, one, other, row);
            if (!result.first) result.first = difference;
            result.differing += difference ? 1 : 0;
            result.status_flips += one.fits.statuses[row] != other.fits.statuses[row] ? 1 : 0;
            result.amplitude.add(one.fits.amplitudes[in_time][row] - other.fits.amplitudes[in_time][row]);
            if (!table) continue;
            std::vector<Cell> cells{static_cast<double>(result.entries)};
            add_cells(one.fits, in_time, row, cells);
            add_cells(other.fits, in_time, row, cells);
            table->write(cells);
        }
    });
    if (table) table->finish();
    return result;
}

}  // namespace hemera::pulses
