#include "jobs/pulses/card_draft.hpp"

#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "core/support/files.hpp"
#include "io/tables/table.hpp"
#include "io/toml/toml_text.hpp"
#include "jobs/pulses/channel_table.hpp"

namespace hemera::pulses {

namespace {

std::string toml_list(const Settings& settings) {
    return fmt::format("[{}]", fmt::join(std::views::transform(settings, &Setting::value), ", "));
}

std::string gain_text(Gain gain) {
    std::string text;
    for (const NamedSetting& named : settings_of(gain)) {
        if (named.setting->value != 0 && std::isfinite(named.setting->value))
            text += fmt::format("{} = {}\n", named.name, named.setting->value);
    }
    return text + fmt::format("correlation = {}\n", toml_list(gain.correlation));
}

std::string template_text(const Calorimeter& calorimeter) {
    std::string text = fmt::format("template = {}\ncovariance = [\n", toml_list(calorimeter.pulse_template));
    for (const Settings& row : calorimeter.template_covariance) text += fmt::format("    {},\n", toml_list(row));
    return text + "]\n";
}

std::string shape_text(const FineShape& shape) {
    return fmt::format(
        "shape = [{}]\nbin_width = {}\nsample_spacing = {}\ndelay = {}\njitter = {}\nslew = {{ offset = {}, slope = "
        "{}, limit = {} }}\n",
        fmt::join(shape.bins, ", "), shape.bin_width, shape.bin_width * static_cast<double>(shape.bins_per_sample),
        shape.delay, shape.jitter, shape.slew.offset, shape.slew.slope, shape.slew.limit);
}

}  // namespace

CardDraft::CardDraft(const PulseCard& card)
    : calorimeter(card.calorimeter), card_(card), rows_(card.channel_rows.begin(), card.channel_rows.end()) {
    for (const NamedSetting& named : settings_of(calorimeter)) {
        if (!named.setting->column) continue;
        std::vector<double>& column = columns_[named.name];
        while (column.size() < rows_.size()) column.push_back(calorimeter.value_of(*named.setting, column.size()));
        named.setting->column.reset();
    }
    calorimeter.channel_table = {};
}

void CardDraft::add(const Channel& channel) {
    if (channel) rows_.try_emplace(*channel, rows_.size());
}

void CardDraft::set(const Channel& channel, const std::string& column, double value) {
    if (!channel) return;
    add(channel);
    std::vector<double>& values = columns_[column];
    values.resize(rows_.size(), NAN);
    values[rows_[*channel]] = value;
}

void CardDraft::forget(const std::vector<std::string>& words) {
    for (const std::string& word : words)
        std::erase_if(columns_, [&](const auto& column) { return column.first.starts_with(word); });
}

void CardDraft::set_template(const std::vector<double>& values, const std::vector<std::vector<double>>& covariance) {
    forget({"template", "covariance"});
    calorimeter.shape.reset();
    calorimeter.pulse_template.clear();
    calorimeter.template_covariance.assign(values.size(), {});
    for (std::size_t i = 0; i < values.size(); ++i) {
        calorimeter.pulse_template.push_back({values[i]});
        for (std::size_t j = 0; j <= i; ++j) calorimeter.template_covariance[i].push_back({covariance[i][j]});
    }
}

double CardDraft::value_of(const Channel& channel, const std::string& column, const Setting& common) const {
    const auto values = columns_.find(column);
    const auto row = channel && values != columns_.end() ? rows_.find(*channel) : rows_.end();
    const bool has_own =
        row != rows_.end() && row->second < values->second.size() && !std::isnan(values->second[row->second]);
    return has_own ? values->second[row->second] : common.value;
}

Gain CardDraft::gain_of(const Channel& channel) const {
    Gain gain = calorimeter.gains[0];
    for (const NamedSetting& named : settings_of(gain))
        named.setting->value = value_of(channel, named.name, *named.setting);
    for (std::size_t i = 1; i < gain.correlation.size(); ++i)
        gain.correlation[i].value = value_of(channel, fmt::format("correlation{}", i), gain.correlation[i]);
    return gain;
}

std::string CardDraft::text(const std::filesystem::path& table) const {
    std::string text = fmt::format(
        "# Written by hemera pulses --estimate.\nversion = {}\nsamples = {}\ncrossings = [{}]\nfirst_sample = "
        "{}\nout_of_time = {}\n",
        card_format_version, calorimeter.samples, fmt::join(calorimeter.crossings, ", "), calorimeter.first_sample,
        card_.has_out_of_time);
    text += "\n[pulse]\n" + (calorimeter.shape ? shape_text(*calorimeter.shape) : template_text(calorimeter));
    text += "\n[noise]\n" + gain_text(calorimeter.gains[0]);
    if (calorimeter.photoelectron.value != 0)
        text += fmt::format("photoelectron = {}\n", calorimeter.photoelectron.value);
    for (const Gain& gain : std::views::drop(calorimeter.gains, 1))
        text += fmt::format("\n[[gains]]\nratio = {}\n{}", gain.ratio.value, gain_text(gain));
    if (!table.empty()) text += fmt::format("\n[channels]\nfile = {}\n", toml_text(table.filename().string()));
    if (const Entry* input = card_.all.find("input")) {
        text += "\n[input]\n";
        for (const Entry& name : input->members())
            text += fmt::format("{} = {}\n", name.name(), toml_text(name.text()));
    }
    return text;
}

std::filesystem::path CardDraft::write(const std::filesystem::path& path,
                                       const std::vector<std::filesystem::path>& inputs) const {
    refuse_to_replace(path, inputs);
    std::filesystem::path table;
    if (!rows_.empty()) table = path.parent_path() / (path.stem().string() + "-channels.csv");
    if (!table.empty() && is_stream(path))
        throw InputError("{}: the table of channels goes beside the card. Name a file for it.", path.string());
    PendingFile card(path);
    card.write(text(table));
    if (!table.empty()) {
        refuse_to_replace(table, inputs);
        std::vector<Field> fields{{"channel", Field::Kind::whole}};
        for (const std::string& name : std::views::keys(columns_)) fields.push_back({name});
        const std::unique_ptr<TableWriter> writer = create_table(table, "channels", fields);
        for (const auto& [channel, row] : rows_) {
            std::vector<Cell> cells{static_cast<double>(channel)};
            for (const std::vector<double>& values : std::views::values(columns_)) {
                Cell& cell = cells.emplace_back();
                if (row < values.size() && !std::isnan(values[row])) cell = values[row];
            }
            writer->write(cells);
        }
        writer->finish();
    }
    card.commit();
    return table;
}

}  // namespace hemera::pulses
