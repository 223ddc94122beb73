// The [decays] table of a card, which decays the particles of unweighted events. It holds what a MadSpin card says.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "physics/model/model_choice.hpp"

namespace hemera {

/// What the parents in an event pass on to their decays: their spins and a width, their spins alone, or neither.
enum class SpinMode : std::uint8_t { full, onshell, none };
/// Their names in a card, in the same order.
constexpr std::array<const char*, 3> spin_mode_names{"full", "onshell", "none"};

struct DecayChoice {
    static constexpr double greatest_bwcutoff = 100;
    /// The cuts that a decay may have. They are those that are the same in every frame.
    static constexpr std::array<const char*, 8> cut_names{"mmll", "mmllmax", "mmjj", "mmjjmax",
                                                          "mmbb", "mmbbmax", "mmaa", "mmaamax"};

    /// A decay in the syntax of a process, such as "t > w+ b, w+ > all all", and the place where it was given.
    struct Chain {
        std::string text;
        std::string place;
    };
    struct Ratio {
        double value;
        std::string place{};
    };

    /// Without any chain, the events only get their helicities anew.
    std::vector<Chain> chains;
    SpinMode spinmode = SpinMode::full;
    /// A decaying particle's mass lies within this many widths of its pole.
    std::optional<double> bwcutoff;
    /// It enters the decays' random numbers together with the run's seed.
    std::uint64_t seed = 0;
    /// These multiparticles serve the chains only, and take the place of the card's own of the same name.
    std::map<std::string, std::string> definitions;
    /// The cuts on decays to three or more products.
    std::map<std::string, double> cuts;
    /// Branching ratios by decay, such as "t > b w+". If there are any, no others are taken from the parameter card.
    std::map<std::string, Ratio> ratios;
    /// The model of the decays, if it is not that of the process.
    std::optional<ModelChoice> model;
};

}  // namespace hemera
