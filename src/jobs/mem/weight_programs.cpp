#include "jobs/mem/weight_programs.hpp"

#include <algorithm>
#include <utility>

#include "jobs/mem/kept_kernels.hpp"
#include "jobs/mem/point_kernel.hpp"
#include "jobs/mem/tau_helicities.hpp"
#include "numerics/integrate/vegas_map.hpp"

namespace hemera {

namespace {

/// Lists the sums that a sweep returns. The constructor of WeightSums reads them in this order.
std::vector<Tally> tallies_of(const WeightColumns& columns, std::size_t detectors, std::size_t adapted_dimensions) {
    std::vector<Tally> tallies{{columns.non_finite}, {columns.proxy_squared}, {columns.proxy_fourth}};
    std::vector<Column> by_replica{columns.kept_proxy, columns.proxy};
    for (std::size_t detector = 0; detector < detectors; ++detector)
        by_replica.push_back(columns.kept_values[detector]);
    for (const Column column : by_replica)
        tallies.push_back(
            {.column = column, .bins = WeightColumns::replicas, .bin_column = lattice_run_columns.replica});
    for (const Column column : {columns.proxy, columns.proxy_squared}) {
        for (std::size_t axis = 0; axis < adapted_dimensions; ++axis)
            tallies.push_back({.column = column, .bins = VegasAxis::bins, .bin_column = columns.bins[axis]});
    }
    return tallies;
}

/// In code with logarithms and gathers, an average operation takes about as long as three multiply-adds.
double cost_of_mixed_code(const jit::Kernel& kernel) {
    return 3 * static_cast<double>(kernel.operations);
}

/// Traces and loads the kernels of one scan point. They come in groups: one for each class of amplitudes, and then one
/// for each topology.
class ScanPointCompiler {
  public:
    ScanPointCompiler(const Hypothesis& hypothesis, std::size_t scan_point, const WeightPrograms::Options& options,
                      const WeightColumns& columns, const std::vector<std::vector<IntegrationRegion>>& regions,
                      std::vector<std::vector<RegionIntegrand>>& integrands)
        : hypothesis_(hypothesis),
          scan_point_(scan_point),
          options_(options),
          columns_(columns),
          regions_(regions),
          integrands_(integrands),
          setup_(*hypothesis.points[scan_point].setup),
          topologies_(hypothesis.points[scan_point].topologies),
          classes_(setup_.classes.size()),
          groups_(classes_ + topologies_.size()),
          costs_if_kept_(groups_.size()),
          column_counts_(classes_),
          given_(topologies_.size()) {}

    /// Appends this scan point's recipes to every integrand.
    void compile(Dispatcher& dispatcher, Reporter& reporter) {
        const auto report = [&](std::size_t group) {
            const double done =
                static_cast<double>(scan_point_) + static_cast<double>(group + 1) / static_cast<double>(groups_.size());
            reporter.progress("compiling " + hypothesis_.card.name,
                              done / static_cast<double>(hypothesis_.points.size()));
        };
        dispatcher.for_each(
            groups_.size(), [&](std::size_t i) { i < classes_ ? trace_class(i) : trace_topology(i - classes_); },
            report);
        loaded_ = dispatcher.load_groups(std::move(groups_));
        for (std::size_t topology = 0; topology < topologies_.size(); ++topology) add_recipes(topology);
    }

  private:
    /// The places of the kernels in a topology's group. Each region has a point kernel, and then the kernel of the
    /// other detectors if there are any.
    enum TopologyKernel : std::uint8_t { luminosities, beam_exchange, values, first_point_kernel };

    /// The programs that a kept point goes through after its point kernel.
    struct KeptPrograms {
        Programs programs;
        double cost;
    };

    void trace_class(std::size_t index) {
        const Subprocess& subprocess = setup_.classes[index][0];
        const AmplitudeColumns places{.alpha_s = columns_.alpha_s,
                                      .momenta = columns_.momenta(subprocess.legs().size() - Topology::incoming_legs),
                                      .result = columns_.amplitudes[index].squared_amplitude,
                                      .redone = columns_.redone,
                                      .in_use = Layout(columns_.size()),
                                      .wanted = columns_.is_kept};
        // The final state may have a pT, which tilts the incoming partons.
        MatrixElement::Kernels traced = matrix_element_in_laboratory(setup_, subprocess)
                                            ->kernels(places, options_.precision, inline_limit_among(classes_));
        groups_[index] = std::move(traced.kernels);
        costs_if_kept_[index] = static_cast<double>(traced.operations);
        column_counts_[index] = traced.columns;
    }

    void trace_topology(std::size_t topology) {
        std::vector<jit::Kernel>& group = groups_[classes_ + topology];
        KeptPointKernels kept(setup_, topologies_[topology], columns_);
        for (jit::Kernel* kernel : {&kept.luminosities, &kept.beam_exchange, &kept.values}) {
            costs_if_kept_[classes_ + topology] += cost_of_mixed_code(*kernel);
            group.push_back(std::move(*kernel));
        }
        for (auto region = regions_[topology].begin(); RegionIntegrand& integrand : integrands_[topology]) {
            PointKernel traced = trace_point_kernel(
                hypothesis_, {.scan_point = scan_point_, .topology = topology, .region = *region++}, columns_);
            integrand.dimensions = traced.dimensions;
            integrand.missed_factors = hypothesis_.missed_factors[topology];
            integrand.cost = cost_of_mixed_code(traced.kernel);
            given_[topology] = traced.given;
            group.push_back(std::move(traced.kernel));
            integrand.cost_if_kept = traced.other_detectors ? cost_of_mixed_code(*traced.other_detectors) : 0;
            if (traced.other_detectors) group.push_back(std::move(*traced.other_detectors));
        }
    }

