// The steps of PartonMapper that make the momentum of an invisible particle, a lost one or a resonance.
#include <numbers>

#include "jobs/mem/mapping_steps.hpp"

namespace hemera {

namespace {

/// The densities of energies that no mass fixes fall off beyond this value, in GeV.
constexpr double free_energy_scale = 80;

/// Unlike transverse_mass(), this gives NaN if |pz| exceeds the energy, and so invalidates the point.
Real unguarded_transverse_mass(const Momentum& p) {
    return sqrt((p.e - p.z) * (p.e + p.z));
}

Momentum at_rapidity(Real x, Real y, Real transverse_mass, Real exp_rapidity) {
    const Real forward = transverse_mass * exp_rapidity / 2;
    const Real backward = transverse_mass / exp_rapidity / 2;
    return {forward + backward, x, y, forward - backward};
}

}  // namespace

void PartonMapper::momentum_from_pt(const MappingStep& step) {
    const Momentum inside = known_part(step.legs);
    const Momentum pt = draw_unknown_pt() + inside;
    const Real s = draw_mass_squared(step.legs);
    require(s >= 0);
    const Real transverse_mass = sqrt(s + pt.pt_squared());
    point_.volume *= 0.5;
    Real exp_rapidity;
    if (step.masses.empty() && unknown_.contains(step.legs)) {
        exp_rapidity = draw_free_exp_rapidity();
    } else {
        // K is the sum of the known daughters, or else the rest of the outer resonance whose mass the step follows.
        const Momentum other = step.masses.empty() ? inside : known_part(step.masses[0] - step.legs);
        const Real other_mass = unguarded_transverse_mass(other);
        const Real slope = 4 * transverse_mass * other_mass;
        const Real squares = s + other.mass_squared();
        const Real product = slope / 2 - 2 * (pt.x * other.x + pt.y * other.y);
        const Real u = step.masses.empty() ? draw_u_within_reach(step.legs, squares - product, slope)
                                           : draw_u_on_peak(step.masses[0], squares + product, slope);
        const Real root = sqrt(1 + square(u));
        const Real exp_distance = square(root + abs(u));
        point_.volume = 2 * point_.volume / root;
        exp_rapidity = (other.e + other.z) / other_mass * select(u < 0, 1 / exp_distance, exp_distance);
    }
    const Momentum momentum = at_rapidity(pt.x, pt.y, transverse_mass, exp_rapidity);
    if (step.legs.is_single()) return set(step.legs.first(), momentum);
    parent_legs_ = step.legs;
    parent_momentum_ = momentum;
}

Real PartonMapper::draw_free_exp_rapidity() {
    const Real uniform = uniform_();
    point_.volume = point_.volume / (uniform * (1 - uniform));
    return uniform / (1 - uniform);
}

Real PartonMapper::draw_u_within_reach(LegSet legs, Real greatest_rest, Real slope) {
    Real least = 0;
    for (const LegIndex leg : (legs & unknown_)) least += mass(leg);
    require(greatest_rest > square(least));
    const Real reach = sqrt((greatest_rest - square(least)) / slope);
    point_.volume *= 2 * reach;
    return reach * (2 * uniform_() - 1);
}

/// Drawing s and solving for u would give a divergent Jacobian where the two solutions merge, and no point where there
/// is none. Cauchy densities around the complex poles have neither fault.
Real PartonMapper::draw_u_on_peak(LegSet legs, Real least, Real slope) {
    if (has_fixed_mass(legs)) {
        const Real squared = (draw_mass_squared(legs) - least) / slope;
        require(squared > 0);
        point_.volume = point_.volume / (slope * sqrt(squared));
        return sqrt(squared) * select(uniform_() < 0.5, -1, 1);
    }
    const Peak& peak = topology_.peak_of(legs);
    const double share = broad_share(peak);
    CauchyMixture mixture{{{.centre = 0, .width = 0.5, .share = share}}};
    for (const CauchyMixture::Component& pole : CauchyMixture::of(peak, 0).components) {
        // The poles lie at u = +-sqrt(real + i imaginary), which is +-(centre + i width).
        const Real real = (pole.centre - least) / slope;
        const Real imaginary = pole.width / slope;
        const Real greater = sqrt((sqrt(square(real) + square(imaginary)) + abs(real)) / 2);
        const Real lesser = imaginary / greater / 2;
        const Real centre = select(real > 0, greater, lesser);
        const Real width = select(real > 0, lesser, greater);
        mixture.components.insert(mixture.components.begin(), {-centre, width, pole.share * (1 - share) / 2});
        mixture.components.push_back({centre, width, pole.share * (1 - share) / 2});
    }
    const Real u = mixture.sample(uniform_());
    point_.volume = point_.volume / mixture.density(u);
    return u;
}

void PartonMapper::momentum_from_masses(LegIndex leg, const std::vector<LegSet>& masses) {
    HEMERA_EXPECT(masses.size() <= 2);
    if (masses.empty()) return free_momentum(leg);
    const DotProduct first = draw_product(leg, masses[0]);
    const DotProduct second = masses.size() == 2 ? draw_product(leg, masses[1])
                                                 : DotProduct::of_energy(draw_unseen_energy(leg, masses[0], first));
    set(leg, momentum_from_products(first, second, mass(leg), uniform_(), appeal_of(leg)));
}

/// The limits are E = (K.p K0 -+ |K| sqrt((K.p)^2 - m^2 K^2)) / K^2. The lower one is computed from the product of the
/// two, which stays finite for a massless K.
Real PartonMapper::draw_unseen_energy(LegIndex leg, LegSet legs, const DotProduct& product) {
    const Momentum& k = product.known;
    const Real a = product.value;
    const Real spatial_squared = k.spatial_dot(k);
    const Real sum = a * k.e + sqrt(spatial_squared * (square(a) - square(mass(leg)) * k.mass_squared()));
    const Real least = (square(a) + square(mass(leg)) * spatial_squared) / sum;
    const Real k_squared = max(k.mass_squared(), 0);
    require(sum > 0 && a > 0);
    if (!legs.contains(leg)) {
        const Real range = sum / k_squared - least;
        require(k_squared > 0);
        point_.volume *= range;
        return least + range * uniform_();
    }
    const Real high = 1 / (least + free_energy_scale);
    const Real range = high - k_squared / (sum + free_energy_scale * k_squared);
    const Real shifted = 1 / (high - range * uniform_());
    point_.volume *= range * square(shifted);
    return shifted - free_energy_scale;
}

void PartonMapper::free_momentum(LegIndex leg) {
    using std::numbers::pi;
    const Real uniform = uniform_();
    const Real pt = free_energy_scale / 2 * uniform / (1 - uniform);
    const Real azimuth = 2 * pi * uniform_();
    point_.volume *= pi * square(pt) / (uniform * (1 - uniform));
    const Real exp_rapidity = draw_free_exp_rapidity();
    const Real x = pt * cos(azimuth);
    set(leg, at_rapidity(x, pt * sin(azimuth), sqrt(square(pt) + square(mass(leg))), exp_rapidity));
}

}  // namespace hemera
