#include "jobs/pulses/channel_table.hpp"

#include <algorithm>
#include <numeric>

#include "core/support/interrupt.hpp"
#include "io/tables/table.hpp"
#include "physics/calorimeter/pulse_problem.hpp"

namespace hemera::pulses {

namespace {

constexpr std::size_t most_channel_settings = 100'000'000;

/// Returns the settings that the table has, and points each at its column.
std::vector<NamedSetting> settings_in(const TableReader& table, std::size_t channel_field, Calorimeter& calorimeter,
                                      Reporter& reporter) {
    const std::vector<NamedSetting> known = settings_of(calorimeter);
    std::vector<NamedSetting> given;
    for (const Field& field : table.fields()) {
        if (&field == &table.fields()[channel_field] || field.name.empty()) continue;
        const auto found = std::ranges::find(known, lower_case(field.name), &NamedSetting::name);
        if (found == known.end()) {
            std::vector<std::string> names(known.size());
            std::ranges::transform(known, names.begin(), &NamedSetting::name);
            reporter.note(fmt::format("Warning: {}: the column '{}' is none of the card's settings, and is ignored. {}",
                                      table.path().string(), excerpt(field.name), suggestion(field.name, names)));
            continue;
        }
        if (found->setting->column || field.is_list)
            throw InputError("{}: give one number a channel for '{}'.", table.path().string(), found->name);
        found->setting->column = given.size();
        given.push_back(*found);
        given.back().name = field.name;
    }
    return given;
}

double value_in_range(const std::vector<double>& cell, const NamedSetting& named, const TableReader& table) {
    if (cell.empty()) return named.setting->value;
    if (cell[0] >= named.least && cell[0] <= named.greatest) return cell[0];
    throw InputError("{}: {} must be a number from {:g} to {:g}. Leave the cell empty for the card's value.",
                     table.place(), named.name, named.least, named.greatest);
}

void add_channel(const std::vector<double>& cell, const TableReader& table, PulseCard& card) {
    const std::optional<std::int64_t> channel = cell.size() == 1 ? channel_number(cell[0]) : std::nullopt;
    if (!channel) throw InputError("{}: the channel must be a whole number below 2^53.", table.place());
    const std::size_t row = card.channel_rows.size();
    if (!card.channel_rows.emplace(*channel, row).second)
        throw InputError("{}: channel {} has a second row. Keep one.", table.place(), *channel);
    for (const Gain& gain : card.calorimeter.gains) {
        if (card.all.find("noise") == nullptr || has_valid_noise(card.calorimeter, gain, row)) continue;
        throw InputError(
            "{}: the covariance of this channel's noise is not positive definite. Check its rms and correlations.",
            table.place());
    }
}

}  // namespace

std::vector<NamedSetting> settings_of(Gain& gain) {
    return {{"pedestal", &gain.pedestal},
            {"rms", &gain.rms, 0},
            {"common_rms", &gain.common_rms, 0},
            {"adc_step", &gain.adc_step, 0},
            {"saturation", &gain.saturation}};
}

std::vector<NamedSetting> settings_of(Calorimeter& calorimeter) {
    std::vector<NamedSetting> all{{"photoelectron", &calorimeter.photoelectron, 0}};
    for (std::size_t number = 0; Gain& gain : calorimeter.gains) {
        std::vector<NamedSetting> own = settings_of(gain);
        if (number > 0) own.push_back({"ratio", &gain.ratio, 1 / greatest_setting});
        gain.correlation.resize(std::max(gain.correlation.size(), calorimeter.samples));
        for (std::size_t i = 1; i < gain.correlation.size(); ++i)
            own.push_back({fmt::format("correlation{}", i), &gain.correlation[i], -1, 1});
        for (NamedSetting& named : own) {
            if (number > 0) named.name = fmt::format("gain{}_{}", number, named.name);
            all.push_back(std::move(named));
        }
        ++number;
    }
    calorimeter.template_covariance.resize(calorimeter.pulse_template.size());
    for (std::size_t i = 0; i < calorimeter.pulse_template.size(); ++i) {
        all.push_back({fmt::format("template{}", i), &calorimeter.pulse_template[i]});
        Settings& row = calorimeter.template_covariance[i];
        row.resize(i + 1);
        for (std::size_t j = 0; j <= i; ++j)
            all.push_back({fmt::format("covariance{}_{}", i, j), &row[j], i == j ? 0 : -greatest_setting});
    }
    return all;
}

std::optional<std::int64_t> channel_number(double value) {
    if (!(std::abs(value) < 0x1p53)) return std::nullopt;
    const auto whole = static_cast<std::int64_t>(value);
    return static_cast<double>(whole) == value ? std::optional(whole) : std::nullopt;
}

void read_channel_table(const std::filesystem::path& path, PulseCard& card, Reporter& reporter) {
    const std::unique_ptr<TableReader> table = open_table(path);
    std::vector<std::size_t> fields{require_field(*table, "channel")};
    const std::vector<NamedSetting> given = settings_in(*table, fields[0], card.calorimeter, reporter);
    for (const NamedSetting& named : given) {
        fields.push_back(require_field(*table, named.name));
        card.channel_settings.push_back(lower_case(named.name));
    }
    table->choose(fields);
    card.calorimeter.channel_columns = given.size();
    std::vector<double>& values = card.calorimeter.channel_table;
    for (TableEntry entry; table->next(entry);) {
        throw_if_interrupted();
        if (!entry.fault.empty()) throw InputError("{}. Correct it.", entry.fault);
        if (values.size() + card.channel_rows.size() > most_channel_settings)
            throw InputError("{}: a table of channels may have at most {} numbers.", table->place(),
                             most_channel_settings);
        for (std::size_t i = 0; i < given.size(); ++i)
            values.push_back(value_in_range(entry.values[i + 1], given[i], *table));
        add_channel(entry.values[0], *table, card);
    }
    if (card.channel_rows.empty())
        throw InputError("{}: the table has no channel. Give a row for each.", path.string());
}

}  // namespace hemera::pulses
