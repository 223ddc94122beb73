#include "physics/clustering/clustering.hpp"

#include <functional>

#include "physics/clustering/merger_table.hpp"

namespace hemera {

namespace {

constexpr double tiny = 1e-30;

struct Cluster {
    Momentum momentum;
    /// The squared mass of a resonance, or else the greatest of its parts'.
    Real mass_squared;
    /// The objects of the on-shell resonance that this is a part of, or 0.
    Real resonance;
    ClusterLine line;
};

/// The rest frame of the two incoming lines, given by its unit vectors of time and of the beams' axis.
struct CollisionFrame {
    static CollisionFrame of(const Momentum& first, const Momentum& second) {
        const Momentum time = (first + second) * (1 / sqrt(max((first + second).mass_squared(), tiny)));
        const Momentum along = first - time * first.dot(time);
        return {time, along * (1 / sqrt(max(-along.mass_squared(), tiny)))};
    }

    Real energy(const Momentum& p) const { return p.dot(time); }
    /// The momentum along the first incoming line.
    Real longitudinal(const Momentum& p) const { return -p.dot(axis); }

    Momentum time;
    Momentum axis;
};

/// An outgoing cluster as it is seen in a CollisionFrame.
struct FramedCluster {
    Real energy;
    Real longitudinal;
    Real length;
    Real pt;
    Real inverse_pt;
    /// The distance to either beam.
    Real to_beam;
};

/// A pair that may be merged.
struct Merger {
    /// The pair of the lowest rank is merged.
    Real rank;
    Real earlier;
    Real later;
    Real distance;
    /// What the rule on allowed pairs gave for it.
    Real code;
};

ClusterLine merged_with_beam(const ClusterLine& beam, const ClusterLine& emitted, TracedKind kind) {
    return {.objects = beam.objects + emitted.objects,
            .kind = kind,
            .leaders = {},
            .flavour = select(beam.kind.is(LineKind::gluon), -emitted.flavour, beam.flavour),
            .has_only_jets = 0,
            .has_only_partons = select(kind.is_parton(), beam.has_only_partons * emitted.has_only_partons, 0)};
}

/// Of two octets the harder leads, unless only the other is a jet.
Mask leads(const ClusterLine& one, const ClusterLine& other, TracedKind merged) {
    const auto priority = [&](const ClusterLine& line) {
        const Real of_colour = select(line.kind.is_octet(), select(merged.is_octet(), 2 + line.has_only_jets, 1), 2);
        return select(line.kind.is_coloured(), of_colour, 0);
    };
    const Mask is_harder = one.leaders.first_pt_squared > other.leaders.first_pt_squared;
    return !merged.is_coloured() || priority(one) + select(is_harder, 0.5, -0.5) > priority(other);
}

ClusterLine merged_in_final_state(const ClusterStep& step, TracedKind kind) {
    const Mask earlier_leads = leads(step.earlier, step.later, kind);
    const ClusterLine leader = select_value(earlier_leads, step.earlier, step.later);
    ClusterLine merged = leader;
    const Real other = select(earlier_leads, step.later.leaders.first, step.earlier.leaders.first);
    const Real of_octet = select(leader.kind.is_octet(), leader.leaders.second, other);
    merged.leaders.second = select(kind.is_octet(), of_octet, select(kind.is_coloured(), 0, other));
    merged.objects = step.earlier.objects + step.later.objects;
    merged.kind = kind;
    merged.has_only_jets = select(kind.is_jet(), step.earlier.has_only_jets * step.later.has_only_jets, 0);
    merged.has_only_partons = select(kind.is_parton(), step.earlier.has_only_partons * step.later.has_only_partons, 0);
    return merged;
}

class Clusterer {
  public:
    /// Gives 0 if the clusters in these places may not be merged. Otherwise it gives a positive multiple of
    /// `line_kinds` plus the kind of the merged line. `state` is that multiple for the last step.
    using Rule = std::function<Real(const std::vector<Cluster>&, std::size_t earlier, std::size_t later, Real state)>;

    Clusterer(const ClusterObjects& objects, const Guide& guide, Rule rule, Real state)
        : has_hadron_beams_(objects.has_hadron_beams),
          tie_order_(guide.tie_order),
          rule_(std::move(rule)),
          state_(state) {
        for (std::size_t i = 0; i < objects.momenta.size(); ++i) {
            const Momentum& p = objects.momenta[i];
            const TracedKind kind = objects.kinds[i];
            const auto number = static_cast<double>(i);
            const ClusterLine line{.objects = LegSet::of(LegIndex(i)).bits(),
                                   .kind = kind,
                                   .leaders = {i < 2 ? 0 : number, 0, p.pt_squared()},
                                   .flavour = number + 1,
                                   .has_only_jets = select(kind.is_jet(), 1, 0),
                                   .has_only_partons = select(kind.is_parton(), 1, 0)};
            clusters_.push_back({p, p.mass_squared(), guide.resonances[i], line});
        }
    }

