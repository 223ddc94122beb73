#include "jobs/mem/ranked_keys.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "jobs/mem/mass_bounds.hpp"

namespace hemera {

namespace {

/// Each factor of a guess is kept within this of 1, so that their product neither vanishes nor overflows.
constexpr double most_extreme_factor = 1e12;

/// The usual pT spectrum of a hard process's particles, which competes with that of the extra objects.
double usual_spectrum(double pt) {
    constexpr double usual_pt = 90;
    return pt * std::pow(1 + std::pow(pt / usual_pt, 2), -2.5);
}

/// What a resonance demands of the mass of its seen legs.
struct MassWindow {
    MassWindow(const Assigner& assigner, const Peak& peak) {
        const Topology& topology = assigner.topology();
        legs = peak.legs & topology.with_fate(Topology::Leg::Fate::seen);
        const LegSet unmeasured = peak.legs - topology.directly_seen_legs();
        is_upper_limit = !unmeasured.empty() || peak.is_forced_off_shell;
        mass_squared = seen_mass_squared(topology, peak);
        for (const Peak& inner : topology.peaks) {
            if (inner.legs != legs && (legs - unmeasured).contains(inner.legs) && !inner.is_optional &&
                !inner.is_forced_off_shell) {
                inner_legs = inner.legs;
                inner_mass_squared = std::pow(inner.poles[0]->mass, 2);
            }
        }
        double variance = std::pow(peak.relative_width(), 2);
        for (const LegIndex leg : legs)
            variance += std::pow(topology.legs[leg].transfer->resolution() / static_cast<double>(legs.size()), 2);
        double farthest = 0;
        for (const Hypothesis::ScanPoint& point : assigner.hypothesis().points) {
            const double scanned = point.topologies[assigner.index()].peak_of(peak.legs).poles[0]->mass;
            farthest = std::max(farthest, std::abs(scanned / peak.poles[0]->mass - 1));
        }
        inverse_variance = 1 / (variance + farthest * farthest / 3 + 1e-4);
    }

    /// Student's t with two degrees of freedom, in the relative distance from the resonance's mass. Real transfer
    /// functions have tails as long as that.
    double shape(double seen_squared) const {
        const double distance = (seen_squared - mass_squared) / (std::abs(seen_squared) + mass_squared);
        if (is_upper_limit && distance < 0) return 1;
        const double base = 1 + distance * distance * inverse_variance / 2;
        return 1 / (base * std::sqrt(base));
    }

    LegSet legs;
    bool is_upper_limit;
    double mass_squared;
    double inverse_variance;
    /// The legs of a resonance inside this one. They are scaled to its mass first, so that their error counts once.
    LegSet inner_legs;
    double inner_mass_squared = 0;
};

/// A depth-first search over the seen legs, which gives the legs of an interchangeable set their objects in rising
/// order.
class KeySearch {
  public:
    KeySearch(const Assigner& assigner, std::size_t most, RankedKeys& keys)
        : keys_(keys),
          most_(most),
          objects_(assigner.topology().legs.size()),
          momenta_(objects_.size()),
          used_(assigner.hypothesis().detector.kinds().size()) {
        const Topology& topology = assigner.topology();
        for (const LegIndex leg : topology.with_fate(Topology::Leg::Fate::seen))
            steps_.push_back(step_of(assigner, leg));
        for (const Peak& peak : topology.peaks) {
            if (peak.is_optional) continue;
            const MassWindow window(assigner, peak);
            if (window.legs.size() < 2) continue;
            const auto last = std::ranges::find_if(steps_.rbegin(), steps_.rend(),
                                                   [&](const Step& step) { return window.legs.contains(step.leg); });
            last->windows.push_back(window);
        }
    }

