#include "jobs/mem/topology.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "jobs/mem/peaks.hpp"
#include "jobs/mem/symmetries.hpp"

namespace hemera {

namespace {

using Fate = Topology::Leg::Fate;

constexpr std::size_t max_topologies = 500;

/// For each outgoing leg, the detection modes that the hypothesis allows.
using DetectionModes = std::vector<std::vector<DetectionMode>>;

DetectionModes detection_modes_of(const Subprocess& subprocess, const Model& model, const Detector& detector,
                                  const ParticleRoles& roles) {
    DetectionModes all;
    const std::vector<int> codes = subprocess.legs();
    for (const int pdg : std::span(codes).subspan(Topology::incoming_legs)) {
        std::erase_if(all.emplace_back(detector.detection_modes(model.particle(pdg), roles)),
                      [&](const DetectionMode& a) {
                          return a.fake != nullptr ? roles.fakes->at(a.kind) == 0 : !a.is_object() && !a.is_invisible;
                      });
        if (std::ranges::any_of(all.back(), &DetectionMode::decays) &&
            model.particle(pdg).mass <= TauDecay::heaviest_hadrons)
            throw InputError("`tau_decays` needs a tau of its true mass. Set that mass.");
        if (!all.back().empty()) continue;
        throw InputError(
            "{} becomes no object and is not invisible. Decay it, or list it under `particles` of an object or of "
            "[met]{}.",
            model.particle(pdg).name, std::abs(pdg) == tau_code ? ", or give an object `tau_decays`" : "");
    }
    return all;
}

void mark_identical_legs(Topology& topology) {
    const auto are_identical = [&](LegIndex a, LegIndex b) {
        for (const auto& [index, members] : topology.members) {
            for (const Subprocess* member : members) {
                const std::vector<int> codes = member->legs();
                if (codes[Topology::incoming_legs + a] != codes[Topology::incoming_legs + b]) return false;
            }
        }
        return std::ranges::none_of(topology.peaks, [&](const Peak& peak) {
            return peak.is_written && peak.legs.contains(a) != peak.legs.contains(b);
        });
    };
    for (const LegIndex leg : topology.all_legs()) {
        for (const LegIndex earlier : LegSet::below(leg)) {
            if (are_identical(earlier, leg)) topology.legs[leg].identical_to = earlier;
        }
    }
}

/// The product of n! over the sets of n identical legs among `legs`.
double permutations_of_identical(const Topology& topology, LegSet legs) {
    double factor = 1;
    for (const LegIndex leg : legs) {
        double rank = 1;
        for (auto earlier = topology.legs[leg].identical_to; earlier; earlier = topology.legs[*earlier].identical_to)
            rank += legs.contains(*earlier) ? 1 : 0;
        factor *= rank;
    }
    return factor;
}

/// Makes a topology for each choice of the legs' detection modes and of the legs that are lost.
class TopologyList {
  public:
    TopologyList(const Detector& detector, const Visibility& visibility)
        : detector_(detector), visibility_(visibility) {}

    void add(Topology topology, const DetectionModes& modes) {
        mark_identical_legs(topology);
        topology.multiplicity = permutations_of_identical(topology, topology.all_legs());
        std::vector<std::size_t> chosen;
        topology.family = families_++;
        add_modes(topology, modes, chosen, *visibility_.roles.fakes);
    }

    std::vector<Topology> all;
    /// The number of combinations of detection modes that had the right numbers of fakes.
    std::size_t choices = 0;

  private:
    /// Chooses a mode for each leg after those in `chosen`. Identical legs take their modes in one order only.
    void add_modes(const Topology& topology, const DetectionModes& modes, std::vector<std::size_t>& chosen,
                   const std::vector<std::size_t>& fakes_left) {
        const std::size_t leg = chosen.size();
        if (leg == topology.legs.size()) {
            if (std::ranges::max(fakes_left) == 0) add_choice(topology, modes, chosen);
            return;
        }
        const std::optional<LegIndex> identical_to = topology.legs[leg].identical_to;
        for (std::size_t index = identical_to ? chosen[*identical_to] : 0; index < modes[leg].size(); ++index) {
            const DetectionMode& mode = modes[leg][index];
            std::vector<std::size_t> left = fakes_left;
            if (mode.fake != nullptr && left[mode.kind]-- == 0) continue;
            chosen.push_back(index);
            add_modes(topology, modes, chosen, left);
            chosen.pop_back();
        }
    }

    void add_choice(Topology topology, const DetectionModes& modes, const std::vector<std::size_t>& chosen) {
        for (std::size_t index = 0; Topology::Leg& leg : topology.legs) {
            const DetectionMode& mode = modes[index][chosen[index]];
            const bool stays_identical = leg.identical_to && chosen[*leg.identical_to] == chosen[index];
            leg = {mode, mode.is_object() ? Fate::seen : Fate::invisible,
                   stays_identical ? leg.identical_to : std::nullopt};
            ++index;
        }
        if (++choices > most_choices) refuse();
        add_with_losses(std::move(topology), 0, visibility_.lost);
    }

    /// Adds the topology, and those in which some of the legs from `first` on are lost too.
    void add_with_losses(Topology topology, std::size_t first, std::vector<std::size_t> allowed) {
        if (first == topology.legs.size()) return finish(std::move(topology));
        Topology::Leg& leg = topology.legs[first];
        if (!leg.identical_to || topology.legs[*leg.identical_to].fate != Fate::lost)
            add_with_losses(topology, first + 1, allowed);
        if (leg.fate != Fate::seen || allowed[leg.kind] == 0) return;
        leg.fate = Fate::lost;
        --allowed[leg.kind];
        add_with_losses(std::move(topology), first + 1, std::move(allowed));
    }

