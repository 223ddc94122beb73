// The sampling of collisions with several jets, which all classes of subprocesses with the same kinematics share.
#pragma once

#include <memory>
#include <vector>

#include "physics/cross_section/clustering_kernels.hpp"
#include "physics/jets/jet_phase_space.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

class JetSampling {
  public:
    /// The columns that follow those of a CrossSection.
    struct Scratch : Layout {
        explicit Scratch(const Layout& recorded) : Layout(recorded) {}

        /// The inverse density over the flux.
        Column volume = column();
        Column luminosity = column();
        /// A uniform random number, which decides the roulette.
        Column roulette_unit = column();
        /// The estimate of the squared matrix element.
        Column estimate = column();
        // These two are as in LessonColumns. The flow's variables follow them.
        Column estimated_size = column();
        Column ratio = column();
    };

    /// Traces and loads the kernels, with the cuts of one of the subprocesses.
    JetSampling(const Setup& setup, const Subprocess& subprocess, const JetTopology& topology,
                const Dispatcher& dispatcher, Device& host);
    JetSampling(const JetSampling&) = delete;
    JetSampling& operator=(const JetSampling&) = delete;

    /// A sampler of this flow for a subprocess with these cuts, in its initial state.
    LearnedSampler sampler_for(const Cuts& cuts, bool is_mirrored) const;
    Reals random_numbers() const { return sampler_.random_numbers(phase_space_.most_random_numbers()); }

    const JetTopology& topology() const { return topology_; }
    const Sampler& sampler() const { return sampler_; }
    const CrossSection::Columns& columns() const { return columns_; }
    const Scratch& scratch() const { return scratch_; }
    const SharedFlow& flow() const { return *flow_; }
    SharedClusterings& clusterings() const { return clusterings_; }
    /// The program that draws a collision and applies the cuts, and the number of its operations.
    const std::shared_ptr<const Program>& collision() const { return collision_; }
    std::size_t operations() const { return operations_; }

  private:
    FlowTracer::Places places() const;
    void trace_collision();
    void trace_replay();
    double measure_acceptance(const std::shared_ptr<const Program>& collision, Device& host) const;

    const Setup& setup_;
    Cuts cuts_;
    JetTopology topology_;
    JetPhaseSpace phase_space_;
    /// Passes count their points in the strata of this sampler.
    Sampler sampler_{1, 2};
    CrossSection::Columns columns_;
    Scratch scratch_;
    std::shared_ptr<SharedFlow> flow_;
    std::shared_ptr<const Program> collision_;
    std::size_t operations_ = 0;
    mutable SharedClusterings clusterings_;
};

/// What a class of subprocesses needs to be sampled as jets.
struct JetClass {
    /// This is null if the class is to be sampled by its diagrams.
    std::shared_ptr<const JetSampling> sampling;
    std::vector<Denominator> denominators;
    /// The lowest power of alpha_s in the squared matrix element.
    int strong_power = 0;
    /// A squared matrix element that is an interference changes its sign, and has no useful estimate.
    bool is_interference = false;
};

/// Decides for each of the setup's classes whether it is sampled as jets.
std::vector<JetClass> find_jet_classes(const Setup& setup, Dispatcher& dispatcher, Device& host);

}  // namespace hemera
