#include "jobs/pulses/waveform_reader.hpp"

#include <algorithm>
#include <array>

#include "core/support/interrupt.hpp"
#include "jobs/pulses/channel_table.hpp"
#include "physics/calorimeter/toy_waveforms.hpp"

namespace hemera::pulses {

namespace {

constexpr std::size_t most_waveform_faults_reported = 5;

/// Finds the fields NAME0, NAME1 and so on, or else one field of lists called NAME. The names are tried in turn.
std::vector<std::size_t> series_of(const TableReader& table, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        std::vector<std::size_t> fields;
        while (fields.size() <= most_template_values) {
            const std::optional<std::size_t> field = find_field(table, name + std::to_string(fields.size()));
            if (!field || table.fields()[*field].is_list) break;
            fields.push_back(*field);
        }
        if (!fields.empty()) return fields;
        if (const auto list = find_field(table, name); list && table.fields()[*list].is_list) return {*list};
    }
    return {};
}

std::vector<std::string> given_or(const std::string& given, std::vector<std::string> usual) {
    return given.empty() ? std::move(usual) : std::vector{given};
}

std::size_t numbers_of_waveform(const Calorimeter& calorimeter, std::size_t samples) {
    return calorimeter.gains.size() > 1 ? 2 * samples : samples;
}

WaveformBlock toy_block(const PulseCard& card, std::size_t first, std::size_t count) {
    WaveformBlock block{
        first, toy_waveforms(card.calorimeter, card.seed, first, count), {}, std::vector(count, PulseStatus::ok)};
    block.arrays.resize(numbers_of_waveform(card.calorimeter, card.calorimeter.samples) + 1,
                        std::vector<double>(count));
    return block;
}

}  // namespace

std::string_view name_of(PulseStatus status) {
    constexpr auto names =
        std::to_array<std::string_view>({"ok", "saturated", "not_converged", "failed", "bad_input", "unknown_channel"});
    return names.at(static_cast<std::size_t>(status));
}

WaveformReader::WaveformReader(const TableSource& source, const PulseCard& card, PulseCard::Use use, Reporter& reporter)
    : card_(card), use_(use), reporter_(reporter), table_(source.open(card.fields.tree)), chosen_(sample_fields()) {
    const auto is_list = [&](std::size_t field) { return table_->fields()[field].is_list; };
    const std::string file = source.path.string();
    samples_ = is_list(chosen_[0]) ? card.calorimeter.samples : chosen_.size();
    const std::vector<std::size_t> gains = series_of(*table_, given_or(card.fields.gains, {"g", "gains"}));
    if (card.calorimeter.gains.size() > 1) {
        if (gains.empty() || (gains.size() != samples_ && !is_list(gains[0]))) {
            throw InputError(
                "{}: the card has several gains, so each sample needs its own. Give the columns g0 to g{}, or name "
                "them in input.gains.",
                file, samples_ - 1);
        }
        chosen_.insert(chosen_.end(), gains.begin(), gains.end());
    } else if (!gains.empty()) {
        reporter.note(
            fmt::format("Warning: {} has gains, but the card has no [[gains]]. All samples count alike.", file));
    }
    has_lists_ = std::ranges::any_of(chosen_, is_list);
    const std::string channel = given_or(card.fields.channel, {"channel"})[0];
    const std::optional<std::size_t> found = find_field(*table_, channel);
    has_channels_ = card.has_channel_table() || !card.fields.channel.empty() ||
                    (found && !is_list(*found) && table_->fields()[*found].kind != Field::Kind::text);
    if (has_channels_) {
        chosen_.push_back(require_field(*table_, channel));
        if (is_list(chosen_.back()))
            throw InputError("{}: '{}' holds lists. Give one entry for each waveform.", file, excerpt(channel));
    }
    refuse_text(*table_, chosen_);
    table_->choose(chosen_);
}

std::vector<std::size_t> WaveformReader::sample_fields() const {
    const std::size_t wanted = card_.calorimeter.samples;
    const std::vector<std::string> names = given_or(card_.fields.samples, {"s", "samples", "x"});
    std::vector<std::size_t> fields = series_of(*table_, names);
    if (const auto only = find_field(*table_, "x"); only && fields.empty() && wanted == 1) fields = {*only};
    if (fields.empty()) {
        throw InputError(
            "{0}: there are no columns {1}0 to {1}{2}. Give those, a two-dimensional array or a field of lists, and "
            "any other name in input.samples.",
            table_->path().string(), excerpt(names[0]), wanted - 1);
    }
    const std::size_t most = use_ == PulseCard::Use::fit ? wanted : most_template_values;
    if (table_->fields()[fields[0]].is_list || (fields.size() >= wanted && fields.size() <= most)) return fields;
    throw InputError(
        "{}: a waveform has {}{} samples, but the card has {}. Give one waveform a row, or change `samples`.",
        table_->path().string(), fields.size() > most_template_values ? "at least " : "", fields.size(), wanted);
}

