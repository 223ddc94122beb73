#include "physics/jets/jet_phase_space.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "physics/jets/core_decay.hpp"
#include "physics/jets/rapidities.hpp"
#include "physics/jets/transverse_plane.hpp"

namespace hemera {

namespace {

/// A jet or a core on its way to a four-momentum.
struct CollisionObject {
    Complex transverse;
    Real transverse_mass;
    Real exp_rapidity{};

    /// The momentum in the frame that has the rapidity log(exp_of_frame).
    Momentum in_frame(Real exp_of_frame) const {
        const Real forward = transverse_mass * (exp_rapidity / exp_of_frame);
        const Real backward = transverse_mass * (exp_of_frame / exp_rapidity);
        return {(forward + backward) / 2, transverse.re, transverse.im, (forward - backward) / 2};
    }
};

double least_distance_among(const Cuts& cuts, LegSet jets) {
    double least = 1;
    for (const auto [a, b] : pairs_among(jets)) least = std::min(least, cuts.least_delta_r(a, b));
    return least;
}

Real draw_orientation(FlowTracer& flow, Real is_mirrored, Real& density) {
    FlowTracer::Choice choice(flow, {1, 1}, {{{{0, 1}}}, {{{1, is_mirrored}}}});
    const Real swapped = flow.settle([&] { return choice.sample(); });
    density *= choice.mix({1 - swapped, swapped});
    return 1 - 2 * swapped;
}

/// Draws the rapidities of the jets from the hardest down, and then those of the cores.
Rapidities draw_rapidities(FlowTracer& flow, Rapidities::Limits limits, const std::vector<RankedJet>& jets,
                           std::vector<CollisionObject>& objects) {
    Real total;
    for (const CollisionObject& object : objects) total += object.transverse_mass;
    Rapidities rapidities(flow, limits, total);
    const auto draw = [&](std::size_t i) {
        CollisionObject& object = objects[i];
        object.exp_rapidity =
            rapidities.add({object.transverse, object.transverse_mass, i < jets.size() ? &jets[i] : nullptr});
    };
    for (std::size_t i = jets.size(); i-- > 0;) draw(i);
    for (std::size_t i = jets.size(); i < objects.size(); ++i) draw(i);
    return rapidities;
}

/// The jets by rank, and then the cores.
std::vector<CollisionObject> objects_of(const std::vector<RankedJet>& jets, const Reals& core_masses,
                                        const std::vector<Complex>& of_cores) {
    std::vector<CollisionObject> objects;
    objects.reserve(jets.size() + of_cores.size());
    for (const RankedJet& jet : jets) {
        objects.push_back(
            {jet.pt * jet.direction, jet.mass_squared.is(0) ? jet.pt : sqrt(square(jet.pt) + jet.mass_squared)});
    }
    for (std::size_t i = 0; i < of_cores.size(); ++i)
        objects.push_back(
            {of_cores[i], sqrt(square(of_cores[i].re) + square(of_cores[i].im) + square(core_masses[i]))});
    return objects;
}

}  // namespace

JetPhaseSpace::JetPhaseSpace(const Cuts& cuts, JetTopology topology, Energy energy)
    : cuts_(cuts), topology_(std::move(topology)), energy_(energy.greatest) {}

std::vector<double> JetPhaseSpace::entries_for(const Cuts& cuts, bool mirrored) const {
    std::vector<double> entries = role_entries(cuts, topology_);
    entries.push_back(mirrored ? 1 : 0);
    return entries;
}

JetPhaseSpace::Point JetPhaseSpace::trace(FlowTracer& flow, const SweepTable& table) const {
    Real density = 1;
    const Real orientation = draw_orientation(flow, table[role_entries(cuts_, topology_).size()], density);
    std::vector<CoreDecay> decays;
    Reals core_masses;
    for (const Core& core : topology_.cores) {
        density *= decays.emplace_back(flow, core).density();
        core_masses.push_back(decays.back().mass());
    }
    std::vector<RankedJet> jets = rank_jets(flow, table, cuts_, topology_, density);
    TransversePlane plane(flow, energy_ / 2, topology_);
    const std::vector<Complex> of_cores = plane.trace(jets, core_masses);
    std::vector<CollisionObject> objects = objects_of(jets, core_masses, of_cores);
    const Rapidities rapidities = draw_rapidities(
        flow, {energy_, least_distance_among(cuts_, topology_.jets), topology_.soft_pt > 0}, jets, objects);
    density *= plane.density() * rapidities.density();

    const Real s = rapidities.forward() * rapidities.backward();
    const Real exp_rapidity = sqrt(rapidities.forward() / rapidities.backward());
    const Real beam = sqrt(s) / 2;
    Momenta momenta{{beam, 0, 0, beam}, {beam, 0, 0, -beam}};
    momenta.resize(cuts_.state().legs.size());
    for (std::size_t rank = 0; rank < jets.size(); ++rank) {
        const Momentum momentum = objects[rank].in_frame(exp_rapidity);
        for (std::size_t i = 0; const LegIndex leg : topology_.jets) momenta[leg] += momentum * jets[rank].is_leg[i++];
    }
    for (std::size_t i = 0; i < decays.size(); ++i)
        decays[i].place(objects[jets.size() + i].in_frame(exp_rapidity), momenta);

    constexpr double two_pi = 2 * std::numbers::pi;
    const double measure = 2 * std::pow(two_pi, 4) / std::pow(2 * std::pow(two_pi, 3), objects.size());
    return {.partonic = std::move(momenta),
            .exp_rapidity = exp_rapidity,
            .orientation = orientation,
            .volume = measure / (s * density),
            .valid = density > 0 && max(rapidities.forward(), rapidities.backward()) < energy_};
}

}  // namespace hemera
