// A formula of a fit's card, whose names stand for parameters and for the columns of an event.
#pragma once

#include <set>

#include "numerics/density/scope.hpp"

namespace hemera {

/// The parts of a formula that do not depend on the event are shared values, so a user need not take them out by hand.
class ScopedFormula {
  public:
    /// What a name stands for: the parameter, or else the column, with this index.
    struct Meaning {
        bool is_parameter;
        std::size_t index;
    };

    ScopedFormula(const UserFormula& formula, const std::function<Meaning(const std::string&)>& meaning_of);

    Real operator()(Scope& scope) const;
    /// The formula's value with the arguments of its outermost exponentials and powers kept apart, so that tails do not
    /// underflow.
    Scaled scaled(Scope& scope) const;
    /// The quantities whose change of sign may give the formula a kink or a jump, as a function of the event.
    Reals switches(Scope& scope) const;
    /// An interval that holds all values of the formula while each column runs over its own interval. The parameters
    /// must be constants.
    Interval enclosure(const Reals& parameters, const std::vector<Interval>& columns) const;
    /// The indices of the columns, and of the parameters, that the formula uses.
    std::set<std::size_t> columns() const { return indices(false); }
    std::set<std::size_t> parameters() const { return indices(true); }

  private:
    bool uses_event(const jit::Formula& part) const;
    /// Rewrites a part that uses the event for speed, and moves its shared parts into `shared_parts_`.
    jit::Formula for_events(jit::Formula part);
    /// Returns a reference to a new shared part.
    jit::Formula shared_part(jit::Formula part);
    jit::Vocabulary vocabulary(Scope& scope) const;
    std::set<std::size_t> indices(bool of_parameters) const;

    /// The formula as it was written, and as it is traced.
    jit::Formula written_;
    jit::Formula traced_;
    std::vector<jit::Formula> shared_parts_;
    std::map<std::string, Meaning> names_;
};

}  // namespace hemera
