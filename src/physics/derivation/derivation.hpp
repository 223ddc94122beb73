// Derives the measured parts of a detector's card from simulated events and their partons.
#pragma once

#include <set>

#include "core/support/reporter.hpp"
#include "physics/derivation/piece.hpp"

namespace hemera::derivation {

constexpr double least_events = 20;

struct Settings {
    /// The greatest distance between a parton and its object.
    double radius = 0.4;
    /// Whether each event's boost is fitted. By default it is if the partons have no total pT.
    std::optional<bool> fits_boost;
    /// Whether charm quarks may get their own transfer functions and efficiency, which makes the weights slower.
    bool splits_charm = false;
    /// The keys that stay as the card has them, such as "jet.transfer" and "met.kind".
    std::set<std::string> kept;
    /// The kinds whose tag rates are only stand-ins. They have no tags unless their rates can be measured.
    std::set<std::string> without_tag_rates;
    /// The cut on the tag score, by the name of each kind that has scores.
    std::map<std::string, double> score_cuts;
};

struct Derivation {
    /// The pieces of one table of the card.
    struct Table {
        /// The name of a kind of object, or "met".
        std::string name;
        std::vector<Piece> pieces{};
        std::size_t objects = 0;
        std::size_t matched = 0;
    };

    std::vector<Check> checks() const;

    std::vector<Table> tables;
    bool has_fitted_boost = false;
};

/// The events must be selected ones, and at least `least_events` of them must not be held out.
Derivation derive(Simulation simulation, const Model& model, const Settings& settings, Reporter& reporter);

}  // namespace hemera::derivation
