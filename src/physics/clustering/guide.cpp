#include "physics/clustering/guide.hpp"

#include <algorithm>
#include <map>

#include "jit/ir/random.hpp"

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
          momenta_(momenta),
          unit_(unit),
          settings_(settings),
          s_((momenta[0] + momenta[1]).mass_squared()),
          is_drawn_(lines_.size()),
          guide_(Guide::shape(diagrams.size())) {}

    Guide draw() && {
        Reals shares(diagrams_.size(), 1);
        sums_ = shares;
        for (std::size_t i = diagrams_.size(); i < lines_.size(); ++i) {
            const Real propagator = squared_propagator(lines_[i]);
            shares.push_back(propagator * sum_of_splits(lines_[i], shares));
            sums_.push_back(propagator * damping(lines_[i]) * sum_of_splits(lines_[i], sums_));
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
        guide_.weight = settings_.xqcut > 0 ? guide_.weight / all_shares : 1;
        for (std::size_t i = lines_.size(); i-- > diagrams_.size();) descend(i);
        return std::move(guide_);
    }

  private:
    Real virtuality(LegSet objects) {
        const auto [known, is_new] = virtualities_.try_emplace(objects);
        if (!is_new) return known->second;
        Momentum sum;
        for (const LegIndex object : objects) sum += object == LegIndex(1) ? -momenta_[object] : momenta_[object];
        return known->second = sum.mass_squared();
    }

    /// The square of a propagator with its numerator, in units of 1 / s. The numerator cancels one power of the pole,
    /// except at a resonance and where a boson is exchanged between the beams.
    Real squared_propagator(const CubicDiagrams::Line& line) {
        constexpr double rounding = 1e-16;
        if (line.particle == nullptr) return 1;
        const double mass = line.particle->mass;
        const Real offset = abs(virtuality(line.objects) - parameter(mass * mass)) / s_ + rounding;
        if (is_exchanged_boson(line)) return 1 / square(offset);
        if (line.is_t_channel() || mass == 0) return 1 / offset;
        const Real height = square(offset) + square(parameter(mass * line.particle->width) / s_);
        return abs(virtuality(line.objects)) / (s_ * height);
    }

    Real damping(const CubicDiagrams::Line& line) {
        constexpr double strongest = 1e-12;
        if (settings_.xqcut == 0 || (line.kind != LineKind::gluon && line.kind != LineKind::light_quark) ||
            line.particle == nullptr)
            return 1;
        return clamp(abs(virtuality(line.objects)) * parameter(std::pow(settings_.xqcut, -2)), strongest, 1);
    }

    /// The distance of a line from its mass shell, which is 0 for an external one.
    Real offset_of(const CubicDiagrams::Line& line) {
        if (line.particle == nullptr || line.objects.is_single()) return 0;
        return virtuality(line.objects) - parameter(line.particle->mass * line.particle->mass);
    }

    /// A heavy vector boson has a longitudinal part in a single diagram, which cancels the propagators of the fermion
    /// that radiates it. From an outgoing fermion, the radiation also nearly vanishes at its threshold.
    Real radiation_factor(const CubicDiagrams::Line& line, const CubicDiagrams::Split& split) {
        constexpr double at_threshold = 0.1;
        for (const auto& [radiated, other] :
             {std::pair(split.first, split.second), std::pair(split.second, split.first)}) {
            const CubicDiagrams::Line& boson = lines_[radiated];
            const Particle* fermion = lines_[other].particle;
            if (boson.kind != LineKind::colourless || boson.is_t_channel() || boson.particle == nullptr ||
                boson.particle->spin != 3 || (boson.objects.is_single() && boson.particle->mass == 0) ||
                fermion == nullptr || !fermion->is_fermion())
                continue;
            const Real longitudinal =
                abs(offset_of(line) - offset_of(lines_[other])) / max(virtuality(boson.objects), 1e-16 * s_);
            return line.is_t_channel() ? 1 + longitudinal : max(longitudinal - 1, at_threshold);
        }
        return 1;
    }

    static bool is_exchanged_boson(const CubicDiagrams::Line& line) {
        return line.is_t_channel() && !line.objects.is_single() && line.particle != nullptr &&
               !line.particle->is_fermion();
    }

    /// A boson that is exchanged between the beams couples to the momentum fractions of the lines at its two ends.
    Real exchange_factor(const CubicDiagrams::Line& line, const CubicDiagrams::Split& split) const {
        const auto fraction = [&](LegSet outgoing, std::size_t other_beam) {
            Momentum sum;
            for (const LegIndex object : outgoing) sum += momenta_[object];
            return abs(2 * sum.dot(momenta_[other_beam]) / s_);
        };
        const LegSet outgoing = LegSet::below(diagrams_.size()) - LegSet::below(2);
        const CubicDiagrams::Line& next = lines_[split.first];
        return (is_exchanged_boson(next) ? fraction(line.objects & outgoing, 1) : 1) *
               (is_exchanged_boson(line) ? fraction(outgoing - next.objects, 0) : 1);
    }

    Real weight_of(const CubicDiagrams::Line& line, const CubicDiagrams::Split& split, const Reals& sums) {
        return parameter(split.strength) * radiation_factor(line, split) * exchange_factor(line, split) *
               (sums[split.first] * sums[split.second]);
    }
    Real sum_of_splits(const CubicDiagrams::Line& line, const Reals& sums) {
        Real sum;
        for (const CubicDiagrams::Split& split : line.splits) sum += weight_of(line, split, sums);
        return sum;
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
        Reals weights;
        for (const CubicDiagrams::Split& split : line.splits) weights.push_back(weight_of(line, split, sums_));
        const Reals is_chosen = choose(weights, is_drawn, line.objects);
        // No two vertices of one diagram have the same lowest object in their second lines.
        std::map<std::size_t, Real> is_in_place;
        for (std::size_t i = 0; const CubicDiagrams::Split& split : line.splits) {
            is_drawn_[split.first] += is_chosen[i];
            is_drawn_[split.second] += is_chosen[i];
            is_in_place[lines_[split.second].objects.first().value() - 2] += is_chosen[i++];
        }
        for (const auto& [place, is_here] : is_in_place) {
            guide_.lines[place].objects += is_here * line.objects.bits();
            guide_.lines[place].kind += is_here * static_cast<double>(line.kind);
        }
        if (const Real factor = damping(line); !factor.is(1)) guide_.weight *= select(is_drawn > 0, 1 / factor, 1);
        mark_resonance(line, is_drawn > 0);
    }

    void mark_resonance(const CubicDiagrams::Line& line, Mask is_drawn) {
        if (line.particle == nullptr || line.is_t_channel() || line.has_radiated) return;
        const double mass = std::abs(line.particle->mass);
        const double width = line.particle->width;
        if (width == 0 || width >= broadest_resonance * mass) return;
        const Real offset = sqrt(abs(virtuality(line.objects))) - parameter(mass);
        const Mask is_on_shell = is_drawn && abs(offset) < parameter(settings_.bwcutoff * width);
        for (const LegIndex object : line.objects)
            guide_.resonances[object] = max(guide_.resonances[object], select(is_on_shell, line.objects.bits(), 0));
    }

    const CubicDiagrams& diagrams_;
    const std::vector<CubicDiagrams::Line>& lines_;
    const Momenta& momenta_;
    Real unit_;
    GuideSettings settings_;
    Real s_;
    std::map<LegSet, Real> virtualities_;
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
