// Fills a card's histograms from the weighted points of an integration's passes, on the device that evaluates them.
//
// The points are stratified, so a bin's variance is not the sum of its squared weights. Each stratum has two points.
// The device adds the first points and the second points of a group of strata separately, and the squared difference of
// these two sums is an unbiased estimate of the variance of their total.
#pragma once

#include <array>

#include "jobs/generate/event_weights.hpp"
#include "numerics/integrate/pass_observer.hpp"
#include "physics/cross_section/process_integrator.hpp"
#include "physics/histograms/histogram.hpp"

namespace hemera {

class HistogramFiller : public PassObserver {
  public:
    /// What every filler of a run needs. It must outlive them.
    struct Request {
        const Setup& setup;
        HistogramDefinitions definitions;
        /// This is null if there are no further weights.
        const EventWeights* weights;
    };

    /// While there is a guide, adapting passes see each weight times a factor, and are histogrammed without it. The
    /// factor's square is the sum of `base`, and of the entry of the point's slot in each histogram with an accuracy.
    struct Guide {
        double base = 1;
        /// There is a list for every histogram.
        std::vector<std::vector<double>> by_slot{};
    };

    /// A factor near 1 on the points of a pass, which gives it strata of its own.
    static double stretch_of(std::size_t pass);

    /// Traces and loads the kernels, and becomes the integrator's observer.
    HistogramFiller(const Request& request, ProcessIntegrator& integrator, Dispatcher& dispatcher);

    const TalliedIntegrands& tallies() const { return integrator_.tallies(); }
    /// The number of passes after which the errors are reliable.
    std::size_t fewest_passes() const;
    /// Forgets the passes so far, and sets the guide for the next ones.
    void start_again(const std::optional<Guide>& guide = std::nullopt);
    /// The number of points in the passes so far.
    double points() const { return points_; }
    std::size_t passes() const { return passes_; }
    /// The mean of those passes.
    std::vector<Histogram> histograms() const { return places_.histograms(sums_, points_ > 0 ? 1 / points_ : 0); }

    bool observes(TalliedIntegrands::Purpose purpose) const override;
    Bytes state() const override { return pack(guide_); }
    void set_state(std::string_view state) override;
    void amend(Recipe& recipe, std::size_t integrand, TalliedIntegrands::Purpose purpose) const override;
    std::unique_ptr<Rounds> begin(std::size_t integrand, std::vector<Seen> sweeps,
                                  TalliedIntegrands::Purpose purpose) const override;
    void take(std::span<const double> sums, double points) override;

  private:
    /// They take the place of the integrand's scratch columns.
    struct OwnColumns : Layout {
        OwnColumns(const Layout& in_use, std::size_t histograms) : Layout(in_use.size()), bins(range(histograms)) {}

        /// The factor that the weight has from the bias or from the guide.
        Column factor = column();
        /// The point's value without that factor.
        Column content = column();
        /// The number of the point's stratum within its sweep.
        Column stratum = column();
        /// For each histogram, the point's slot times the number of partial sums, plus the number of its own one.
        ColumnRange bins;
    };
    class Work;

    OwnColumns columns_of(std::size_t integrand) const;
    std::vector<jit::Kernel> trace_kernels(std::size_t integrand, std::vector<std::vector<std::string>>& absent) const;
    void trace_guide(const OwnColumns& own) const;
    bool has_further_weights(TalliedIntegrands::Purpose purpose) const;

    const Request& request_;
    const ProcessIntegrator& integrator_;
    Dispatcher& dispatcher_;
    HistogramSums places_;
    std::vector<Programs> programs_;
    /// The leader's guide as one list, which is empty if there is none, and the copy that this rank's kernels read.
    std::vector<double> guide_;
    std::shared_ptr<std::vector<double>> guide_table_;
    std::vector<double> sums_;
    double points_ = 0;
    std::size_t passes_ = 0;
};

}  // namespace hemera
