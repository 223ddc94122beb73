#pragma once

#include "generate/card.hpp"

namespace hemera {

/// The settings of MadGraph's run_card.dat at leading order. Those that are not given have its defaults.
class RunCard {
  public:
    static bool has_key(std::string_view key);
    /// Whether a text has lines of the form "value = key".
    static bool resembles(std::string_view text);

    void read(std::string_view text, const std::string& source);
    /// Also takes the short cuts of MadGraph's `set`, such as "lhc 13". False if there is no such key.
    bool set(std::string_view key, std::string_view value, const std::string& place);
    /// Those of `later` take the place of these.
    void amend_by(RunCard later) {
        later.given_.merge(given_);
        given_ = std::move(later.given_);
    }

    /// It is an InputError if a setting would change the physics in a way that is not supported.
    void apply_to(Card& card, const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter) const;

  private:
    class Translation;
    struct Setting {
        std::string value;
        std::string place;
    };

    std::map<std::string, Setting> given_;
};

}  // namespace hemera
