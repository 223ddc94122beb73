// Tells what kind of scales a card asks for: formulas, or the scales from clustering each event.
#pragma once

#include <optional>

#include "physics/collider/collider.hpp"

namespace hemera {

/// An event is rejected if its clustering gives a factorisation scale below this, in GeV.
constexpr double least_clustered_scale = 2;

/// The factor K if the scale is "clustering", "K*clustering", "clustering*K" or "clustering/K". There is none for a
/// formula. Any other text with that word is an InputError.
std::optional<double> clustering_factor(const UserFormula& scale);

/// The scale that is this multiple of the clustered one.
std::string clustering_times(double factor);

/// Whether any of the collider's scales comes from clustering.
bool has_clustered_scale(const Collider& collider);

/// Whether one formula gives the renormalisation scale and both factorisation scales.
bool has_single_scale(const Collider& collider);

/// Whether each event must be clustered, for its scales or for merging.
inline bool needs_clustering(const Card& card, const Collider& collider) {
    return card.merging || has_clustered_scale(collider);
}

/// Whether alpha_s and the PDFs follow the emissions, and the events tell a shower their scales.
inline bool is_mlm(const Card& card) {
    return card.merging && card.merging->ickkw;
}

/// The cut on the kT of jets, in GeV. It is 0 if there is none.
inline double xqcut_of(const Card& card) {
    return card.merging ? card.merging->xqcut : 0;
}

}  // namespace hemera