WaveformBlock WaveformReader::next(std::size_t count) {
    throw_if_interrupted();
    TableBlock read;
    read.columns.resize(numbers_of_waveform(card_.calorimeter, samples_) + (has_channels_ ? 1 : 0));
    for (std::vector<double>& column : read.columns) column.reserve(count);
    const std::size_t rows = has_lists_ ? read_lists(count, read) : table_->next_block(count, read);
    WaveformBlock block{
        std::exchange(entries_, entries_ + rows), std::move(read.columns), {}, std::vector(rows, PulseStatus::ok)};
    if (has_channels_) {
        block.channels = std::exchange(block.arrays.back(), std::vector<double>(rows));
    } else {
        block.arrays.emplace_back(rows);
    }
    check_values(read, block);
    find_channels(block);
    return block;
}

/// Does what TableReader::next_block() does, but spreads each list over as many columns as there are samples.
std::size_t WaveformReader::read_lists(std::size_t count, TableBlock& block) {
    std::size_t rows = 0;
    for (TableEntry entry; rows < count && table_->next(entry); ++rows) {
        auto column = block.columns.begin();
        for (std::size_t i = 0; i < chosen_.size(); ++i) {
            const std::vector<double>& values = entry.values[i];
            const std::size_t wanted = table_->fields()[chosen_[i]].is_list ? samples_ : 1;
            const bool fits = values.size() == wanted || (values.size() > wanted && use_ == PulseCard::Use::estimate);
            if (!fits)
                block.places[rows] = fmt::format("{} (with {} values for {})", table_->place(), values.size(), wanted);
            for (std::size_t k = 0; k < wanted; ++k) {
                if (!std::isfinite(column++->emplace_back(fits ? values[k] : NAN)))
                    block.places.try_emplace(rows, table_->place());
            }
        }
    }
    return rows;
}

void WaveformReader::check_values(const TableBlock& places, WaveformBlock& block) {
    for (const auto& [row, place] : places.places) {
        if (std::ranges::any_of(block.arrays, [at = row](const auto& values) { return !std::isfinite(values[at]); }))
            reject(block, row, PulseStatus::bad_input, place + ": a sample is missing or not finite");
    }
    const std::size_t gains = card_.calorimeter.gains.size();
    for (std::size_t i = samples_; i + 1 < block.arrays.size(); ++i) {
        for (std::size_t row = 0; row < block.size(); ++row) {
            const double gain = block.arrays[i][row];
            if (gain >= 0 && gain < static_cast<double>(gains) && channel_number(gain)) continue;
            reject(block, row, PulseStatus::bad_input,
                   fmt::format("{}, entry {}: the card has the gains 0 to {}, but not {}", table_->path().string(),
                               block.first_entry + row, gains - 1, gain));
        }
    }
}

void WaveformReader::find_channels(WaveformBlock& block) {
    for (std::size_t row = 0; row < block.channels.size(); ++row) {
        const std::optional<std::int64_t> number = channel_number(block.channels[row]);
        const double given = std::exchange(block.channels[row], number ? static_cast<double>(*number) : NAN);
        if (block.statuses[row] != PulseStatus::ok) continue;
        const auto known = number ? card_.channel_rows.find(*number) : card_.channel_rows.end();
        if (known != card_.channel_rows.end()) {
            block.arrays.back()[row] = static_cast<double>(known->second);
        } else if (use_ == PulseCard::Use::fit ? card_.has_channel_table() : !number) {
            reject(block, row, PulseStatus::unknown_channel,
                   fmt::format("{}, entry {}: the card has no channel {}", table_->path().string(),
                               block.first_entry + row, given));
        }
    }
}

void WaveformReader::reject(WaveformBlock& block, std::size_t row, PulseStatus status, const std::string& fault) {
    for (std::vector<double>& values : block.arrays) values[row] = 0;
    block.statuses[row] = status;
    if (faults_++ < most_waveform_faults_reported)
        reporter_.note(fmt::format("Warning: {}. The waveform gets the status {}.", fault, name_of(status)));
}

void for_each_block(const std::optional<TableSource>& source, const PulseCard& card, std::size_t most,
                    std::size_t block_size, Reporter& reporter, const std::function<void(WaveformBlock)>& take) {
    std::optional<WaveformReader> reader;
    if (source) reader.emplace(*source, card, PulseCard::Use::fit, reporter);
    for (std::size_t first = 0; first < most; first += block_size) {
        throw_if_interrupted();
        const std::size_t count = std::min(block_size, most - first);
        WaveformBlock block = reader ? reader->next(count) : toy_block(card, first, count);
        if (block.size() == 0) return;
        take(std::move(block));
    }
}

}  // namespace hemera::pulses
