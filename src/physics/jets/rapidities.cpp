#include "physics/jets/rapidities.hpp"

#include <cmath>

#include "numerics/flow/conditionals.hpp"

namespace hemera {

namespace {

/// A jet's distance d in rapidity from a neighbour, with the density (width^2 + d^2)^(-3/2) where |d| is above `gap`.
/// The width follows their distance in azimuth, as it does in the antenna 1 / (cosh(d) - cos(Delta phi)).
struct Collinear {
    Real neighbour;
    Real width_squared;
    Real gap;

    Real integral_of_gap() const { return gap / sqrt(width_squared + square(gap)); }
    Real sample(Real unit) const {
        const Real integral = 1 - (1 - integral_of_gap()) * 2 * min(unit, 1 - unit);
        const Real distance = integral * sqrt(width_squared / ((1 - integral) * (1 + integral)));
        return neighbour + select(unit < 0.5, -distance, distance);
    }
    Real density(Real rapidity) const {
        const Real spread = width_squared + square(rapidity - neighbour);
        const Real outside_gap = width_squared / (2 * spread * sqrt(spread) * (1 - integral_of_gap()));
        return select(abs(rapidity - neighbour) >= gap, outside_gap, 0);
    }
};

/// The alternatives for a rapidity. The first is to be far from all jets.
struct Neighbours {
    enum Group : std::uint8_t { none, two_gluons, gluon_and_fermion, free_fermions, photon_and_fermion, other_pair };
    static std::vector<double> strengths() { return {1, 0.1, 0.1, 0.05, 0.05, 0.02}; }

    void add_to_jet(const RankedJet& jet, const RankedJet& other, Real its_rapidity, double least_distance) {
        constexpr double narrowest = 0.25;
        const Real chord_squared = 2 - 2 * (jet.direction * conjugate(other.direction)).re;
        const Real azimuth_squared = chord_squared * (1 + chord_squared / 12);
        peaks.push_back({.neighbour = its_rapidity,
                         .width_squared = max(chord_squared, narrowest * narrowest),
                         .gap = sqrt(max(least_distance * least_distance - azimuth_squared, 0))});
        const Real closeness = 1 / sqrt(max(azimuth_squared, std::pow(std::max(least_distance, narrowest), 2)));
        const auto gluon = [](const RankedJet& one) { return 1 - one.is_fermion - one.is_photon; };
        const auto free_fermion = [](const RankedJet& one) { return one.is_fermion - abs(one.beam); };
        add(closeness, {{two_gluons, gluon(jet) * gluon(other)},
                        {gluon_and_fermion, gluon(jet) * other.is_fermion + jet.is_fermion * gluon(other)},
                        {free_fermions, free_fermion(jet) * free_fermion(other)},
                        {photon_and_fermion, jet.is_photon * other.is_fermion + jet.is_fermion * other.is_photon}});
    }
    /// A core's mass rounds off the peak around a jet, so that it only matters where the core is fast.
    void add_to_core(const Rapidities::Object& core, const RankedJet& jet, Real its_rapidity) {
        constexpr double least_spread = 0.01;
        const Real spread =
            max(2 - 2 * (core.transverse * conjugate(jet.direction)).re / core.transverse_mass, least_spread);
        peaks.push_back({.neighbour = its_rapidity, .width_squared = spread, .gap = 0});
        add(1 / spread, {{photon_and_fermion, jet.is_fermion}});
    }
    /// Each of the `kinds` is 1 if the pair is of that kind, and else 0.
    void add(Real closeness, std::vector<FlowTracer::Option::Affinity> kinds) {
        Real is_other = 1;
        for (const auto& kind : kinds) is_other -= kind.value;
        kinds.push_back({other_pair, is_other});
        for (auto& kind : kinds) kind.value *= closeness;
        options.push_back({std::move(kinds)});
    }
    Real sample(Real option, Real unit) const {
        Collinear chosen = peaks[0];
        for (std::size_t i = 1; i < peaks.size(); ++i) {
            const Mask is_chosen = equal(option, static_cast<double>(1 + i));
            chosen = {select(is_chosen, peaks[i].neighbour, chosen.neighbour),
                      select(is_chosen, peaks[i].width_squared, chosen.width_squared),
                      select(is_chosen, peaks[i].gap, chosen.gap)};
        }
        return chosen.sample(unit);
    }

