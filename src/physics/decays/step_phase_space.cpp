#include "physics/decays/step_phase_space.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/support/error.hpp"

namespace hemera {

namespace {

/// Double precision cannot resolve a peak whose width is a smaller fraction of its mass.
constexpr double least_relative_width = 1e-9;

bool has_resolved_peak(const DiagramTree& line) {
    return line.width > least_relative_width * std::abs(line.particle->mass);
}

}  // namespace

/// Goes down the tree of one channel, either to make momenta or to find the channel's density at given ones.
class StepPhaseSpace::Walk {
  public:
    Walk(const StepPhaseSpace& space, const Channel& channel, const Reals& masses)
        : space_(space), channel_(channel), masses_(masses) {}

    Point sample(const Momentum& parent, std::span<const Real> random) {
        random_ = random;
        momenta_.assign(masses_.size(), parent);
        split(*channel_.tree, parent, masses_[0]);
        return {momenta_, select(is_open_, 1, 0)};
    }

    Real density(const Momenta& momenta) {
        momenta_ = momenta;
        return density_of(*channel_.tree, masses_[0]);
    }

  private:
    /// The range of a line's squared mass, with the pole that the draws follow, if any.
    struct Range {
        MassMapping mapping;
        bool is_flat;

        Real length() const { return max(mapping.greatest - mapping.least, kinematic_floor); }
        Real sample(Real unit) const { return is_flat ? mapping.least + unit * length() : mapping.sample(unit); }
        Real density(Real s) const { return is_flat ? 1 / length() : mapping.density(s); }
    };

    double least_by_cuts(LegSet legs) const { return space_.cuts_.least_mass(legs - space_.unstable_); }

    Real least_mass(LegSet legs) const {
        Real least = parameter(least_by_cuts(legs));
        for (const LegIndex leg : (legs & space_.unstable_)) least += masses_[leg];
        return least;
    }

    Range range_of(const DiagramTree& line, Real room) const {
        constexpr double no_limit = 1e12;
        constexpr double widths_in_reach = 100;
        const Real greatest = min(room, parameter(space_.cuts_.greatest_mass(line.legs, no_limit)));
        Range range{{square(least_mass(line.legs)), square(max(greatest, 0)), 0, 0}, true};
        if (channel_.is_flat || line.particle == nullptr) return range;
        const double pole = std::abs(line.particle->mass);
        const double parent = space_.cuts_.state().legs[0].mass;
        range.mapping.centre = parameter(pole * pole);
        if (pole + widths_in_reach * line.width < least_by_cuts(line.legs)) return {range.mapping, false};
        range.mapping.width = parameter(pole * line.width);
        range.is_flat = !has_resolved_peak(line) || pole - widths_in_reach * line.width > parent;
        return range;
    }

    Real next_random() {
        const Real unit = random_.front();
        random_ = random_.subspan(1);
        return unit;
    }

    Real drawn_mass(const DiagramTree& line, Real room) {
        if (line.is_leg()) return masses_[line.legs.first()];
        const Range range = range_of(line, room);
        is_open_ = is_open_ && range.mapping.greatest > range.mapping.least;
        return sqrt(range.sample(next_random()));
    }

    void split(const DiagramTree& line, const Momentum& momentum, Real mass) {
        if (line.is_leg()) {
            momenta_[line.legs.first()] = momentum;
            return;
        }
        const Real first_mass = drawn_mass(*line.first, mass - least_mass(line.second->legs));
        const Real second_mass = drawn_mass(*line.second, mass - first_mass);
        is_open_ = is_open_ && mass > first_mass + second_mass;
        const Real polar = next_random();
        const Momentum first = first_of_split({square(mass), square(first_mass), square(second_mass)}, momentum, {},
                                              polar, 2 * std::numbers::pi * next_random());
        split(*line.first, first, first_mass);
        split(*line.second, momentum - first, second_mass);
    }

    Real mass_of(const DiagramTree& line) const {
        if (line.is_leg()) return masses_[line.legs.first()];
        Momentum sum;
        for (const LegIndex leg : line.legs) sum += momenta_[leg];
        return sqrt(max(sum.mass_squared(), 0));
    }

    /// Each internal line adds ds / 2 pi to the phase space.
    Real density_of_part(const DiagramTree& line, Real mass, Real room) const {
        if (line.is_leg()) return 1;
        return 2 * std::numbers::pi * range_of(line, room).density(square(mass)) * density_of(line, mass);
    }

    Real density_of(const DiagramTree& line, Real mass) const {
        const Real first = mass_of(*line.first);
        const Real second = mass_of(*line.second);
        return TwoBody(square(mass), square(first), square(second)).isotropic_density() *
               density_of_part(*line.first, first, mass - least_mass(line.second->legs)) *
               density_of_part(*line.second, second, mass - first);
    }

    const StepPhaseSpace& space_;
    const Channel& channel_;
    const Reals& masses_;
    std::span<const Real> random_;
    Momenta momenta_;
    Mask is_open_{true};
};

StepPhaseSpace::StepPhaseSpace(const Skeleton& rooted, const Cuts& cuts, LegSet unstable)
    : cuts_(cuts), unstable_(unstable) {
    const DiagramTrees trees = diagram_trees(rooted, cuts.state(), Widths::all);
    channels_.push_back({trees.at(0), true});
    if (cuts.state().outgoing().size() == 2) return;
    for (const DiagramTree::Pointer& tree : trees) {
        refuse_singular_poles(*tree);
        channels_.push_back({tree, false});
    }
}

void StepPhaseSpace::refuse_singular_poles(const DiagramTree& tree) const {
    if (tree.is_leg()) return;
    if (tree.particle != nullptr && !has_resolved_peak(tree)) {
        const double pole = std::abs(tree.particle->mass);
        if (pole * (1 + 1e-12) >= cuts_.least_mass(tree.legs) &&
            pole <= cuts_.greatest_mass(tree.legs, cuts_.state().legs[0].mass)) {
            throw InputError(
                "its width diverges, since an internal {} can be on shell and has no width. Write that as a decay of "
                "its own, or keep it away with a cut such as mmll.",
                tree.particle->name);
        }
    }
    refuse_singular_poles(*tree.first);
    refuse_singular_poles(*tree.second);
}

StepPhaseSpace::Point StepPhaseSpace::sample(const Momentum& parent, const Reals& masses, const Reals& random) const {
    HEMERA_EXPECT(random.size() == dimensions());
    const auto count = static_cast<double>(channels_.size());
    Point point = Walk(*this, channels_[0], masses).sample(parent, random);
    for (std::size_t i = 1; i < channels_.size(); ++i) {
        const Point other = Walk(*this, channels_[i], masses).sample(parent, random);
        const Mask is_taken = random.back() * count > static_cast<double>(i);
        point.volume = select(is_taken, other.volume, point.volume);
        for (std::size_t leg = 1; leg < masses.size(); ++leg)
            point.momenta[leg] = select(is_taken, other.momenta[leg], point.momenta[leg]);
    }
    Real density = 0;
    for (const Channel& channel : channels_) density += Walk(*this, channel, masses).density(point.momenta);
    point.volume = select(point.volume > 0 && cuts_.pass(point.momenta), count / density, 0);
    return point;
}

}  // namespace hemera
