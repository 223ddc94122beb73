#include "physics/clustering/jet_roles.hpp"

#include <numeric>

namespace hemera {

namespace {

/// Walks through the steps. A beam's line falls into stretches of jet radiation, which other vertices divide. What the
/// first stretch of either beam radiates is a jet. So are gluons, and quarks beyond the last dividing vertex.
class RoleFinder {
  public:
    explicit RoleFinder(const std::vector<TracedKind>& objects)
        : objects_(objects),
          stretch_of_(objects.size()),
          is_partons_{objects[0].is_coloured(), objects[1].is_coloured()},
          is_coloured_(is_partons_) {
        roles_.beams.fill({{-1, 0}, {-1, 0}, {-1, 0}});
    }

    JetRoles run(const ClusterHistory& history) && {
        double number = 0;
        for (const ClusterStep& step : history.steps) {
            for (const std::size_t beam : {0, 1})
                follow_beam(beam, step.is_on_beam(beam), {number, step.scale}, step.earlier, step.later, step.merged);
            follow_final_state(step);
            ++number;
        }
        const ClusterCore& core = history.core;
        for (const std::size_t beam : {0, 1})
            follow_beam(beam, Mask(true), {number, core.scale}, core.beams[beam], core.outgoing, core.beams[1 - beam]);
        const Real last_divided = stretch_ - select(is_partons_[0] || is_partons_[1], 1, 0);
        for (const Real& stretch : stretch_of_)
            roles_.is_jet.push_back(select(equal(stretch, 1) || stretch > max(last_divided, 1), 1, 0));
        return std::move(roles_);
    }

  private:
    void assign(Mask applies, Real object, Real stretch) {
        for (std::size_t i = 2; i < objects_.size(); ++i)
            stretch_of_[i] = select(applies && equal(object, static_cast<double>(i)), stretch, stretch_of_[i]);
    }
    template <class Property>
    Mask holds_for(Real object, const Property& property) const {
        Mask holds(false);
        for (std::size_t i = 2; i < objects_.size(); ++i)
            holds = holds || (equal(object, static_cast<double>(i)) && property(i));
        return holds;
    }

    void follow_beam(std::size_t beam, Mask applies, const BeamVertex& vertex, const ClusterLine& before,
                     const ClusterLine& emitted, const ClusterLine& after) {
        BeamLine& line = roles_.beams[beam];
        line.first = select_value(applies && line.first.step < 0, vertex, line.first);
        line.last_of_partons = select_value(applies && is_partons_[beam], vertex, line.last_of_partons);
        line.last_of_colour = select_value(applies && is_coloured_[beam], vertex, line.last_of_colour);
        const Mask emits_jet = emitted.has_only_jets > 0;
        is_partons_[beam] = is_partons_[beam] && (!applies || (emits_jet && after.kind.is_jet()));
        is_coloured_[beam] = is_coloured_[beam] && (!applies || after.kind.is_coloured());

        const Mask divides = !(emits_jet && before.kind.is_jet() && after.kind.is_jet());
        stretch_ += select(applies && (divides || follows_division_), 1, 0);
        follows_division_ = (applies && divides) || (!applies && follows_division_);
        assign(applies && emits_jet, emitted.leaders.first,
               select(is_partons_[beam] || emitted.kind.is(LineKind::gluon), 1, stretch_));
    }

    void follow_final_state(const ClusterStep& step) {
        const Mask radiates = radiates_jet(step);
        for (std::size_t i = 2; i < objects_.size(); ++i) {
            const double bit = LegSet::of(LegIndex(i)).bits();
            const Mask takes_part = equal(step.earlier.objects, bit) || equal(step.later.objects, bit);
            stretch_of_[i] =
                select(step.is_final_state() && radiates && takes_part && objects_[i].is_jet(), 1, stretch_of_[i]);
        }
        demote_leaders(step, step.is_final_state() && !radiates);
    }

    /// A quark that leads to a decay, or to the emission of a colourless particle, is no jet after all.
    void demote_leaders(const ClusterStep& step, Mask applies) {
        const auto is_octet = [&](std::size_t i) { return objects_[i].is_octet(); };
        const auto is_marked = [&](std::size_t i) { return stretch_of_[i] > 0; };
        const ClusterLine::Leaders& leaders = step.merged.leaders;
        const std::array coloured{step.merged.kind.is_coloured(), step.earlier.kind.is_coloured(),
                                  step.later.kind.is_coloured()};
        const Mask is_mixed =
            (coloured[0] || coloured[1] || coloured[2]) && !(coloured[0] && coloured[1] && coloured[2]);
        const Mask is_gluon = holds_for(leaders.first, is_octet);
        const Mask is_spare = equal(leaders.second, 0) || holds_for(leaders.second, is_marked);
        const Mask demotes_first = (is_gluon && step.merged.kind.is_octet()) || (!is_gluon && is_spare);
        assign(applies && is_mixed && demotes_first, leaders.first, 0);
        assign(applies && !step.merged.kind.is_octet() && !holds_for(leaders.second, is_octet), leaders.second, 0);
    }

    const std::vector<TracedKind>& objects_;
    /// The stretches are counted from 1, and 0 marks an object that is no jet.
    Reals stretch_of_;
    Real stretch_ = 1;
    Mask follows_division_{false};
    /// Whether each beam has radiated only jets so far, and whether its line is still coloured.
    std::array<Mask, 2> is_partons_;
    std::array<Mask, 2> is_coloured_;
    JetRoles roles_;
};

}  // namespace

Real JetRoles::count() const {
    return std::accumulate(is_jet.begin(), is_jet.end(), Real(0));
}

Mask JetRoles::has_jet(Real object) const {
    Real found = 0;
    for (std::size_t i = 2; i < is_jet.size(); ++i)
        found = select(equal(object, static_cast<double>(i)), is_jet[i], found);
    return found > 0;
}

JetRoles jet_roles(const ClusterHistory& history, const std::vector<TracedKind>& objects) {
    return RoleFinder(objects).run(history);
}

}  // namespace hemera
