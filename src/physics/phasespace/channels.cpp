#include "physics/phasespace/channels.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "physics/phasespace/cut_regions.hpp"
#include "physics/phasespace/diagram_trees.hpp"

namespace hemera {

namespace {

/// A diagram's path from one incoming leg to the other: the clusters that leave it, and the t-channel propagators
/// between them.
struct ExchangeChain {
    explicit ExchangeChain(DiagramTree::Pointer line) {
        while (!line->is_leg()) {
            const bool first_goes_on = line->first->legs.contains(LegIndex(1));
            clusters.push_back(first_goes_on ? line->second : line->first);
            line = DiagramTree::Pointer(first_goes_on ? line->first : line->second);
            if (!line->is_leg()) lines.push_back(line);
        }
    }

    ExchangeChain from_other_end() const {
        ExchangeChain other = *this;
        std::ranges::reverse(other.clusters);
        std::ranges::reverse(other.lines);
        other.reversed = !reversed;
        if (hard_line) other.hard_line = lines.size() - 1 - *hard_line;
        return other;
    }

    /// The chain as text. An exchange of like particles leaves this as it is.
    std::string pattern() const {
        std::string text = clusters[0]->pattern;
        for (std::size_t i = 0; i < lines.size(); ++i)
            text += (hard_line == i ? "|hard " : "|") + lines[i]->propagator_label() + "|" + clusters[i + 1]->pattern;
        return text;
    }

    DiagramTrees clusters;
    /// Line i is the t-channel propagator between clusters i and i + 1.
    DiagramTrees lines;
    /// Whether the chain starts from the second incoming leg.
    bool reversed = false;
    /// The line that carries the high pT which the cuts ask for, if they also allow much softer radiation.
    std::optional<std::size_t> hard_line;
};

/// A channel's ranges as text. Channels can only share a VEGAS grid if this is equal.
std::string ranges_of(const Channel& channel) {
    std::string text;
    for (const Split& split : channel.splits) {
        const ValueRange pt = split.pt_window.value_or(ValueRange());
        text += fmt::format(" {} {} {} {} {} {}", split.mass.least, split.mass.greatest, split.least_sibling_mass,
                            pt.least, pt.greatest, split.exchange ? split.exchange->regulator : 0);
    }
    return text;
}

void add_propagators(const DiagramTree& tree, Propagators& propagators) {
    if (tree.is_leg()) return;
    if (tree.particle != nullptr) propagators.emplace_back(tree.legs, tree.particle->pdg);
    add_propagators(*tree.first, propagators);
    add_propagators(*tree.second, propagators);
}

/// Makes the channels of each diagram in each region of the cuts, and sorts them into groups.
class ChannelFinder {
  public:
    ChannelFinder(const Cuts& cuts, Energy energy, double finest_scale)
        : cuts_(cuts), state_(cuts.state()), energy_(energy), finest_scale_(finest_scale) {}

    std::vector<ChannelGroup> run(const DiagramTrees& diagrams) && {
        const std::vector<BoundedRegion> regions = regions_of(cuts_, energy_);
        for (const BoundedRegion& region : regions) {
            region_ = &region;
            hierarchy_ = region.hierarchy();
            distributions_.clear();
            for (const DiagramTree::Pointer& diagram : diagrams) add_channels(diagram);
        }
        std::vector<ChannelGroup> result;
        result.reserve(groups_.size());
        for (auto& [pattern, group] : groups_) {
            for (Channel& channel : group) channel.is_partial = regions.size() > 1;
            result.push_back(std::move(group));
        }
        return result;
    }

  private:
    void add_channels(const DiagramTree::Pointer& diagram) {
        if (state_.incoming == 1) {
            Channel channel;
            add_decays(*diagram, channel);
            return add_to_group(*diagram, diagram->pattern, std::move(channel));
        }
        for (ExchangeChain& chain : with_each_hard_line(ExchangeChain(diagram))) {
            orient(chain);
            Channel channel{.splits = {}, .reversed = chain.reversed};
            add_chain(chain, channel);
            const bool is_told_apart = chain.reversed && state_.legs[0].pdg != state_.legs[1].pdg;
            add_to_group(*diagram, chain.pattern() + (is_told_apart ? " reversed" : ""), std::move(channel));
        }
    }

    void add_to_group(const DiagramTree& diagram, const std::string& pattern, Channel channel) {
        fit_to_region(channel);
        const std::string ranges = region_->has_bounds() || hierarchy_ ? ranges_of(channel) : "";
        // With like beams, a diagram's chains from the two ends can have one pattern, and both are needed.
        const char* end = channel.reversed ? " reversed" : "";
        if (!seen_.insert(diagram.identity + pattern + ranges + end).second) return;
        add_propagators(diagram, channel.propagators);
        groups_[pattern + ranges].push_back(std::move(channel));
    }

    void fit_to_region(Channel& channel) const {
        for (Split& part : channel.splits) {
            for (const Split& parent : channel.splits) {
                if (parent.has_part(part.legs()))
                    part.least_sibling_mass = region_->least_mass(parent.legs() - part.legs());
            }
        }
        if (channel.splits.empty()) return;
        if (const ValueRange pt = region_->pt(channel.splits[0].first); pt.is_window())
            channel.splits[0].pt_window = pt;
    }

    /// Where the cuts ask for a hard scattering and allow soft radiation, any one line may be the hard one, so each
    /// gets a chain. A further chain has no hard line, for events in which the pT comes from a cluster's decay.
    std::vector<ExchangeChain> with_each_hard_line(ExchangeChain chain) const {
        if (!hierarchy_ || seen_.size() > DiagramTree::most_trees) return {chain};
        std::vector<ExchangeChain> variants;
        const auto decays = [](const DiagramTree::Pointer& cluster) { return !cluster->is_leg(); };
        if (chain.lines.empty() || std::ranges::any_of(chain.clusters, decays)) variants.push_back(chain);
        for (std::size_t line = 0; line < chain.lines.size(); ++line) variants.emplace_back(chain).hard_line = line;
        return variants;
    }

