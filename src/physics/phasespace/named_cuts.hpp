// The cuts that a card sets by name, such as ptj and drll. Each means what it does in MadGraph's run card (Alwall et
// al., arXiv:1405.0301).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "physics/phasespace/cuts.hpp"

namespace hemera {

/// The card's keys for the two ends of one cut. An end that the cut does not have is empty.
struct CutKeys {
    std::string minimum{};
    std::string maximum{};
    /// Whether a minimum above the maximum rejects the values between the two. Otherwise that is an error.
    bool can_veto = false;
};

/// The keys of all named cuts.
const std::vector<CutKeys>& named_cut_keys();

/// A key that shapes a cut, and has no effect while that is off.
struct CutShape {
    std::string name;
    /// The key that switches the cut on.
    std::string cut;
    /// MadGraph's default.
    double usual;
};
const std::vector<CutShape>& cut_shapes();

/// Whether cutuse makes this key one of several alternatives, of which an event need meet only one.
bool is_alternative(const CutSettings& settings, const std::string& name);

/// Whether an event passes the named cuts. `momenta` are those of all legs, in the laboratory frame.
Mask passes_named_cuts(const Cuts& cuts, const Momenta& momenta);

/// The key of a minimum that no event can reach, because the final state lacks the objects that it asks for.
std::optional<std::string> minimum_on_missing_objects(const CutSettings& settings, const FinalState& state);

}  // namespace hemera
