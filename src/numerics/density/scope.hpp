// Gives a density the values of the parameters and of one event, and computes only once what all events share.
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <string_view>

#include "jit/ir/traced_values.hpp"
#include "numerics/density/boxes.hpp"
#include "numerics/density/scaled.hpp"

namespace hemera {

/// A box over which a density is integrated, such as one bin of a histogram.
struct Bin {
    /// The lower and the upper edge along each observable, by the observable's column.
    std::map<std::size_t, std::array<Real, 2>> sides;
    /// The number of Gauss-Legendre nodes along each side, for a density whose integral has no closed form.
    std::size_t points = 8;
};

/// The lower and the upper edge along each axis in turn, as constants.
Reals edges_of(const AxisBox& box);

struct Scope;

/// A sum over the panels of a region, as a numerical integral needs it.
struct PanelSum {
    /// The bin with these edges, which are in the order of edges_of().
    Bin bin_with(const Reals& edges) const;

    Region region;
    /// The number of panels along each axis, and of nodes along each side of a panel.
    std::size_t panels;
    std::size_t points;
    /// The term of one panel. It may be called later, so it must not refer to local variables.
    std::function<Real(Scope&, const Bin&)> term;
};

/// The values that a density is evaluated at: the fit's parameters, and the columns of one event.
struct Scope {
    /// Identifies a shared value by the object that computes it, a name, and a number if several have that name.
    struct Key {
        const void* owner;
        std::string_view name;
        std::size_t number = 0;

        auto operator<=>(const Key&) const = default;
    };
    using Compute = std::function<Real()>;

    /// Returns what `compute` gives. If that does not depend on the event, as a normalisation usually does not, it is
    /// computed once for each set of parameters and not in the kernel that runs over the events.
    Real shared(Key key, const Compute& compute);
    /// Returns a sum that must not depend on the event. A fit computes it in a kernel of its own, whose points are the
    /// panels.
    Real summed(Key key, const PanelSum& sum);
    /// Adds up the panels one after the other, so the terms may depend on the event.
    Real unrolled(const PanelSum& sum);

    /// The card's parameters, and then those that are derived from them.
    Reals parameters;
    Reals columns;
    /// The fit sets these functions, which look shared values and sums up. Without them, both are always computed.
    std::function<Real(Key, const Compute&)> sharer{};
    std::function<Real(Key, const PanelSum&)> summer{};
};

}  // namespace hemera