    KeptPrograms kept_programs(std::size_t topology) const {
        const Programs& own = loaded_[classes_ + topology];
        KeptPrograms kept{.programs = {own[luminosities]}, .cost = costs_if_kept_[classes_ + topology]};
        const auto add_amplitude = [&](std::size_t index) {
            std::ranges::copy(loaded_[index], std::back_inserter(kept.programs));
            kept.cost += costs_if_kept_[index];
        };
        for (const auto& [index, members] : topologies_[topology].members) add_amplitude(index);
        kept.programs.push_back(own[beam_exchange]);
        for (const auto& [index, members] : topologies_[topology].members) {
            if (has_mirror_image(members)) add_amplitude(index);
        }
        kept.programs.push_back(own[values]);
        return kept;
    }

    void add_recipes(std::size_t topology) {
        const KeptPrograms kept = kept_programs(topology);
        const std::size_t detectors = hypothesis_.detectors.size();
        auto point_program = loaded_[classes_ + topology].begin() + first_point_kernel;
        for (RegionIntegrand& integrand : integrands_[topology]) {
            const Recipe surveying{.columns = std::ranges::max(column_counts_),
                                   .given = given_[topology],
                                   .programs = {*point_program++},
                                   .tallies = tallies_of(columns_, 0, 0),
                                   .has_tables = !setup_.card.regular_grid};

            Recipe searching = surveying;
            searching.kept = columns_.hit_row(integrand.dimensions);
            searching.keep_column = columns_.proxy;

            Recipe exploring = surveying;
            exploring.tallies = tallies_of(columns_, 0, integrand.dimensions);

            Recipe learning = surveying;
            learning.tallies = tallies_of(columns_, detectors, integrand.dimensions);
            if (detectors > 1) learning.programs.push_back(*point_program++);
            std::ranges::copy(kept.programs, std::back_inserter(learning.programs));
            if (options_.returns_momenta && scan_point_ == 0) {
                learning.kept = columns_.kept_row(topologies_[topology].legs.size());
                learning.keep_column = columns_.is_kept;
            }

            Recipe frozen = learning;
            frozen.tallies = tallies_of(columns_, detectors, 0);

            Recipe pooled = frozen;
            pooled.kept = ColumnRange::through(columns_.outlier, columns_.outlier_label);
            pooled.keep_column = columns_.outlier;

            integrand.recipes.push_back({surveying, std::move(searching), std::move(exploring), std::move(learning),
                                         std::move(frozen), std::move(pooled)});
            integrand.cost_if_kept += kept.cost;
        }
    }

    const Hypothesis& hypothesis_;
    std::size_t scan_point_;
    const WeightPrograms::Options& options_;
    const WeightColumns& columns_;
    /// The next two members are indexed by topology, and then by region.
    const std::vector<std::vector<IntegrationRegion>>& regions_;
    std::vector<std::vector<RegionIntegrand>>& integrands_;
    const Setup& setup_;
    const std::vector<Topology>& topologies_;
    /// The number of classes of amplitudes.
    std::size_t classes_;
    std::vector<std::vector<jit::Kernel>> groups_;
    /// The work that each group does for a kept point.
    std::vector<double> costs_if_kept_;
    /// The number of columns that each class's kernels need.
    std::vector<std::size_t> column_counts_;
    /// The number of given values in a run of each topology.
    std::vector<std::size_t> given_;
    std::vector<Programs> loaded_;
};

}  // namespace

const Recipe& RoundRecipes::of(RoundKind kind) const {
    switch (kind) {
        case RoundKind::searching: return searching;
        case RoundKind::exploring: return exploring;
        case RoundKind::learning: return learning;
        default: return frozen;
    }
}

WeightSums::WeightSums(const Sweep& sweep, std::size_t detectors) : kept_values(detectors), by_bin(sweep.sums) {
    const auto take = [&](std::size_t count) { return std::exchange(by_bin, by_bin.subspan(count)).first(count); };
    for (double* sum : {&non_finite, &proxy_squared, &proxy_fourth}) *sum = take(1)[0];
    for (Replicas* sums : {&kept_proxy, &proxy}) std::ranges::copy(take(sums->size()), sums->begin());
    for (Replicas& sums : kept_values) std::ranges::copy(take(sums.size()), sums.begin());
}

WeightPrograms::WeightPrograms(const Hypothesis& hypothesis, const Options& options, Dispatcher& dispatcher,
                               Reporter& reporter)
    : integrands_(hypothesis.topologies().size()) {
    const WeightColumns columns(hypothesis);
    std::vector<std::vector<IntegrationRegion>> regions(integrands_.size());
    for (std::size_t topology = 0; topology < integrands_.size(); ++topology) {
        regions[topology] = regions_of(hypothesis, topology);
        integrands_[topology].resize(regions[topology].size());
    }
    for (std::size_t point = 0; point < hypothesis.points.size(); ++point)
        ScanPointCompiler(hypothesis, point, options, columns, regions, integrands_).compile(dispatcher, reporter);
}

}  // namespace hemera