    ClusterHistory run() && {
        while (clusters_.size() > 3) merge(closest_pair());
        const Mask ends_in_final_state = history_.steps.empty() ? Mask(false) : history_.steps.back().is_final_state();
        const CollisionFrame frame = select_value(ends_in_final_state, previous_frame_, frame_);
        history_.core.beams = {clusters_[0].line, clusters_[1].line};
        history_.core.outgoing = clusters_[2].line;
        history_.core.scale = distance_to_beam(frame, clusters_[2].momentum);
        return std::move(history_);
    }

  private:
    Real distance_to_beam(const CollisionFrame& frame, const Momentum& p) const {
        if (!has_hadron_beams_) return square(frame.energy(p));
        return max((frame.energy(p) - frame.longitudinal(p)) * (frame.energy(p) + frame.longitudinal(p)), tiny);
    }

    FramedCluster framed(const Momentum& p) const {
        const Real length_squared = max(square(frame_.energy(p)) - p.mass_squared(), tiny);
        const Real pt = sqrt(max(length_squared - square(frame_.longitudinal(p)), tiny));
        return {frame_.energy(p), frame_.longitudinal(p),     sqrt(length_squared), pt,
                1 / pt,           distance_to_beam(frame_, p)};
    }

    /// This is max(m^2) + 2 min(pT^2) (cosh(Delta eta) - cos(Delta phi)). Beside a heavy cluster, a light one has its
    /// distance to the beams. Without hadron beams it is Durham's 2 min(E^2) (1 - cos(theta)).
    Real distance_between(std::size_t i, std::size_t j, const std::vector<FramedCluster>& seen) const {
        constexpr double least_heavy_mass_squared = 1;
        const FramedCluster& one = seen[i];
        const FramedCluster& other = seen[j];
        const Real opening = max(
            clusters_[i].momentum.dot(clusters_[j].momentum) + one.length * other.length - one.energy * other.energy,
            0);
        if (!has_hadron_beams_)
            return 2 * square(min(one.energy, other.energy)) * opening / (one.length * other.length);
        const Real heavier = max(clusters_[i].mass_squared, clusters_[j].mass_squared);
        const Real lighter = min(clusters_[i].mass_squared, clusters_[j].mass_squared);
        const Real of_lighter =
            select(clusters_[i].mass_squared < clusters_[j].mass_squared, one.to_beam, other.to_beam);
        return select(lighter < least_heavy_mass_squared && heavier >= least_heavy_mass_squared,
                      of_lighter * (penalty * penalty),
                      heavier + 2 * opening * min(one.pt * other.inverse_pt, other.pt * one.inverse_pt));
    }

    /// The parts of a resonance are merged first. Of pairs that tie up to rounding, the first wins in the first step,
    /// and the guide decides in later ones. So every device finds the same history.
    Merger closest_pair() const {
        constexpr double forbidden = 1e300;
        constexpr double within_resonance = 1e-40;
        constexpr double tie_break = 1e-8;
        const Real order = history_.steps.empty() ? 1 : tie_order_;
        std::vector<FramedCluster> seen(2);
        Merger best{forbidden, 0, 2, 1, line_kinds};
        for (std::size_t later = 2; later < clusters_.size(); ++later) {
            seen.push_back(framed(clusters_[later].momentum));
            for (std::size_t earlier = 0; earlier < later; ++earlier) {
                Real distance = seen[later].to_beam;
                Real factor = 1 + tie_break * order * static_cast<double>(place_of_pair(earlier, later));
                if (earlier < 2) {
                    const Mask goes_along = earlier == 0 ? seen[later].longitudinal > 0 : seen[later].longitudinal < 0;
                    factor = select(goes_along, factor, factor * penalty);
                } else {
                    distance = distance_between(earlier, later, seen);
                    const Real resonance = clusters_[later].resonance;
                    factor = select(resonance > 0 && equal(resonance, clusters_[earlier].resonance), within_resonance,
                                    factor);
                }
                const Real code = rule_(clusters_, earlier, later, state_);
                const Merger merger{distance * factor, static_cast<double>(earlier), static_cast<double>(later),
                                    distance, code};
                best = select_value(code > 0 && merger.rank < best.rank, merger, best);
            }
        }
        return best;
    }

