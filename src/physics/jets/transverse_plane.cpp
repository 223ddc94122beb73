#include "physics/jets/transverse_plane.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "numerics/flow/conditionals.hpp"
#include "physics/kinematics/two_body.hpp"

namespace hemera {

namespace {

constexpr double whole_turn = 2 * std::numbers::pi;
/// A core counts as having at least this mass, in GeV, where that sets a scale of pT.
constexpr double least_mass_scale = 20;

Real norm_of(const Complex& z) {
    return square(z.re) + square(z.im);
}

Real length_of(const Complex& z) {
    return sqrt(max(norm_of(z), kinematic_floor));
}

Complex direction_of(const Complex& z) {
    return (1 / length_of(z)) * z;
}

Complex turned_by(Real unit) {
    return {cos(whole_turn * unit), sin(whole_turn * unit)};
}

Complex either(Mask condition, const Complex& a, const Complex& b) {
    return {select(condition, a.re, b.re), select(condition, a.im, b.im)};
}

/// The wrapped Cauchy distribution of an azimuth. It is uniform for a concentration of 0, and a spike for 1.
struct AzimuthPeak {
    Complex centre;
    Real concentration;

    /// A Moebius map takes a uniform direction to this distribution (McCullagh, Ann. Statist. 24 (1996) 787).
    Complex sample(const Complex& uniform) const {
        const Complex below = Complex{1, 0} + concentration * uniform;
        return (1 / norm_of(below)) * (centre * ((uniform + Complex{concentration, 0}) * conjugate(below)));
    }
    Real density(const Complex& direction) const {
        const Real cosine = direction.re * centre.re + direction.im * centre.im;
        return (1 - square(concentration)) / (whole_turn * (1 + square(concentration) - 2 * concentration * cosine));
    }
};

/// The alternatives for a jet's azimuth.
struct Azimuths {
    enum Group : std::uint8_t { anywhere, near_last_jet, near_softer_jet, against_sum, along_sum, balancing, kicking };
    static std::vector<double> strengths() { return {1, 0.2, 0.2, 0.5, 0.1, 1, 0.1}; }

    /// `sum` is that of the jets below this rank, and `opposition` is how closely a jet opposes it.
    Azimuths(const std::vector<RankedJet>& jets, std::size_t rank, const Complex& sum, Real opposition) {
        constexpr double collinear = 0.55;
        add(anywhere, 1, {{1, 0}, 0});
        if (rank == 0) return;
        for (std::size_t softer = 0; softer < rank; ++softer) {
            const RankedJet& other = jets[softer];
            const Real cannot_split = other.is_photon * (1 - jets[rank].is_fermion) +
                                      jets[rank].is_photon * (1 - other.is_fermion - other.is_photon);
            add(softer + 1 == rank ? near_last_jet : near_softer_jet, 1 - cannot_split, {other.direction, collinear});
        }
        const Real relative_sum = length_of(sum) / (length_of(sum) + jets[rank - 1].pt);
        add(against_sum, relative_sum, {-direction_of(sum), opposition});
        if (rank > 1) add(along_sum, relative_sum, {direction_of(sum), 0.3});
    }

    void add(Group group, Real affinity, const AzimuthPeak& peak) {
        options.push_back({{{group, affinity}}});
        peaks.push_back(peak);
    }
    Complex sample(Real option, const Complex& uniform) const {
        AzimuthPeak chosen = peaks[0];
        for (std::size_t i = 1; i < peaks.size(); ++i) {
            const Mask is_chosen = equal(option, static_cast<double>(i));
            chosen = {either(is_chosen, peaks[i].centre, chosen.centre),
                      select(is_chosen, peaks[i].concentration, chosen.concentration)};
        }
        return direction_of(chosen.sample(uniform));
    }
    Reals densities(const Complex& direction, Real factor) const {
        Reals all;
        for (const AzimuthPeak& peak : peaks) all.push_back(factor * peak.density(direction));
        return all;
    }

    std::vector<FlowTracer::Option> options;
    std::vector<AzimuthPeak> peaks;
};

/// The length of a vector k that is flat near zero. The variable is log(1 + |k|^2 / scale^2).
class SoftLength {
  public:
    SoftLength(FlowTracer& flow, Real scale, const Reals& features, double greatest)
        : scale_squared_(square(scale)),
          peak_(flow, {.centre = 1.2, .width = 0.9}, features, {0, 2 * std::log(1 + 4 * greatest / least_mass_scale)}) {
    }

    Real sample() const { return sqrt(scale_squared_ * (exp(peak_.sample()) - 1)); }
    /// The density in d^2 k, if the direction is uniform.
    Real density(const Complex& k) const {
        return peak_.density(variable(k)) / (std::numbers::pi * (scale_squared_ + norm_of(k)));
    }
    void observe(const Complex& k, Real share) const { peak_.observe(variable(k), share); }

  private:
    Real variable(const Complex& k) const { return log(1 + norm_of(k) / scale_squared_); }