    void finish(Topology topology) {
        std::vector<std::size_t> counts(detector_.kinds().size());
        for (const Topology::Leg& leg : topology.legs) {
            if (leg.fate == Fate::seen && !detector_.may_select(leg.kind, ++counts[leg.kind])) return;
        }
        topology.multiplicity /=
            permutations_of_identical(topology, topology.all_legs() - topology.with_fate(Fate::seen));
        all.push_back(std::move(topology));
        if (all.size() > max_topologies) refuse();
    }

    [[noreturn]] static void refuse() {
        throw InputError("this needs more than {} different integrals. Allow fewer flavours, fakes or lost objects.",
                         max_topologies);
    }

    static constexpr std::size_t most_choices = 20 * max_topologies;

    std::size_t families_ = 0;
    const Detector& detector_;
    const Visibility& visibility_;
};

template <class Condition>
LegSet legs_where(const Topology& topology, const Condition& condition) {
    LegSet set;
    for (const LegIndex leg : topology.all_legs()) {
        if (condition(topology.legs[leg])) set.insert(leg);
    }
    return set;
}

}  // namespace

LegSet Topology::with_fate(Leg::Fate fate) const {
    return legs_where(*this, [&](const Leg& leg) { return leg.fate == fate; });
}

LegSet Topology::exact_legs() const {
    return legs_where(*this, [](const Leg& leg) { return leg.is_exact(); });
}

LegSet Topology::legs_of_exact_energy() const {
    return legs_where(*this, [](const Leg& leg) { return leg.has_exact_energy(); });
}

LegSet Topology::legs_with_smeared_angles() const {
    return legs_where(*this, [](const Leg& leg) { return leg.has_smeared_angles(); });
}

LegSet Topology::decayed_legs() const {
    return legs_where(*this, [](const Leg& leg) { return leg.fate == Fate::seen && leg.decays(); });
}

const Peak& Topology::peak_of(LegSet set) const {
    const auto peak = std::ranges::find(peaks, set, &Peak::legs);
    HEMERA_EXPECT(peak != peaks.end());
    return *peak;
}

std::size_t Topology::most_incoming_gluons() const {
    constexpr int gluon = 21;
    std::ptrdiff_t gluons = 0;
    for (const auto& [index, of_class] : members) {
        for (const Subprocess* member : of_class)
            gluons = std::max(gluons, std::ranges::count(member->incoming, gluon));
    }
    return static_cast<std::size_t>(gluons);
}

std::string Topology::full_names(LegSet set) const {
    std::string text;
    for (const LegIndex index : set) {
        const Leg& leg = legs[index];
        text += (text.empty() ? "" : " ") + leg.particle->name;
        if (leg.fake != nullptr) text += "(fake " + leg.object_kind->name + ")";
        if (leg.decays()) text += leg.decay == DetectionMode::Decay::leptonic ? "(leptonic)" : "(hadronic)";
    }
    return text;
}

std::string Topology::names(LegSet set) const {
    std::string text;
    for (const LegIndex leg : set) text += (text.empty() ? "" : " ") + legs[leg].particle->name;
    return text;
}

std::string detector_signature(const Subprocess& subprocess, const Model& model, const Detector& detector,
                               const ParticleRoles& roles) {
    std::string text;
    for (const std::vector<DetectionMode>& of_leg : detection_modes_of(subprocess, model, detector, roles)) {
        text += ' ';
        for (const DetectionMode& mode : of_leg) text += "/" + mode.signature();
    }
    return text;
}

std::vector<Topology> find_topologies(const Setup& setup, const Detector& detector, const Visibility& visibility) {
    // Subprocesses with the same key share a topology. Its legs get their modes and fates afterwards.
    std::vector<Topology> complete;
    std::vector<DetectionModes> modes;
    std::map<std::string, std::size_t> places;
    for (std::size_t index = 0; index < setup.classes.size(); ++index) {
        for (const Subprocess& member : setup.classes[index]) {
            DetectionModes own = detection_modes_of(member, setup.model, detector, visibility.roles);
            Topology topology{};
            for (const std::vector<DetectionMode>& of_leg : own) topology.legs.push_back({of_leg[0]});
            find_peaks(topology, setup, member, visibility.narrow);
            std::string key = detector_signature(member, setup.model, detector, visibility.roles) +
                              setup.cuts_for(member).signature();
            for (const Peak& peak : topology.peaks) {
                for (const Particle* pole : peak.poles)
                    key += fmt::format(" {}:{}:{}", peak.legs.bits(), pole->pdg, peak.is_optional);
            }
            const auto [place, is_new] = places.try_emplace(key, complete.size());
            if (is_new) {
                complete.push_back(topology);
                modes.push_back(std::move(own));
            }
            complete[place->second].radiated |= topology.radiated;
            complete[place->second].members[index].push_back(&member);
        }
    }
    TopologyList list(detector, visibility);
    for (std::size_t i = 0; i < complete.size(); ++i) list.add(std::move(complete[i]), modes[i]);
    if (list.choices == 0)
        throw InputError("the process cannot give that many fakes. Check `particles` in the objects' `fakes`.");
    if (list.all.empty()) {
        throw InputError(
            "the process gives more objects than `select` allows. Loosen that, or let the hypothesis have `lost` ones "
            "or `fakes`.");
    }
    for (Topology& topology : list.all) find_symmetries(topology, setup);
    return std::move(list.all);
}

}  // namespace hemera
