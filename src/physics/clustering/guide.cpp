#include "physics/clustering/guide.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "jit/ir/random.hpp"
#include "physics/clustering/diagram_weights.hpp"

namespace hemera {

namespace {

/// MadEvent takes no resonance as on shell whose width is a greater part of its mass.
constexpr double broadest_resonance = 0.1;

/// Sums the weights of all trees beyond each line, and then walks from a root to the objects.
class GuideDrawer {
  public:
    GuideDrawer(const CubicDiagrams& diagrams, const Momenta& momenta, Real unit, GuideSettings settings)
        : diagrams_(diagrams),
          lines_(diagrams.lines),
          weights_(diagrams, momenta),
          unit_(unit),
          settings_(settings),
          is_drawn_(lines_.size()),
          guide_(Guide::shape(diagrams.size())) {}

    Guide draw() && {
        Reals shares(diagrams_.size(), 1);
        sums_ = shares;
        for (std::size_t i = diagrams_.size(); i < lines_.size(); ++i) {
            shares.push_back(sum_of_trees(lines_[i], shares, 0));
            sums_.push_back(settings_.xqcut > 0 ? sum_of_trees(lines_[i], sums_, settings_.xqcut) : shares.back());
        }
        Reals of_roots;
        Real all_shares;
        for (const std::size_t root : diagrams_.roots) {
            of_roots.push_back(sums_[root]);
            all_shares += shares[root];
        }
        const Reals is_root = choose(of_roots, 1, {});
        for (std::size_t i = 0; i < is_root.size(); ++i) {
            is_drawn_[diagrams_.roots[i]] = is_root[i];
            guide_.root += is_root[i] * static_cast<double>(i);
            guide_.weight += of_roots[i];
        }
        for (std::size_t i = lines_.size(); i-- > diagrams_.size();) descend(i);
        guide_.weight = settings_.xqcut > 0 ? guide_.weight / (all_shares * chance_) : 1;
        guide_.tie_order = select(scrambled_units(unit_, 0)[1] < 0.5, 1, -1);
        return std::move(guide_);
    }

  private:
    Reals weights_of_splits(const CubicDiagrams::Line& line, const Reals& sums, double xqcut) {
        Reals all;
        for (const CubicDiagrams::Split& split : line.splits) {
            const Real vertex = weights_.of_vertex(line, split) * weights_.chance_to_pass(line, split, xqcut);
            all.push_back(vertex * (sums[split.first] * sums[split.second]));
        }
        return all;
    }

    Real sum_of_trees(const CubicDiagrams::Line& line, const Reals& sums, double xqcut) {
        const Reals splits = weights_of_splits(line, sums, xqcut);
        return weights_.of_line(line) * std::accumulate(splits.begin(), splits.end(), Real(0));
    }

    /// No two lines of one diagram have the same lowest object and as many objects, so all such lines share a number.
    Real unit_for(LegSet objects) {
        const auto key = std::pair(objects.empty() ? 0 : objects.first().value(), objects.size());
        const std::size_t place = unit_places_.try_emplace(key, unit_places_.size()).first->second;
        if (place == units_.size()) std::ranges::copy(scrambled_units(unit_, 1 + place), std::back_inserter(units_));
        return units_[place];
    }

    /// Gives `is_drawn` for one alternative, which is picked by its weight, and 0 for the others.
    Reals choose(const Reals& weights, Real is_drawn, LegSet objects) {
        if (weights.size() == 1) return {is_drawn};
        Reals cumulative;
        for (const Real& weight : weights)
            cumulative.push_back(cumulative.empty() ? weight : cumulative.back() + weight);
        const Real target = cumulative.back() * unit_for(objects);
        Reals chosen;
        Real before = 0;
        for (std::size_t i = 0; i < weights.size(); ++i) {
            const Real so_far = i + 1 < weights.size() ? select(target < cumulative[i], is_drawn, 0) : is_drawn;
            chosen.push_back(so_far - std::exchange(before, so_far));
        }
        return chosen;
    }

    void descend(std::size_t index) {
        const CubicDiagrams::Line& line = lines_[index];
        const Real is_drawn = is_drawn_[index];
        if (is_drawn.is(0)) return;
        const Reals is_chosen = choose(weights_of_splits(line, sums_, settings_.xqcut), is_drawn, line.objects);
        // No two vertices of one diagram have the same lowest object in their second lines.
        std::map<std::size_t, Real> is_in_place;
        for (std::size_t i = 0; const CubicDiagrams::Split& split : line.splits) {
            const Real chance = weights_.chance_to_pass(line, split, settings_.xqcut);
            if (!chance.is(1)) chance_ *= select(is_chosen[i] > 0, chance, 1);
            is_drawn_[split.first] += is_chosen[i];
            is_drawn_[split.second] += is_chosen[i];
            is_in_place[lines_[split.second].objects.first().value() - 2] += is_chosen[i++];
        }
        for (const auto& [place, is_here] : is_in_place) {
            guide_.lines[place].objects += is_here * line.objects.bits();
            guide_.lines[place].kind += is_here * static_cast<double>(line.kind);
        }
        mark_resonance(line, is_drawn > 0);
    }

    void mark_resonance(const CubicDiagrams::Line& line, Mask is_drawn) {
        if (line.particle == nullptr || line.is_t_channel() || line.has_radiated) return;
        const double mass = std::abs(line.particle->mass);
        const double width = line.particle->width;
        if (width == 0 || width >= broadest_resonance * mass) return;
        const Real offset = sqrt(abs(weights_.virtuality(line.objects))) - parameter(mass);
        const Mask is_on_shell = is_drawn && abs(offset) < parameter(settings_.bwcutoff * width);
        for (const LegIndex object : line.objects)
            guide_.resonances[object] = max(guide_.resonances[object], select(is_on_shell, line.objects.bits(), 0));
    }

    const CubicDiagrams& diagrams_;
    const std::vector<CubicDiagrams::Line>& lines_;
    DiagramWeights weights_;
    Real unit_;
    GuideSettings settings_;
    /// The product of DiagramWeights::chance_to_pass() over the vertices that have been drawn.
    Real chance_ = 1;
    /// For each line, the sum of the weights with which the trees beyond it are drawn.
    Reals sums_;
    /// For each line, 1 if the diagram has it, and else 0.
    Reals is_drawn_;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> unit_places_;
    Reals units_;
    Guide guide_;
};

}  // namespace

Guide draw_guide(const CubicDiagrams& diagrams, const Momenta& momenta, Real unit, GuideSettings settings) {
    return GuideDrawer(diagrams, momenta, unit, settings).draw();
}

std::array<Real, 4> scrambled_units(Real unit, std::uint64_t block) {
    const Integer digits = to_integer(floor(unit * 0x1p51));
    const Integer zero = jit::integer(0);
    const std::array<Integer, 4> words =
        jit::philox({digits & jit::integer(0xffffffff), digits >> 32, jit::integer(block), zero}, {zero, zero});
    std::array<Real, 4> units;
    std::ranges::transform(words, units.begin(), [](Integer word) { return (to_real(word) + 0.5) * 0x1p-32; });
    return units;
}

}  // namespace hemera
