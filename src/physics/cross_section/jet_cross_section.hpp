// A cross section with several jets. Its points come from a learned flow, and if the matrix element is expensive, a
// roulette on an estimate of it (numerics/integrate/roulette.hpp) decides which of them get the exact one.
#pragma once

#include <optional>
#include <vector>

#include "physics/cross_section/jet_sampling.hpp"

namespace hemera {

class JetCrossSection final : public CrossSection {
  public:
    /// The host runs the kernels with which the estimate is fitted.
    JetCrossSection(const Setup& setup, const AmplitudeClass& members, JetClass jet_class, Device& host);

    std::vector<jit::Kernel> trace_kernels(Precision precision) override;
    void set_programs(Programs programs) override;
    std::size_t place_of_luminosity() const override { return place_of_luminosity_; }
    std::size_t operations() const override { return operations_; }

    Sampler& sampler() override { return sampler_; }
    LearnedSampler* learned() override { return &learned_; }
    std::size_t columns() const override { return columns_with_scratch_; }
    double cost() const override { return learned_.cost(learned_.state); }
    std::size_t alternatives(SamplerChannel /*channel*/) const override { return 1; }
    const Programs& programs() const override { return programs_; }

    const Columns& layout() const override { return sampling().columns(); }
    const Channel* channel(SamplerChannel /*group*/) const override { return nullptr; }

  private:
    const JetSampling& sampling() const { return *class_.sampling; }
    Reals random_numbers() const override { return sampling().random_numbers(); }
    Reals features() const;
    void trace_roulette();
    void trace_weight() const;

    JetClass class_;
    Device& host_;
    Sampler sampler_;
    LearnedSampler learned_;
    /// The kernel of WeightEstimate::features, until it is loaded.
    std::optional<jit::Kernel> features_;
    std::size_t columns_with_scratch_ = 0;
    std::size_t place_of_luminosity_ = 0;
    std::size_t operations_ = 0;
    Programs programs_;
};

}  // namespace hemera
