// Decides which intermediate resonances an event record lists, so that a parton shower can keep their masses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/math/four_vector.hpp"
#include "physics/phasespace/final_state.hpp"

namespace hemera {

/// An event lists the parents of the written decays. As in MadEvent, it also lists the unstable s-channel particles of
/// one diagram that lie within `bwcutoff` widths of their mass. That diagram is drawn with a probability proportional
/// to the product of its squared propagators. Diagrams with the same masses and widths in the same places count once.
///
/// The diagrams are never listed. Their sum is built up from shared subdiagrams, as in the Berends-Giele recursion, and
/// the draw then descends through those sums.
class ResonanceHistory {
  public:
    struct Rules {
        Widths widths;
        double bwcutoff;
        /// A diagram is never drawn where one of these particles is on shell in it.
        ParticleSet forbidden_on_shell;
        /// A vertex of four or more legs counts as several of three. A t-channel line between those has this mass.
        double contact_mass;
    };

    /// The skeleton must be rooted at the first leg.
    ResonanceHistory(const Skeleton& rooted, const FinalState& state, const Rules& rules);

    /// Replaces `resonances` by those of an event with these momenta of all legs. `random` is uniform in (0, 1).
    void draw(std::span<const FourVector<double>> momenta, double random,
              std::vector<FinalState::Resonance>& resonances) const;

  private:
    class Builder;
    class Draw;

    /// The line that joins a subdiagram to the rest.
    struct Line {
        LegSet legs;
        /// This is false for a leg, a whole diagram, a written decay's parent, and an s-channel line inside a vertex.
        bool has_propagator = false;
        double mass = 0;
        double width = 0;
        /// The particle, if it is an s-channel one with a width, and else null.
        const Particle* resonance = nullptr;
        bool is_forbidden_on_shell = false;
    };
    /// A vertex of three legs, given by the places in `sums_` of the two subdiagrams that it joins.
    struct Joint {
        std::uint32_t first;
        std::uint32_t second;

        auto operator<=>(const Joint&) const = default;
    };
    /// A set of subdiagrams that end in the same line. No subdiagram is in two such sets.
    struct Sum {
        Line line;
        std::vector<Joint> joints{};
        /// Whether any of the subdiagrams has a resonance beside the written ones.
        bool holds_resonance = false;
    };

    std::size_t incoming_;
    double bwcutoff_;
    std::vector<FinalState::Resonance> written_;
    /// The legs come first, each sum follows its parts, and the last holds the whole diagrams. There are none if no
    /// diagram has a resonance beside the written ones.
    std::vector<Sum> sums_;
};

}  // namespace hemera
