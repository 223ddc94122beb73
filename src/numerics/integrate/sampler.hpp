// Draws the points of a multi-channel VEGAS integration inside kernels: stratified random numbers, mapped through the
// grid of each point's channel (Lepage, J. Comput. Phys. 27 (1978) 192; Ohl, hep-ph/9806432).
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "core/support/error.hpp"
#include "core/support/index.hpp"
#include "jit/ir/layout.hpp"
#include "jit/ir/random.hpp"
#include "numerics/integrate/learned_sampler.hpp"
#include "numerics/integrate/vegas_map.hpp"
#include "runtime/device/sweep.hpp"

namespace hemera {

/// A channel of the integration, which has a grid and a weight of its own. It may stand for several phase-space
/// channels that differ only by like particles.
using SamplerChannel = Index<struct SamplerChannelTag>;

/// The columns that the batch of every integrand starts with.
struct SampleColumns : Layout {
    /// The point's place in its run of consecutive points, as Recipe::place_in_run.
    Column place = column();

    // The sweep fills these in, with one value for a whole run. ChannelRun explains them.
    Column channel = column();
    Column item = column();
    Column first_counter = column();
    Column first_stratum = column();
    Column value_factor = column();
    Column spectrum_factor = column();
    /// This is Recipe::table_start_column(), which only a learned sampler uses.
    Column table_start = column();

    /// The sampler writes the Jacobian of its grid here.
    Column jacobian = column();

    // The integrand writes these for every point: its weight; 1 if it was computed again in double precision; and 1 if
    // it shows a fault in the user's input.
    Column weight = column();
    Column redone = column();
    Column fault = column();

    // These are the summands that TalliedIntegrands derives from the weight. `value` is the weight times
    // `value_factor`.
    Column non_finite = column();
    Column hit = column();
    Column absolute_value = column();
    Column square = column();
    Column fourth_power = column();
    Column relative_size = column();
    Column spectrum_bin = column();
    Column keep = column();
    Column value = column();
    Column reach = column();

    /// The number of columns that a run fills in.
    constexpr std::size_t given() const { return ColumnRange::through(channel, spectrum_factor).size(); }
};
inline constexpr SampleColumns sample_columns;

/// The VEGAS grids of an integrand's channels, their strata and their weights. Kernels read these from tables, so they
/// may change between launches only.
class Sampler {
  public:
    static constexpr std::size_t bins = VegasAxis::bins;

    struct Sample {
        Real channel;
        /// The point in the unit cube, after the grid's map.
        Reals units;
        /// Further uniform numbers, which are neither adapted nor stratified.
        Reals extras;
    };

    /// Where a stratum is sampled: at two random points, whose difference gives the variance, or once at its centre.
    enum class Placement : std::uint8_t { random_pair, centre };

    Sampler(std::size_t channels, std::size_t dimensions);

    std::size_t channels() const { return weights_->size(); }
    auto all_channels() const { return SamplerChannel::below(channels()); }
    std::size_t dimensions() const { return dimensions_; }
    /// The sample columns, and then a bin for each dimension. An integrand adds its own columns to a copy.
    const Layout& layout() const { return layout_; }
    std::size_t columns() const { return layout_.size(); }
    ColumnRange bin_columns() const { return bin_columns_; }

    /// Draws a point with that many extra numbers, and writes its bins and its Jacobian.
    Sample trace(std::size_t extras) const;
    Reals random_numbers(std::size_t extras) const {
        return jit::uniform_numbers(sample_columns.item.read(), counter(), dimensions_ + extras);
    }
    /// The arguments of a launch. Each phase of a run has other random numbers.
    static std::vector<double> arguments(std::uint64_t seed, std::uint32_t phase, Placement placement);
    /// The point's number within its work item.
    static Real counter() { return sample_columns.first_counter.read() + sample_columns.place.read(); }

    /// The edges of a channel's grid: bins + 1 for one axis after the other.
    std::span<double> edges(SamplerChannel channel) {
        HEMERA_EXPECT(channel.value() < channels());
        return std::span(*edges_).subspan(channel * dimensions_ * (bins + 1), dimensions_ * (bins + 1));
    }
    std::vector<double>& all_edges() { return *edges_; }
    /// The number of strata along each axis. They are counted with the first axis running fastest.
    std::span<double> strata(SamplerChannel channel) {
        HEMERA_EXPECT(channel.value() < channels());
        return std::span(*strata_).subspan(channel * dimensions_, dimensions_);
    }
    /// The channel weights, which add up to 1.
    std::vector<double>& weights() { return *weights_; }
    jit::Table weight_table() const { return weights_; }
    std::array<std::shared_ptr<std::vector<double>>, 3> tables() { return {edges_, strata_, weights_}; }

  private:
    std::size_t dimensions_;
    Layout layout_{sample_columns.size()};
    ColumnRange bin_columns_ = layout_.range(dimensions_);
    std::shared_ptr<std::vector<double>> edges_;
    std::shared_ptr<std::vector<double>> strata_;
    std::shared_ptr<std::vector<double>> weights_;
};

/// A function on the unit cube with several channels. The integral is the sum over the channels of their weights times
/// their mean values (Kleiss and Pittau, hep-ph/9405257).
class Integrand {
  public:
    virtual ~Integrand() = default;

    virtual Sampler& sampler() = 0;
    /// If the points come from a learned sampler, sampler() has a single channel, and its grid is not used.
    virtual LearnedSampler* learned() { return nullptr; }
    /// The number of columns that its batch needs.
    virtual std::size_t columns() const = 0;
    /// An unweighted point keeps the columns up to this number. The others are scratch.
    virtual std::size_t recorded_columns() const { return columns(); }
    /// A rough count of the operations for one point. It shapes the work items, so it must not depend on the machine.
    virtual double cost() const = 0;
    /// The last dimension of the cube is no variable, but picks one of this many equally likely alternatives.
    virtual std::size_t alternatives(SamplerChannel channel) const = 0;
    /// The programs that, run in turn, fill the weight column. The weight includes the sampler's Jacobian.
    virtual const Programs& programs() const = 0;
    /// Throws a FutileWork that explains why points were marked in the fault column.
    virtual void throw_fault() const = 0;
};

using Integrands = std::vector<Integrand*>;

}  // namespace hemera
