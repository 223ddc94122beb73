// Generates the trial points from which unweighted events are drawn, by the hit or miss of unweighting.hpp. Each work
// item samples all channels in proportion to their shares and is then shuffled, so the candidates up to any place in
// the stream are a fair sample.
#pragma once

#include <algorithm>
#include <cmath>

#include "numerics/integrate/vegas.hpp"

namespace hemera {

struct TrialPlan {
    TalliedIntegrands::Settings settings;
    std::size_t points_per_item;
    ByChannel<double> shares;

    static auto fields(auto& self) { return std::tie(self.settings, self.points_per_item, self.shares); }
};

/// Chooses the size of the work items and the lowest ceiling. It also switches the samplers' stratification off.
TrialPlan plan_trials(const Integrands& integrands, const Integral& integral, const IntegrationGoal& goal);

/// A point that becomes an event if the final ceiling is low enough. In a record, its recorded columns follow it.
struct Candidate {
    std::size_t integrand;
    /// The WeightSpectrum bin of |w| / r, with r uniform. The point is accepted under any ceiling up to that bin.
    std::int64_t reach;
    double weight;

    /// The weight of its event, which is 1 or -1 unless the point lies above the ceiling.
    double weight_under(double ceiling) const {
        return std::copysign(std::max(1.0, std::abs(weight) / ceiling), weight);
    }
    /// The number of values in a record, which are the integrand's recorded columns after those of the sampler.
    static std::size_t values_of(Integrand& integrand) {
        return integrand.recorded_columns() - integrand.sampler().columns();
    }
    /// Reads one record. `read_bytes(destination, count)` gives the next bytes of the records.
    static Candidate read(auto read_bytes, const Integrands& integrands, std::vector<double>& values) {
        Candidate candidate{};
        read_bytes(&candidate, sizeof candidate);
        values.resize(values_of(*integrands.at(candidate.integrand)));
        read_bytes(values.data(), values.size() * sizeof(double));
        return candidate;
    }
};

/// The result of one work item.
struct Trials {
    /// The candidates, each followed by its values.
    Bytes records;
    std::vector<int> reaches;
    WeightSpectrum spectrum;
    /// For each integrand, `value` holds the sum of w and `variance` the sum of w^2.
    std::vector<Estimate> sums;
    IrregularPoints irregular;
    /// The integrand that marked a fault. If none did, this is the number of integrands.
    std::size_t at_fault;
    /// The number of points that got a weight.
    double hits = 0;

    static auto fields(auto& self) {
        return std::tie(self.records, self.reaches, self.spectrum, self.sums, self.irregular, self.at_fault, self.hits);
    }
};

/// The workers' side of unweighting. A work item is just its number, and its result is a packed Trials.
class TrialTask : public SingleRoundTask {
  public:
    /// Journals know a stage by this name, so it changes whenever the layout of the results does.
    static constexpr const char* name = "trials with hits";

    /// The description is a packed TrialPlan, followed by TalliedIntegrands::samplers().
    TrialTask(const TalliedIntegrands& tallies, std::string_view description);

    std::vector<Sweep> plan(const Bytes& item) const override;
    Bytes finish(const Bytes& item, const std::vector<Sweep>& sweeps) const override;

    /// These two do the work of plan() and finish(), for the item with that number and any number of points.
    std::vector<Sweep> sweeps_of(std::size_t number, std::size_t all_points) const;
    Trials trials_of(std::size_t number, const std::vector<Sweep>& sweeps) const;

    const Integrands& integrands() const { return integrands_; }
    std::size_t integrand_of(const Sweep& sweep) const {
        return static_cast<std::size_t>(sweep.recipe - recipes_.data());
    }
    std::vector<Recipe>& recipes() { return recipes_; }
    /// Makes the sweeps return all recorded columns of all points, so that two devices can be compared.
    void keep_everything();

  private:
    const TalliedIntegrands& tallies_;
    const Integrands& integrands_;
    TrialPlan plan_;
    std::vector<Recipe> recipes_;
};

/// Tells the dispatcher how to do trials. Every rank must call this before unweighting starts.
void define_trials(const TalliedIntegrands& tallies, Dispatcher& dispatcher);

}  // namespace hemera