    Real scale_squared_;
    LearnedPeak peak_;
};

Real log_lowest_pt(const std::vector<RankedJet>& jets, std::size_t rank) {
    return rank == 0 ? jets[0].log_least_pt : max(jets[rank].log_least_pt, jets[rank - 1].log_pt);
}

/// The distribution of log(pT) above its lower limit.
LearnedFall pt_above(FlowTracer& flow, Real log_lowest, const Reals& features, double greatest_pt) {
    constexpr double narrowest_range = 1e-3;
    return {flow, 0.45, features, max(std::log(greatest_pt) - log_lowest, narrowest_range)};
}

}  // namespace

Real TransversePlane::softened_log(Real pt) const {
    return soft_pt_.is(0) ? log(pt) : log(area_at(pt)) / 2;
}

Real TransversePlane::pt_of(Real log_pt) const {
    return soft_pt_.is(0) ? exp(log_pt) : sqrt(max(exp(2 * log_pt) - square(soft_pt_), kinematic_floor));
}

Real TransversePlane::raised_to(Real log_pt, Real pt) const {
    return pt.is(0) ? log_pt : max(log_pt, softened_log(max(pt, kinematic_floor)));
}

void TransversePlane::set_transverse_momentum(RankedJet& jet, const Complex& momentum) const {
    jet.pt = length_of(momentum);
    jet.log_pt = softened_log(jet.pt);
    jet.direction = direction_of(momentum);
}

std::vector<Complex> TransversePlane::trace(std::vector<RankedJet>& jets, const Reals& core_masses) {
    const std::size_t last_jets = core_masses.empty() ? 2 : 1;
    for (std::size_t rank = 0; rank + last_jets < jets.size(); ++rank) trace_jet(jets, rank);
    if (core_masses.empty()) {
        trace_balanced_pair(jets);
        return {};
    }
    Reals masses;
    for (const Real& mass : core_masses) masses.push_back(max(mass, least_mass_scale));
    trace_hardest_jet(jets, std::accumulate(masses.begin(), masses.end(), Real(0)));
    return share_recoil(jets, masses);
}

Real TransversePlane::missing_ht(const std::vector<RankedJet>& jets, std::size_t rank) const {
    Real missing = least_ht_;
    for (std::size_t softer = 0; softer < rank && least_ht_ > 0; ++softer) missing -= jets[softer].pt;
    return missing;
}

Reals TransversePlane::pt_features(const std::vector<RankedJet>& jets, std::size_t rank, Real log_lowest) const {
    Reals features{jets[rank].is_fermion, jets[rank].is_photon};
    if (rank + 1 < jets.size()) features.insert(features.end(), {jets.back().is_fermion, jets.back().is_photon});
    if (rank == 0) return features;
    const RankedJet& last = jets[rank - 1];
    features.insert(features.end(), {last.is_fermion, last.is_photon, last.log_pt});
    const bool has_one_cut =
        last.log_least_pt.is_constant() && jets[rank].log_least_pt.is(last.log_least_pt.constant());
    if (!has_one_cut || least_ht_ > 0 || !jets.back().log_least_pt.is(last.log_least_pt.constant()))
        features.push_back(log_lowest);
    if (rank > 1)
        features.insert(features.end(), {jets[rank - 2].log_pt, length_of(sum_) / (length_of(sum_) + last.pt)});
    return features;
}

void TransversePlane::trace_jet(std::vector<RankedJet>& jets, std::size_t rank) {
    const Real log_lowest = log_lowest_pt(jets, rank);
    const LearnedFall size = pt_above(flow_, log_lowest, pt_features(jets, rank, log_lowest), greatest_pt_);
    const Azimuths azimuths(jets, rank, sum_, 0.5);
    FlowTracer::Choice choice(flow_, Azimuths::strengths(), azimuths.options);

    RankedJet& jet = jets[rank];
    const Real excess = flow_.settle([&] { return size.sample(); });
    jet.log_pt = log_lowest + excess;
    jet.pt = pt_of(jet.log_pt);
    jet.direction = flow_.settle([&] {
        const Real option = choice.sample();
        return azimuths.sample(option, turned_by(flow_.uniform()));
    });
    density_ *= size.density(excess) / area_at(jet.pt) * choice.mix(azimuths.densities(jet.direction, 1));
    size.observe(excess, 1);
    sum_ += jet.pt * jet.direction;
}

// The hardest jet is -(S + p), where S is the sum of the jets below the last two. It is harder than p only where
// cos(phi) > -|S| / (2 |p|), with phi measured from S. So the azimuth is drawn within that range.
void TransversePlane::trace_balanced_pair(std::vector<RankedJet>& jets) {
    const std::size_t rank = jets.size() - 2;
    // The hardest jet exceeds this one by at most |S|, so its cut and that on HT bound this one too.
    const Real for_hardest = pt_of(jets.back().log_least_pt) - length_of(sum_);
    const Real for_ht = (missing_ht(jets, rank) - length_of(sum_)) / 2;
    const Real log_lowest = raised_to(log_lowest_pt(jets, rank), max(for_hardest, for_ht));
    const LearnedFall size = pt_above(flow_, log_lowest, pt_features(jets, rank, log_lowest), greatest_pt_);
    RankedJet& jet = jets[rank];
    const Real excess = flow_.settle([&] { return size.sample(); });
    jet.log_pt = log_lowest + excess;
    jet.pt = pt_of(jet.log_pt);
    size.observe(excess, 1);

    const Real least_cosine = max(-length_of(sum_) / (2 * jet.pt), -1);
    const Real widest = atan2(sqrt(1 - square(least_cosine)), least_cosine);
    const LearnedPeak angle(flow_, {.centre = 0.5, .width = 0.5},
                            {least_cosine, jet.log_pt - jets[rank - 1].log_pt, jets[rank - 1].is_fermion,
                             jet.is_fermion, jet.is_photon, jets.back().is_photon},
                            {0, 1});
    const Real fraction = flow_.settle([&] { return angle.sample(); });
    const Real side = flow_.settle([&] { return select(flow_.uniform() < 0.5, -1, 1); });
    angle.observe(fraction, 1);
    jet.direction = direction_of(sum_) * turned_by(side * fraction * widest / whole_turn);
    density_ *= size.density(excess) / area_at(jet.pt) * angle.density(fraction) / (2 * widest);

    set_transverse_momentum(jets.back(), -(sum_ + jet.pt * jet.direction));
    density_ = select(jets.back().log_pt >= jets.back().log_least_pt, density_, 0);
}

void TransversePlane::trace_hardest_jet(std::vector<RankedJet>& jets, Real mass_of_cores) {
    const std::size_t rank = jets.size() - 1;
    const Real log_lowest = raised_to(log_lowest_pt(jets, rank), missing_ht(jets, rank));
    const Reals features = pt_features(jets, rank, log_lowest);
    const LearnedFall size = pt_above(flow_, log_lowest, features, greatest_pt_);
    const SoftLength recoil(flow_, mass_of_cores / 2, features, greatest_pt_);
    const Azimuths azimuths(jets, rank, sum_, max(0.4, length_of(sum_) / (length_of(sum_) + mass_of_cores)));
    // The balance only works if the sum of the softer jets is hard enough to be the hardest jet. The same mapping
    // serves where a cut asks for hard cores, which the hardest jet must kick.
    std::vector<FlowTracer::Option> options = azimuths.options;
    const Real can_balance = norm_of(sum_) / (norm_of(sum_) + square(jets[rank - 1].pt) + square(mass_of_cores / 2));
    options.push_back({{{Azimuths::balancing, can_balance}, {Azimuths::kicking, 1 - can_balance}}});
    FlowTracer::Choice choice(flow_, Azimuths::strengths(), std::move(options));
    const std::size_t balancing = azimuths.options.size();

    const Complex momentum = flow_.settle([&] {
        const Real option = choice.sample();
        const Complex uniform = turned_by(flow_.uniform());
        const Complex free = pt_of(log_lowest + size.sample()) * azimuths.sample(option, uniform);
        return either(equal(option, static_cast<double>(balancing)), recoil.sample() * uniform - sum_, free);
    });
    RankedJet& jet = jets[rank];
    set_transverse_momentum(jet, momentum);
    sum_ += momentum;
    const Real excess = jet.log_pt - log_lowest;
    Reals densities = azimuths.densities(jet.direction, size.density(excess) / area_at(jet.pt));
    densities.push_back(recoil.density(sum_));
    density_ *= select(excess >= 0, choice.mix(densities), 0);
    size.observe(excess, 1 - choice.share(balancing));
    recoil.observe(sum_, choice.share(balancing));
}

// Each core but the last takes its share of the recoil, in proportion to its mass, and a momentum k beside that.
std::vector<Complex> TransversePlane::share_recoil(const std::vector<RankedJet>& jets, const Reals& masses) {
    constexpr std::size_t bins_of_azimuth = 16;
    std::vector<Complex> momenta;
    Complex recoil = -sum_;
    for (auto mass = masses.begin(); mass + 1 != masses.end(); ++mass) {
        const Reals features{log(length_of(recoil) + *mass), jets.back().log_pt, jets.front().log_pt};
        const SoftLength length(flow_, *mass / 2, features, greatest_pt_);
        const FlowTracer::Histogram azimuth(flow_, bins_of_azimuth);
        const Real unit = flow_.settle([&] { return azimuth.sample(); });
        const Complex k = flow_.settle([&] { return length.sample() * (direction_of(recoil) * turned_by(unit)); });
        density_ *= length.density(k) * azimuth.density(unit);
        length.observe(k, 1);
        azimuth.observe(unit, 1);
        momenta.push_back(k + (*mass / std::accumulate(mass, masses.end(), Real(0))) * recoil);
        recoil = recoil - momenta.back();
    }
    momenta.push_back(recoil);
    return momenta;
}

}  // namespace hemera