    /// Chooses the end from which a chain starts. The hard line comes as early as it can, because the sampled masses
    /// can only follow soft radiation that comes after it. Otherwise like beams take the end with the lesser pattern,
    /// so that mirror images share a grid.
    void orient(ExchangeChain& chain) const {
        const std::vector<FinalState::Leg>& legs = state_.legs;
        if (legs[0].mass != legs[1].mass) return;
        ExchangeChain other = chain.from_other_end();
        if (other.hard_line < chain.hard_line ||
            (other.hard_line == chain.hard_line && legs[0].pdg == legs[1].pdg && other.pattern() < chain.pattern()))
            chain = std::move(other);
    }

    void add_chain(const ExchangeChain& chain, Channel& channel) {
        LegSet emitted;
        for (std::size_t i = 0; i < chain.lines.size(); ++i) {
            const LegSet legs = state_.outgoing() - emitted;
            const LegSet first = chain.clusters[i]->legs;
            // A line inside a larger vertex has no pole. A mass as high as the energy makes its angle nearly flat.
            const Particle* particle = chain.lines[i]->particle;
            const double mass = particle == nullptr ? energy_.greatest : particle->mass;
            const double pt = std::max(usual_pt_in_line(chain, i), region_->pt(emitted | first).least);
            channel.splits.push_back({.first = first,
                                      .second = legs - first,
                                      .mass = mass_distribution(legs, nullptr, 0),
                                      .exchange = Exchange{emitted, mass * mass, std::max(pt * pt, finest_scale_)}});
            add_decays(*chain.clusters[i], channel);
            emitted |= first;
        }
        add_decays(*chain.clusters.back(), channel);
    }

    /// The pT below which the cuts are expected to stop the growth of a t-channel propagator.
    double usual_pt_in_line(const ExchangeChain& chain, std::size_t line) const {
        if (hierarchy_) return chain.hard_line == line ? hierarchy_->hard : hierarchy_->soft;
        double hardest_cut = 0;
        for (const LegIndex leg : state_.outgoing()) hardest_cut = std::max(hardest_cut, cuts_.least_pt(leg));
        return hardest_cut;
    }

    /// Adds the splits that follow a cluster's s-channel propagators down to its legs.
    void add_decays(const DiagramTree& tree, Channel& channel) {
        if (tree.is_leg()) return;
        channel.splits.push_back({.first = tree.first->legs,
                                  .second = tree.second->legs,
                                  .mass = mass_distribution(tree.legs, tree.particle, tree.width)});
        add_decays(*tree.first, channel);
        add_decays(*tree.second, channel);
    }

    /// The distribution of these legs' squared mass. `particle` is their s-channel propagator, or null.
    MassDistribution mass_distribution(LegSet legs, const Particle* particle, double width) {
        const auto [entry, is_new] = distributions_.try_emplace({legs, particle, width});
        MassDistribution& distribution = entry->second;
        if (!is_new) return distribution;
        double least = region_->least_mass(legs);
        if (legs == state_.outgoing() && state_.incoming == 2)
            least = std::max(least, state_.legs[0].mass + state_.legs[1].mass);
        const double greatest = region_->greatest_mass(legs, energy_.greatest);
        const double pt = hierarchy_ ? hierarchy_->soft : region_->hardest_least_pt(legs);
        const double mass = particle == nullptr ? 0 : std::abs(particle->mass);
        const bool is_above_threshold = mass > least * (1 + 1e-12);
        distribution = {.least = least * least, .greatest = greatest * greatest};
        if (width > 0 && is_above_threshold && mass - 5 * width < greatest) {
            // The peak lies in the range or just above it, and gets a Breit-Wigner.
            distribution.centre = mass * mass;
            distribution.width = mass * width;
        } else if (particle == nullptr) {
            // Without a propagator, the distribution falls as 1 / s above the scale of the cuts.
            distribution.centre = -std::max(pt * pt, 100 * finest_scale_);
        } else if (is_above_threshold) {
            // A pole that cannot be reached leaves the distribution flat up to about its mass.
            distribution.centre = -mass * mass;
        } else {
            // The pole is at or below the range. Next to a heavy particle, a gluon's pT keeps s about m pT away from
            // it.
            distribution.centre = mass * mass - std::max(0.5 * mass * pt, finest_scale_);
        }
        return distribution;
    }

    const Cuts& cuts_;
    const FinalState& state_;
    Energy energy_;
    double finest_scale_;
    /// The groups so far, by their pattern and ranges. The order of these keys numbers the channels in a saved grid.
    std::map<std::string, ChannelGroup> groups_;
    /// A text for each channel so far, which keeps it from being added twice.
    std::set<std::string> seen_;
    /// The next three members belong to the region whose channels are being made.
    const BoundedRegion* region_ = nullptr;
    std::optional<BoundedRegion::Hierarchy> hierarchy_;
    std::map<std::tuple<LegSet, const Particle*, double>, MassDistribution> distributions_;
};

}  // namespace

std::vector<ChannelGroup> find_channels(const Skeleton& rooted, const Cuts& cuts, Energy energy, Widths widths,
                                        double finest_scale) {
    HEMERA_EXPECT(rooted.legs.size() == cuts.state().legs.size());
    return ChannelFinder(cuts, energy, finest_scale).run(diagram_trees(rooted, cuts.state(), widths));
}

}  // namespace hemera
