// Computes the values that depend on a fit's parameters alone, such as normalisations, and their derivatives.
//
// One kernel gives these *shared values* for a single point of the parameters, and another applies the chain rule. A
// numerical integral would make those kernels long and leave SIMD lanes idle. So each has a kernel of its own, whose
// points are its panels. That kernel takes shared values in turn, and its sum is an input of the first two.
#pragma once

#include "jobs/fit/fit_card.hpp"
#include "runtime/device/device.hpp"

namespace hemera {

using Numbers = std::vector<double>;
using Matrix = std::vector<Numbers>;

/// Calls `load` while no other thread does. A device cannot compile for two threads at once, and toys run in parallel.
Programs load_in_turn(const std::function<Programs()>& load);
std::shared_ptr<const Program> load_in_turn(Device& device, jit::Kernel kernel);

class SharedValues {
  public:
    /// Traces all that will later be traced for events, so that its calls of Scope::shared() are seen. It returns the
    /// *results*, which are further values that must not depend on the event.
    using Body = std::function<Reals(Scope&)>;

    /// All that is known at one point of the parameters.
    struct Point {
        /// The parameters, and then the numerical integrals.
        Numbers inputs;
        /// The shared values. The parameters and the derived parameters come first.
        Numbers values{};
        /// For each integral, its derivatives by the shared values that it takes.
        Matrix slopes{};
    };

    SharedValues(const FitCard& card, std::size_t event_columns, const Body& body, Device& host);

    Point at(const Numbers& parameters) const;
    /// The chain rule: the gradient, by the parameters, of the sum over k of factors[k] times the shared value k.
    Numbers gradient(const Point& point, Numbers factors) const;
    Numbers gradient_of(const Point& point, std::size_t slot) const;
    /// The scope of one event, in which a density finds its shared values ready.
    Scope scope(Reals shared, Reals event) const;

    /// For each shared value, whether a free parameter may change it.
    std::vector<bool> varies;
    /// The index of each result among the shared values.
    std::vector<std::size_t> result_slots;

  private:
    struct Integral {
        PanelSum sum;
        /// The edges of the panels, with one list for each entry of edges_of().
        Matrix edges{};
        /// The shared values that the kernel takes.
        std::vector<std::size_t> slots{};
        /// Whether one of those needs another integral.
        bool is_nested = false;
        std::shared_ptr<const Program> program{};
    };

    /// Runs the body, records the slot of each shared value and each integral, and returns the values.
    Reals trace_values(const FitCard& card, const Body& body);
    void compile(Integral& integral, const std::vector<bool>& needs_integral, Device& host) const;
    /// Returns the integral, and then its derivatives.
    static Numbers compute(const Integral& integral, const Numbers& values);

    std::size_t parameters_;
    std::size_t all_parameters_;
    std::size_t event_columns_;
    std::map<Scope::Key, std::size_t> slots_;
    /// An integral comes after those that it needs.
    std::vector<Integral> integrals_;
    std::shared_ptr<const Program> values_program_;
    std::shared_ptr<const Program> chain_rule_program_;
};

}  // namespace hemera