    void search(std::size_t depth, double guess) {
        if (keys_.size() > most_) return;
        if (depth == steps_.size()) {
            keys_.objects.insert(keys_.objects.end(), objects_.begin(), objects_.end());
            keys_.guesses.push_back(guess);
            return;
        }
        const Step& step = steps_[depth];
        for (std::size_t object = step.after ? objects_[*step.after] + 1 : 0; object < step.options.size(); ++object) {
            const Option& option = step.options[object];
            if (used_[step.kind][object] || option.factor == 0) continue;
            objects_[step.leg] = static_cast<std::uint8_t>(object);
            momenta_[step.leg] = option.momentum;
            used_[step.kind].flip(object);
            search(depth + 1, guess * option.factor * shapes_at(step));
            used_[step.kind].flip(object);
        }
    }

  private:
    /// One object for one leg. Its factor is 0 if the leg cannot have it.
    struct Option {
        double factor = 0;
        FourVector<double> momentum{};
    };
    struct Step {
        LegIndex leg;
        std::size_t kind;
        /// The leg whose object this one's must come after.
        std::optional<LegIndex> after{};
        std::vector<Option> options{};
        /// The windows whose last leg this is.
        std::vector<MassWindow> windows{};
    };

    static Step step_of(const Assigner& assigner, LegIndex leg) {
        const Topology& topology = assigner.topology();
        const auto set_of = [&](LegIndex member) {
            const auto set =
                std::ranges::find_if(topology.interchangeable, [&](LegSet legs) { return legs.contains(member); });
            return set == topology.interchangeable.end() ? LegSet::of(member) : *set;
        };
        Step step{.leg = leg, .kind = topology.legs[leg].kind};
        const std::optional<LegIndex> twin = topology.legs[leg].identical_to;
        if (twin && set_of(leg).is_single() && set_of(*twin).is_single()) step.after = twin;
        for (const LegIndex earlier : set_of(leg) & LegSet::below(leg)) step.after = earlier;
        step.options.resize(assigner.pairings(leg).size());
        for (std::size_t object = 0; Option& option : step.options) {
            for (const LegIndex member : set_of(leg)) {
                const Option other = option_of(assigner, member, object);
                if (other.factor > option.factor) option = other;
            }
            ++object;
        }
        return step;
    }

    static Option option_of(const Assigner& assigner, LegIndex leg, std::size_t object) {
        const Assigner::Pairing& pairing = assigner.pairings(leg)[object];
        if (!pairing.is_allowed) return {};
        const FourVector<double> p = assigner.measured(leg, object).momentum();
        const double size = std::sqrt(p.spatial_dot(p));
        const double energy = pairing.guides[0] ? pairing.guides[0]->centre : p.e;
        const double factor = std::ranges::max(pairing.labels) * usual_spectrum(std::sqrt(p.pt_squared())) /
                              std::max(assigner.greatest_extra_factor(leg, object), 1e-100);
        return {.factor = std::clamp(factor, 1 / most_extreme_factor, most_extreme_factor),
                .momentum = FourVector<double>{size, p.x, p.y, p.z} * (energy / size)};
    }

    double shapes_at(const Step& step) const {
        double product = 1;
        for (const MassWindow& window : step.windows) {
            FourVector<double> sum;
            for (const LegIndex leg : window.inner_legs) sum += momenta_[leg];
            if (!window.inner_legs.empty())
                sum = sum * std::sqrt(window.inner_mass_squared / std::max(sum.mass_squared(), 1.0));
            for (const LegIndex leg : window.legs - window.inner_legs) sum += momenta_[leg];
            product *= window.shape(sum.mass_squared());
        }
        return product;
    }

    RankedKeys& keys_;
    std::size_t most_;
    std::vector<Step> steps_;
    /// The next two lists hold what the search has given to each leg so far.
    std::vector<std::uint8_t> objects_;
    std::vector<FourVector<double>> momenta_;
    /// For each kind of object, a bit is set for each candidate that is taken.
    std::vector<std::bitset<ObjectKind::most_candidates>> used_;
};

}  // namespace

RankedKeys RankedKeys::of(const Assigner& assigner, std::size_t most) {
    RankedKeys keys{assigner.topology().legs.size()};
    KeySearch(assigner, most, keys).search(0, 1);
    return keys;
}

}  // namespace hemera
