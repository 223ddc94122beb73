// Draws the helicities and the colour flow that an event record needs for the parton shower.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "core/support/bytes.hpp"
#include "jit/ir/layout.hpp"
#include "physics/amplitude/leading_flows.hpp"
#include "physics/amplitude/recursion.hpp"

namespace hemera {

/// Draws a helicity configuration by its exact |M|^2, and then a colour flow by its weight at leading colour. The
/// kernel does both, and leaves two numbers for each point, which decode() turns into labels.
class EventLabels {
  public:
    /// The first column is left to the sweep.
    struct Columns : Layout {
        Columns(std::size_t legs, std::size_t random_numbers)
            : Layout(1), momenta(columns(Momenta(legs))), random(range(random_numbers)) {}

        ColumnRange inputs() const { return ColumnRange::through(alpha_s, random[random.size() - 1]); }
        ColumnRange results() const { return ColumnRange::through(helicities, flow); }

        Column alpha_s = column();
        /// The momenta of all legs. Only a crossed leg has a negative energy.
        MomentaColumns momenta;
        /// Independent numbers that are uniform in (0, 1).
        ColumnRange random;
        /// The numbers of the drawn helicity configuration and colour flow.
        Column helicities = column();
        Column flow = column();
    };

    EventLabels(const Model& model, const Subprocess& subprocess, const AmplitudeOptions& options);
    /// Restores an object from bytes(), which it gives as long as it has its kernel.
    explicit EventLabels(std::string_view bytes);
    Bytes bytes() const;

    const Columns& layout() const { return columns_; }
    /// Hands over the kernel, which can be done only once.
    jit::Kernel take_kernel() { return std::move(kernel_); }

    /// Fills in the label of each leg, from one point's values in Columns::results().
    void decode(std::span<const double> results, std::span<LegLabel> labels) const;

  private:
    struct Leg {
        LegIndex index;
        std::vector<int> helicities;

        static auto fields(auto& self) { return std::tie(self.index, self.helicities); }
    };

    /// The legs in the order in which they are drawn. A configuration's number has one digit for each, the first leg's
    /// being the lowest. Above those it has the digit 1 if all helicities are to be flipped.
    std::vector<Leg> legs_;
    /// The labels of all legs in the first flow, then in the second, and so on.
    std::vector<LegLabel> flows_;
    Columns columns_{0, 0};
    jit::Kernel kernel_;
};

}  // namespace hemera
