// Sums the weights of the integrands on a device: their moments, VEGAS's histograms and the spectrum of their sizes.
// It also makes the unweighting's decision there, so that only sums and accepted points return to the host.
#pragma once

#include "numerics/integrate/sampler.hpp"
#include "numerics/integrate/weight_spectrum.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

/// Counts the points that needed special treatment.
struct IrregularPoints {
    /// Points whose weight was NaN or infinite. They count as zero.
    std::size_t non_finite = 0;
    /// Points that were unstable in single precision, and were computed again in double precision.
    std::size_t redone = 0;

    IrregularPoints& operator+=(const IrregularPoints& other) {
        return *this = {non_finite + other.non_finite, redone + other.redone};
    }
    static auto fields(auto& self) { return std::tie(self.non_finite, self.redone); }
};

/// Consecutive points of a work item that all belong to one channel.
struct ChannelRun {
    SamplerChannel channel;
    std::size_t points;
    /// The stratum of the first point. The other points follow through the next strata.
    std::size_t first_stratum = 0;
    /// A point's value, which enters the sums, is its weight times this factor.
    double value_factor = 1;
    /// The size with which a point enters the spectrum is its absolute value times this factor.
    double spectrum_factor = 1;

    static auto fields(auto& self) {
        return std::tie(self.channel, self.points, self.first_stratum, self.value_factor, self.spectrum_factor);
    }
};

/// The sums over the values w of one sweep's points.
struct SweepSums {
    double sum;
    double absolute_sum;
    double squares;
    double fourth_powers;
    /// The number of hits, which are the points with w != 0.
    double hits;
    /// The sum of (w1 - w2)^2 over the strata, each of which has two points.
    double squared_differences;
    /// In an adapting pass, the histograms of |w| for each dimension, followed by those of w^2.
    std::span<const double> by_bin;
    IrregularPoints irregular;
    /// Whether the integrand marked a point in its fault column.
    bool has_fault;
};

class PassObserver;

/// The integrands of one integration, with the two kernels that run after theirs to tally and to unweight.
class TalliedIntegrands {
  public:
    enum class Purpose : std::uint8_t { adapt, measure, regular_grid, unweight };

    struct Settings {
        std::uint64_t seed;
        /// A phase is one pass, or the unweighting. Each has its own random numbers.
        std::uint32_t phase;
        Purpose purpose;
        /// The spectrum reaches from 4 octaves below this WeightSpectrum bin to 28 above, and its outer bins take what
        /// lies beyond. Unweighting keeps a point if |w| / r reaches this bin, where r is a uniform random number.
        int reference_bin;

        static auto fields(auto& self) { return std::tie(self.seed, self.phase, self.purpose, self.reference_bin); }
    };

    /// Objects that share a dispatcher need different names, since their tasks are named after them.
    TalliedIntegrands(Integrands integrands, const Dispatcher& dispatcher, std::string name = "");

    const std::string& name() const { return name_; }
    const Integrands& integrands() const { return integrands_; }

    /// The observer sees the points of all later passes. Every rank must set the same one, which may be null.
    void set_observer(PassObserver* observer) { observer_ = observer; }
    PassObserver* observer() const { return observer_; }

    /// Packs the grids, strata, channel weights and learned states of all samplers. The integrands' costs go along,
    /// which exposes a rank or a journal that has other kernels.
    Bytes samplers() const;
    /// Gives what samplers() packed to this rank's samplers and devices.
    void set_samplers(std::string_view state) const;

    /// The recipe that only runs the integrand's own programs.
    static Recipe recipe_without_results(Integrand& integrand, const Settings& settings);
    /// An empty sweep of that integrand, with the table that its sampler needs.
    Sweep new_sweep(std::size_t integrand, const Recipe& recipe) const;
    /// In unweighting, the recipe returns the recorded columns of the kept points, starting with the value.
    Recipe recipe(std::size_t integrand, const Settings& settings) const;
    /// `counter` is the number of the run's first point within its work item.
    static void add_run(Sweep& sweep, const ChannelRun& run, std::size_t item, std::size_t counter,
                        const Settings& settings);
    /// Unpacks the sums of a finished sweep, and adds its weights to `spectrum`.
    static SweepSums read(const Sweep& sweep, const Settings& settings, WeightSpectrum& spectrum);
    /// Turns the number in the reach column into the WeightSpectrum bin of |w| / r, which is the highest ceiling under
    /// which the point is accepted.
    static int bin_of_reach(double reach, const Settings& settings);

  private:
    std::string name_;
    Integrands integrands_;
    const Dispatcher& dispatcher_;
    std::shared_ptr<const Program> summands_;
    std::shared_ptr<const Program> decision_;
    PassObserver* observer_ = nullptr;
};

/// The number of points in a work item. It is large enough to hide the cost of handing the item out, and grows in a
/// stage of very many points. It fixes the order of the sums, so it must not depend on the machine.
std::size_t points_per_item(double cost, double points_of_stage = 0);

}  // namespace hemera
