// A cross section or decay width that is sampled with a channel for each diagram, or uniformly if the card says so.
#pragma once

#include <utility>
#include <vector>

#include "physics/cross_section/cross_section.hpp"

namespace hemera {

class DiagramCrossSection final : public CrossSection {
  public:
    DiagramCrossSection(const Setup& setup, const AmplitudeClass& members, Acceptance acceptance);

    std::vector<jit::Kernel> trace_kernels(Precision precision) override;
    void set_programs(Programs programs) override { programs_ = std::move(programs); }
    std::size_t place_of_luminosity() const override { return programs_.size() - 2; }
    std::size_t operations() const override { return operations_; }

    Sampler& sampler() override { return collisions_.sampler(); }
    std::size_t columns() const override { return columns_with_scratch_; }
    double cost() const override { return cost_; }
    std::size_t alternatives(SamplerChannel channel) const override { return collisions_.alternatives(channel); }
    const Programs& programs() const override { return programs_; }

    const Columns& layout() const override { return columns_; }
    const Channel* channel(SamplerChannel group) const override { return &channels_.at(group).at(0); }

  private:
    Reals random_numbers() const override { return collisions_.random_numbers(); }
    void trace_weight(Real luminosity) const;

    Acceptance acceptance_;
    std::vector<ChannelGroup> channels_;
    CollisionSampler collisions_;
    Columns columns_;
    std::size_t columns_with_scratch_ = 0;
    std::size_t operations_ = 0;
    double cost_ = 0;
    Programs programs_;
};

}  // namespace hemera