    std::vector<FlowTracer::Option> options{{{{none, 1}}}};
    std::vector<Collinear> peaks;
};

}  // namespace

Reals Rapidities::features(Real log_transverse_mass, const RankedJet* jet) const {
    Reals all{log_transverse_mass, log_total_};
    if (jet != nullptr)
        all.insert(all.end(), {jet->is_fermion, jet->is_photon, jet->beam, jet->beam * log_transverse_mass});
    if (placed_.empty()) return all;
    const Real log_forward = log(forward_);
    const Real log_backward = log(backward_);
    all.insert(all.end(), {log_forward, log_backward});
    Real beams;
    Real of_fermions;
    Real of_photons;
    Real along_beams;
    for (const auto& [rapidity, other] : placed_) {
        if (placed_.size() > 1) all.push_back(rapidity);
        if (other == nullptr) continue;
        beams += other->beam;
        of_fermions += other->is_fermion * rapidity;
        of_photons += other->is_photon * rapidity;
        along_beams += other->beam * rapidity;
    }
    all.insert(all.end(), {of_fermions, of_photons, along_beams});
    if (jet == nullptr) return all;
    // A cut on the jets' distance sends a jet to the side on which the hardest one is not.
    all.push_back(clamp(placed_[0].rapidity * 4, -1, 1));
    all.insert(all.end(), {beams, jet->is_fermion * (log_forward - log_backward), jet->is_fermion * of_fermions});
    all.insert(all.end(), {jet->is_photon * of_fermions, jet->is_fermion * of_photons,
                           jet->is_photon * (log_forward - log_backward)});
    all.insert(all.end(), {jet->beam * log_forward, jet->beam * log_backward});
    return all;
}

Real Rapidities::add(const Object& object) {
    constexpr double narrowest_range = 1e-3;
    const RankedJet* const jet = object.jet;
    const Real transverse_mass = object.transverse_mass;
    const Real log_transverse_mass = jet != nullptr && jet->mass_squared.is(0) ? jet->log_pt : log(transverse_mass);
    const Real exact_log = limits_.has_soft_jets ? log(transverse_mass) : log_transverse_mass;
    Real greatest = max(std::log(limits_.energy) - exact_log, narrowest_range);
    if (jet != nullptr) greatest = min(greatest, jet->greatest_rapidity);
    // Even before any fit, a quark that continues a beam is drawn toward that beam.
    constexpr double pull_of_beam = 1.2;
    const Real shift = jet != nullptr ? pull_of_beam * jet->beam : 0;
    const LearnedPeak apart(flow_, {.centre = 0, .width = 1.4}, features(log_transverse_mass, jet),
                            {-greatest - shift, greatest - shift});
    Neighbours neighbours;
    for (const auto& [rapidity, other] : placed_) {
        if (other == nullptr) continue;
        if (jet != nullptr) neighbours.add_to_jet(*jet, *other, rapidity, limits_.distance);
        if (jet == nullptr) neighbours.add_to_core(object, *other, rapidity);
    }
    FlowTracer::Choice choice(flow_, Neighbours::strengths(), neighbours.options);

    const Real rapidity = flow_.settle([&] {
        if (neighbours.peaks.empty()) return shift + apart.sample();
        const Real option = choice.sample();
        const Real near_neighbour = neighbours.sample(option, flow_.uniform());
        return select(option > 0, near_neighbour, shift + apart.sample());
    });
    Reals densities{apart.density(rapidity - shift)};
    for (const Collinear& peak : neighbours.peaks) densities.push_back(peak.density(rapidity));
    density_ *= select(abs(rapidity) <= greatest, choice.mix(densities), 0);
    apart.observe(rapidity - shift, choice.share(0));

    const Real exp_rapidity = exp(clamp(rapidity, -greatest, greatest));
    placed_.push_back({rapidity, jet});
    forward_ += transverse_mass * exp_rapidity;
    backward_ += transverse_mass / exp_rapidity;
    return exp_rapidity;
}

}  // namespace hemera
