#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernel/batch.hpp"
#include "kernel/random.hpp"
#include "kernel/subroutine.hpp"

namespace hemera {

/// The columns that every integrand's batch starts with.
struct SampleColumns {
    static constexpr std::size_t channel = 0;
    /// Which stratum the point lies in; the first dimension runs fastest.
    static constexpr std::size_t stratum = 1;
    /// The point's number within its work item.
    static constexpr std::size_t counter = 2;
    static constexpr std::size_t jacobian = 3;
    static constexpr std::size_t weight = 4;
    /// One for each dimension.
    static constexpr std::size_t bins = 5;
};

struct Launch {
    kernel::RandomStream stream;
    /// Whether points lie in the middle of their strata, as on a regular grid.
    bool centred = false;

    std::array<double, 5> arguments() const;
};

/// The VEGAS grids of an integrand's channels (Lepage, J. Comput. Phys. 27 (1978) 192), their strata and their weights.
/// Kernels read these from tables, so they change between launches only.
class Sampler {
  public:
    static constexpr std::size_t bins = 64;

    struct Sample {
        Real channel;
        Reals units;
        /// Further random numbers, which are neither adapted nor stratified.
        Reals extras;
    };

    Sampler(std::size_t channels, std::size_t dimensions);

    std::size_t channels() const { return weights_->size(); }
    std::size_t dimensions() const { return dimensions_; }
    std::size_t columns() const { return SampleColumns::bins + dimensions_; }

    /// Reads a point's channel, stratum and counter, and writes its bins and Jacobian.
    Sample trace(std::size_t extras) const;

    /// The bins + 1 edges of one axis.
    std::span<double> edges(std::size_t channel, std::size_t dimension) {
        return std::span(*edges_).subspan((channel * dimensions_ + dimension) * (bins + 1), bins + 1);
    }
    std::vector<double>& all_edges() { return *edges_; }
    /// The number of strata along each axis.
    std::span<double> strata(std::size_t channel) {
        return std::span(*strata_).subspan(channel * dimensions_, dimensions_);
    }
    std::vector<double>& weights() { return *weights_; }
    kernel::Table weight_table() const { return weights_; }

  private:
    std::size_t dimensions_;
    std::shared_ptr<std::vector<double>> edges_;
    std::shared_ptr<std::vector<double>> strata_;
    std::shared_ptr<std::vector<double>> weights_;
};

/// A function on the unit cube with several channels. Each channel's points estimate the whole integral divided by
/// its weight's share; that is, the integral is the weighted sum of the channels' mean values.
class Integrand {
  public:
    virtual ~Integrand() = default;

    virtual Sampler& sampler() = 0;
    virtual std::size_t columns() const = 0;
    /// Operations a point, roughly. It must not depend on the machine, since it shapes the work items.
    virtual double cost() const = 0;
    /// The last dimension picks one of this many equal alternatives.
    virtual std::size_t alternatives(std::size_t channel) const = 0;
    /// Fills the weight column, Jacobian included. It may drop points of zero weight, keeping the others in order.
    virtual void evaluate(Batch& batch, const Launch& launch) const = 0;
};

using Integrands = std::vector<Integrand*>;

}  // namespace hemera