    Cluster cluster_at(Real place, std::size_t first, std::size_t end) const {
        Cluster found = clusters_[first];
        for (std::size_t i = first + 1; i < end; ++i)
            found = select_value(equal(place, static_cast<double>(i)), clusters_[i], found);
        return found;
    }

    Real energy_squared() const { return (clusters_[0].momentum + clusters_[1].momentum).mass_squared(); }

    void merge(const Merger& merger) {
        state_ = floor(merger.code * (1 / line_kinds));
        const TracedKind kind{merger.code - state_ * line_kinds};
        const Cluster earlier = cluster_at(merger.earlier, 0, clusters_.size() - 1);
        const Cluster later = cluster_at(merger.later, 2, clusters_.size());
        ClusterStep step{merger.earlier, earlier.line, later.line, {}, merger.distance, 1};
        const Mask is_final_state = step.is_final_state();
        step.merged = select_value(is_final_state, merged_in_final_state(step, kind),
                                   merged_with_beam(earlier.line, later.line, kind));
        Cluster merged{earlier.momentum + later.momentum * select(is_final_state, 1, -1),
                       max(earlier.mass_squared, later.mass_squared), earlier.resonance, step.merged};
        const Mask is_resonance = equal(merged.resonance, step.merged.objects);
        merged.mass_squared = select(is_resonance, merged.momentum.mass_squared(), merged.mass_squared);
        step.scale = select(is_resonance, merged.mass_squared, step.scale);

        const Mask is_coloured = kind.is_coloured() && earlier.line.kind.is_coloured() && later.line.kind.is_coloured();
        const Real product = distance_to_beam(frame_, earlier.momentum) * distance_to_beam(frame_, later.momentum);
        history_.core.pair_scale = select(is_final_state && is_coloured, sqrt(product), 0);
        const Real energy_before = energy_squared();
        replace(merger, merged);
        step.energy_fraction = select(energy_squared() < 1, 1, min(energy_squared() / energy_before, 1));
        if (clusters_.size() > 3) follow_beams(!is_final_state);
        history_.steps.push_back(step);
    }

    void replace(const Merger& merger, const Cluster& merged) {
        for (std::size_t i = 0; i + 1 < clusters_.size(); ++i) {
            const auto place = static_cast<double>(i);
            if (i >= 2) clusters_[i] = select_value(place < merger.later, clusters_[i], clusters_[i + 1]);
            clusters_[i] = select_value(equal(merger.earlier, place), merged, clusters_[i]);
        }
        clusters_.pop_back();
    }

    /// After a beam has radiated, distances are measured in the rest frame of what remains.
    void follow_beams(Mask has_radiated) {
        constexpr double least_energy_squared = 100;
        const Mask moves = has_radiated && energy_squared() > least_energy_squared;
        previous_frame_ = select_value(moves, frame_, previous_frame_);
        frame_ = select_value(moves, CollisionFrame::of(clusters_[0].momentum, clusters_[1].momentum), frame_);
    }

    /// This factor on a distance lets a particle go to the beam of its own hemisphere before any other choice.
    static constexpr double penalty = 1 + 1e-6;

    bool has_hadron_beams_;
    Real tie_order_;
    Rule rule_;
    Real state_;
    std::vector<Cluster> clusters_;
    CollisionFrame frame_{{1, 0, 0, 0}, {0, 0, 0, 1}};
    CollisionFrame previous_frame_ = frame_;
    ClusterHistory history_;
};

}  // namespace

ClusterHistory cluster_freely(const ClusterObjects& objects, const Guide& guide, const jit::Table& mergers) {
    const auto rule = [&](const std::vector<Cluster>& /*clusters*/, std::size_t earlier, std::size_t later, Real row) {
        return look_up(mergers, row, place_of_pair(earlier, later));
    };
    return Clusterer(objects, guide, rule, look_up(mergers, guide.root)).run();
}

ClusterHistory cluster_along(const ClusterObjects& objects, const Guide& guide) {
    const double all = LegSet::below(objects.momenta.size()).bits();
    const auto rule = [&](const std::vector<Cluster>& clusters, std::size_t earlier, std::size_t later, Real) {
        const Real both = clusters[earlier].line.objects + clusters[later].line.objects;
        const Real beyond = earlier == 0 ? all - both : both;
        Real code = 0;
        for (const Guide::Line& line : guide.lines)
            code = select(equal(line.objects, beyond), line_kinds + line.kind, code);
        return code;
    };
    return Clusterer(objects, guide, rule, 0).run();
}

}  // namespace hemera
