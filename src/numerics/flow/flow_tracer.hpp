// Traces a flow (see flow_shape.hpp). The code that describes a flow serves in two kernels. The sampling kernel draws
// the variables and records them. The replaying kernel reads recorded variables, and writes what a fit needs.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <vector>

#include "jit/ir/layout.hpp"
#include "numerics/flow/flow_shape.hpp"

namespace hemera {

/// The numbers of the table that a sweep brings along, which are the same for all its points.
struct SweepTable {
    Real operator[](std::size_t entry) const { return broadcast(jit::launch_table, to_integer(start), entry); }
    /// Gives the entry first + place, where `place` differs from point to point.
    Real at(std::size_t first, Real place) const { return gather(jit::launch_table, to_integer(start + place), first); }

    Real start;
};

/// An object serves one trace. The blocks of parameters are numbered in the order in which they are made.
class FlowTracer {
  public:
    struct Places {
        SweepTable table;
        /// The flow's entries in the table start here.
        std::size_t first_entry;
        /// The variables lie in the columns from here on.
        Column first_variable;
    };
    /// One of the alternatives of a choice. Its probability is proportional to the sum over the groups of the group's
    /// learned strength times the option's affinity to it.
    struct Option {
        struct Affinity {
            std::size_t group;
            Real value;
        };
        std::vector<Affinity> affinities;
    };

    class Linear {
      public:
        /// The slopes start at zero.
        Linear(FlowTracer& flow, double intercept, Reals features);
        Real value() const { return value_; }
        void observe(Real residual, Real share) const;

      private:
        FlowTracer& flow_;
        std::size_t block_;
        Real value_;
    };

    class Histogram {
      public:
        Histogram(FlowTracer& flow, std::size_t bins);
        Real sample() const;
        Real density(Real unit) const;
        void observe(Real unit, Real share) const;

      private:
        FlowTracer& flow_;
        std::size_t block_;
    };

    class Choice {
      public:
        /// Some option must have an affinity that is not zero.
        Choice(FlowTracer& flow, const std::vector<double>& strengths, std::vector<Option> options);
        /// Draws an option, and gives its place in the list.
        Real sample() const;
        /// Takes the density that each option has at the point, and gives that of the mixture.
        Real mix(const Reals& densities);
        /// The probability that the point came from this option. It is known after mix().
        Real share(std::size_t option) const { return shares_.at(option); }

      private:
        FlowTracer& flow_;
        std::size_t block_;
        std::vector<Option> options_;
        Reals strengths_;
        Reals probabilities_;
        Real inverse_total_;
        Reals shares_;
    };

    /// Starts a sampling trace, which takes what it needs from these uniform random numbers.
    FlowTracer(const Places& places, Reals random_numbers);
    /// Starts a replaying trace, which takes the columns for the fit from `statistics`.
    FlowTracer(const Places& places, Layout& statistics);
    FlowTracer(const FlowTracer&) = delete;
    FlowTracer& operator=(const FlowTracer&) = delete;

    /// Gives the value of the next variable. It is a traced value of fixed size, which `draw` must sample.
    template <class Draw>
    auto settle(const Draw& draw) {
        using Value = decltype(draw());
        const Columns<Value> columns(Column(places_.first_variable.index() + shape_.variables), Value());
        shape_.variables += columns.size();
        if (is_replaying()) return columns.read();
        const Value value = draw();
        columns.write(value);
        return value;
    }
    /// The next uniform random number. Only the functions that settle() calls may ask for one.
    Real uniform() { return random_numbers_.at(used_numbers_++); }

    bool is_replaying() const { return statistics_ != nullptr; }
    const FlowShape& shape() const { return shape_; }

  private:
    /// Writes a value for the fit, unless it has a column already.
    Column statistic(Real value);

    Places places_;
    Reals random_numbers_;
    std::size_t used_numbers_ = 0;
    Layout* statistics_ = nullptr;
    std::map<jit::Ref, Column> columns_;
    FlowShape shape_;
};

}  // namespace hemera
