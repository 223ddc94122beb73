// Reads MadSpin's cards (MadSpinInterface in MadSpin/interface_madspin.py), and the lines after `launch` that edit one.
#pragma once

#include <filesystem>
#include <optional>

#include "input/madgraph/madgraph_commands.hpp"
#include "physics/collider/card.hpp"

namespace hemera {

/// Whether the text has a line that only a MadSpin card can have. A parameter card has a number after DECAY.
bool resembles_madspin_card(std::string_view text);

/// Replaces the card's decays. Paths are relative to the folder of `source`.
void read_madspin_card(Card& card, std::string_view text, const std::filesystem::path& source);

/// The lines after `launch` that concern MadSpin. They take effect at the end, so that they also edit a card that is
/// given later.
class MadSpinAnswers {
  public:
    /// Returns whether the line is one of them: the switch `madspin`, `decay`, `set spinmode` or `set nodecay`.
    bool take(CommandWords words, const std::string& place);

    /// Edits the card's decays. If it has none and some are asked for, MadSpin's default card is edited.
    /// The switch OFF removes them.
    void apply_to(Card& card, Reporter& reporter) const;

  private:
    std::optional<bool> is_on_;
    std::vector<MadGraphCommand> edits_;
};

}  // namespace hemera
