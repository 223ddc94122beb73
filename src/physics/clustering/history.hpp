// The steps in which an event is clustered, and the properties of their lines. All of them differ from point to point.
#pragma once

#include <vector>

#include "jit/ir/traced_values.hpp"
#include "physics/clustering/cubic_diagrams.hpp"

namespace hemera {

/// A LineKind that is traced.
struct TracedKind {
    Mask is(LineKind kind) const { return equal(value, static_cast<double>(kind)); }
    Mask is_coloured() const { return value > 0; }
    Mask is_jet() const { return is_coloured() && value <= static_cast<double>(LineKind::light_quark); }
    Mask is_parton() const { return is_coloured() && value <= static_cast<double>(LineKind::heavy_parton); }
    Mask is_octet() const { return is(LineKind::gluon) || is(LineKind::other_octet); }

    Real value;
};

/// The line that stands for one or several merged objects.
struct ClusterLine {
    /// The outgoing objects that a line is followed to. A quark leads to that quark, and a gluon to its hardest gluon
    /// or to both quarks of a pair. A colourless line leads to both its parts. The value 0 stands for none.
    struct Leaders {
        Real first;
        Real second;
        Real first_pt_squared;
    };

    /// The number with the bits of these objects.
    Real objects;
    TracedKind kind;
    Leaders leaders;
    /// For a quark, 1 plus the object that has its flavour. It is negative if that object is its antiquark.
    Real flavour;
    /// These are 1 if all lines within the cluster are jets or partons, and else 0.
    Real has_only_jets;
    Real has_only_partons;
};

/// The merging of an outgoing cluster with an earlier one.
struct ClusterStep {
    Mask is_on_beam(std::size_t beam) const { return equal(earlier_place, static_cast<double>(beam)); }
    Mask is_final_state() const { return earlier_place > 1; }

    /// The places 0 and 1 are those of the beams.
    Real earlier_place;
    ClusterLine earlier;
    ClusterLine later;
    ClusterLine merged;
    /// The squared kT, in GeV^2.
    Real scale;
    /// On a beam, the factor by which the step lowers the squared energy of the collision.
    Real energy_fraction;
};

/// What is left after the last step: two incoming lines, and one outgoing.
struct ClusterCore {
    std::array<ClusterLine, 2> beams;
    ClusterLine outgoing;
    /// The squared transverse mass of the outgoing line, in GeV^2.
    Real scale;
    /// The product of the transverse masses of its two parts, if the last step is a coloured vertex of the final state.
    /// Otherwise this is 0.
    Real pair_scale;
};

struct ClusterHistory {
    std::vector<ClusterStep> steps;
    ClusterCore core;
};

/// Selects between two traced values of the same shape.
template <class Value>
Value select_value(Mask condition, Value if_true, const Value& if_false) {
    const Reals first = jit::flatten(if_true).numbers;
    const Reals second = jit::flatten(if_false).numbers;
    std::size_t i = 0;
    jit::refill(if_true, [&] {
        ++i;
        return select(condition, first[i - 1], second[i - 1]);
    });
    return if_true;
}

/// Whether a vertex of the final state radiates a jet, which a decay does not.
inline Mask radiates_jet(const ClusterStep& step) {
    const auto beside = [&](TracedKind jet, TracedKind other) {
        return jet.is_jet() && other.is_coloured() &&
               (step.merged.kind.is_jet() || equal(step.merged.kind.value, other.value));
    };
    return beside(step.earlier.kind, step.later.kind) || beside(step.later.kind, step.earlier.kind);
}

}  // namespace hemera
