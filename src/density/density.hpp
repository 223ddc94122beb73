#pragma once

#include <memory>
#include <optional>

#include "density/scope.hpp"

namespace hemera {

/// A probability density, normalised over the ranges of its observables.
class Density {
  public:
    using Parts = std::vector<std::pair<std::string, Real>>;

    virtual ~Density() = default;

    /// A density defines at least one of the two.
    virtual Real value(Scope& scope) const { return exp(log_value(scope)); }
    virtual Real log_value(Scope& scope) const { return log(value(scope)); }
    /// The number of events, if it is extended.
    virtual std::optional<Real> expected(Scope& /*scope*/) const { return std::nullopt; }
    /// The terms of its outermost sum, if it has one.
    virtual Parts parts(Scope& /*scope*/) const { return {}; }
    /// On plain numbers: adds any reason not to trust a fit of that many events.
    virtual void review(Scope& /*scope*/, double /*events*/, std::vector<std::string>& /*doubts*/) const {}

    /// Their columns.
    std::set<std::size_t> observables;
};

}  // namespace hemera
