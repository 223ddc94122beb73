// A card for pulses and its table of channels, in a form that can be changed and then written.
#pragma once

#include <map>

#include "jobs/pulses/pulse_card.hpp"

namespace hemera::pulses {

class CardDraft {
  public:
    /// Without a number, this stands for all channels.
    using Channel = std::optional<std::int64_t>;

    explicit CardDraft(const PulseCard& card);

    std::size_t channels() const { return rows_.size(); }
    /// These two do nothing if the channel has no number.
    void add(const Channel& channel);
    void set(const Channel& channel, const std::string& column, double value);
    /// Drops the columns whose names start with one of these words.
    void forget(const std::vector<std::string>& words);
    /// Replaces the pulse of all channels.
    void set_template(const std::vector<double>& values, const std::vector<std::vector<double>>& covariance);

    /// The first gain, with the channel's own values.
    Gain gain_of(const Channel& channel) const;
    double saturation_of(const Channel& channel) const {
        return value_of(channel, "saturation", calorimeter.gains[0].saturation);
    }
    double photoelectron_of(const Channel& channel) const {
        return value_of(channel, "photoelectron", calorimeter.photoelectron);
    }

    /// Writes the card, but none of the inputs. Returns the path of its table of channels, which is empty if it has
    /// none.
    std::filesystem::path write(const std::filesystem::path& path,
                                const std::vector<std::filesystem::path>& inputs) const;

    /// The values that are common to all channels. No setting names a column.
    Calorimeter calorimeter;

  private:
    double value_of(const Channel& channel, const std::string& column, const Setting& common) const;
    std::string text(const std::filesystem::path& table) const;

    const PulseCard& card_;
    std::map<std::int64_t, std::size_t> rows_;
    /// A column may end early. That, or NaN, stands for the common value.
    std::map<std::string, std::vector<double>> columns_;
};

}  // namespace hemera::pulses
