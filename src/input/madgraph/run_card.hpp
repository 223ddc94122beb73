// Translates MadGraph's leading-order run_card.dat into Hemera's settings. The keys and their defaults are those of the
// class RunCardLO in madgraph/various/banner.py.
#pragma once

#include <fmt/format.h>

#include "physics/collider/card.hpp"
#include "physics/process/subprocess.hpp"

namespace hemera {

/// The settings of a run card. A setting that is not given takes the default that MadGraph has for the process.
class RunCard : public ProcessDefaults {
  public:
    static bool has_key(std::string_view key);
    /// Whether a text has lines of the form "value = key".
    static bool resembles(std::string_view text);

    /// Replaces the settings by those of the text. The syntax is that of RunCard.read in madgraph/various/banner.py.
    void read(std::string_view text, const std::string& source);
    /// Changes one setting, and returns false if there is no such key. It also takes the value "default", and shortcuts
    /// such as "lhc 13" (AskforEditCard.init_run in madgraph/interface/common_run_interface.py).
    bool set(std::string_view key, std::string_view value, const std::string& place);
    /// Adds the settings of `later`, which win where both cards have a key.
    void amend_by(RunCard later) {
        later.given_.merge(given_);
        given_ = std::move(later.given_);
        warnings_.insert(warnings_.end(), later.warnings_.begin(), later.warnings_.end());
    }

    /// Translates the settings that do not depend on the process, such as the cuts. If the run card sets the beams, the
    /// PDF or the scale, it clears them in the card. A copy of the run card becomes the card's `process_defaults`, so
    /// that complete() can fill them in later. A setting that is not supported is an InputError.
    void apply_to(Card& card) const;
    void complete(Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                  const std::vector<std::filesystem::path>& pdf_folders, Reporter& reporter) const override;
    bool is_unpolarised(std::size_t beam) const override {
        return number(fmt::format("polbeam{}", beam + 1), 100) == 0;
    }

    /// Describes the lines of the card's file that have no effect.
    const std::vector<std::string>& warnings() const { return warnings_; }

    /// Whether the key was given a value other than "default".
    bool has(const std::string& key) const;
    /// Gives the value as it was written. The key must have been given.
    const std::string& text(const std::string& key) const { return given_.at(key).value; }
    /// Gives "file:line" for messages, or the key itself if it was not given.
    std::string place(const std::string& key) const { return has(key) ? given_.at(key).place : key; }
    /// Gives the value in lower case, without quotes, brackets or spaces.
    std::string word(const std::string& key, const std::string& otherwise) const;
    double number(const std::string& key, double otherwise) const;
    bool flag(const std::string& key, bool otherwise = false) const;
    /// Stores a value under one of Hemera's dotted keys. Its errors name the place of the run card's `key`.
    void translate(const std::string& key, Card& card, const std::string& card_key, const std::string& value) const;
    /// Throws an InputError which says that the key's value is not supported.
    [[noreturn]] void refuse(const std::string& key, std::string_view remedy) const;

  private:
    struct Setting {
        std::string value;
        std::string place;
    };

    /// A key that stands for both beams sets each beam's own key too, as PDLabelBlock and FixedfacscaleBlock do in
    /// madgraph/various/banner.py.
    void assign(const std::string& key, std::string_view value, const std::string& place);
    void remove_cuts(const std::string& place);
    void refuse_unsupported() const;
    void translate_cuts(Card& card) const;
    void translate_cuts_by_code(Card& card) const;
    void translate_bias(Card& card) const;
    void translate_event_options(Card& card) const;
    void translate_scale_weights(Card& card) const;

    std::map<std::string, Setting> given_;
    std::vector<std::string> warnings_;
};

/// The options of madgraph/various/systematics.py, such as "--mur", each with its values.
using SystematicsOptions = std::vector<std::pair<std::string, std::vector<std::string>>>;
/// Parses the run card's `systematics_arguments`. The result is empty if the card asks for no scale or PDF weights.
std::optional<SystematicsOptions> systematics_options(const RunCard& run);

}  // namespace hemera
