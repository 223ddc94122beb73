#include "physics/collider/beam_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "core/support/error.hpp"
#include "physics/collider/beam_spectra.hpp"
#include "physics/phasespace/mappings.hpp"

namespace hemera {

namespace {

/// The floor of numbers whose logarithm is taken.
constexpr double tiny_number = 1e-300;
/// A depth below this is lost in the rounding of s.
constexpr double least_resolved_depth = 1e-16;

/// Draws a standard normal variable from a logistic distribution, and multiplies the weight by their ratio.
Real sample_normal(Real unit, Real& weight) {
    constexpr double width = 0.6;
    const double tail = 1 / (1 + std::exp(Collider::spread_limit / width));
    const Real u = tail + (1 - 2 * tail) * unit;
    const Real value = width * log(u / (1 - u));
    weight *= exp(-value * value / 2) * (width * (1 - 2 * tail) / std::sqrt(2 * std::numbers::pi)) / (u * (1 - u));
    return value;
}

}  // namespace

BeamSampler::BeamSampler(const Collider& collider, const FinalState& state, const std::vector<ChannelGroup>& channels)
    : collider_(collider),
      radiating_(std::ranges::count_if(collider.sides, &Beam::radiates)),
      spreading_(std::ranges::count_if(collider.sides, [](const Beam& beam) { return beam.spread > 0; })),
      least_s_(std::pow(state.legs.back().mass, 2)) {
    // An exponent below the true one keeps the weights bounded, so it is taken at a low scale.
    const double low_scale = std::min(collider.sqrt_s, 10.0);
    for (std::size_t side = 0; const Beam& beam : collider.sides) {
        exponents_[side++] = beam.spectrum == BeamSpectrum::isr
                                 ? radiation_exponent(beam.particle, low_scale * low_scale).constant()
                                 : (beam.radiates() ? 1 : 0);
    }
    std::set<MassDistribution> distinct;
    for (const ChannelGroup& group : channels) {
        for (const Channel& channel : group) {
            if (!channel.splits.empty()) distinct.insert(channel.splits[0].mass);
        }
    }
    peaks_.assign(distinct.begin(), distinct.end());
    if (!peaks_.empty()) least_s_ = peaks_.front().least;
    if (peaks_.empty() && radiating_ == 0)
        throw InputError("with collider.energy_spread alone, a single outgoing particle needs its width. Decay it.");
}

std::size_t BeamSampler::dimensions() const {
    return spreading_ + (samples_depth() ? 1 : 0) + (radiating_ == 2 ? 1 : 0);
}

BeamSampler::Point BeamSampler::trace(std::span<const Real> units) const {
    Point point{.s = 0, .state = {1, 0, 0}, .stretches = {1, 1}, .valid = Mask(true)};
    spread_energies(units.first(spreading_), point);
    const Real available = parameter(collider_.sqrt_s * collider_.sqrt_s) * point.stretches[0] * point.stretches[1];
    const Real threshold = parameter(least_s_ * (1 + 1e-12));
    point.valid = available > threshold;
    point.s = max(available, threshold);
    if (radiating_ == 0) return point;
    const Real log_depth = samples_depth() ? sample_depth(units[spreading_], point) : depth_of_single_particle(point);
    point.state.first_log_depth = point.state.second_log_depth = log_depth;
    if (radiating_ == 2) share_depth(log_depth, units[dimensions() - 1], point);
    for (const std::size_t side : {0, 1}) {
        if (!collider_.sides[side].collides_itself()) point.state.weight *= exp(point.state.log_depth(side));
    }
    return point;
}

/// The two Gaussians are rotated so that the first variable alone moves s, and VEGAS can follow a resonance in it.
void BeamSampler::spread_energies(std::span<const Real> units, Point& point) const {
    if (units.empty()) return;
    const double first = collider_.sides[0].spread;
    const double second = collider_.sides[1].spread;
    const double total = std::hypot(first, second);
    const Real together = sample_normal(units[0], point.state.weight);
    const Real apart = units.size() > 1 ? sample_normal(units[1], point.state.weight) : 0;
    const Real difference = parameter(first * second / total) * apart;
    point.stretches = {1 + parameter(first * first / total) * together + difference,
                       1 + parameter(second * second / total) * together - difference};
}

Real BeamSampler::sample_depth(Real unit, Point& point) const {
    const bool has_soft_peak = std::ranges::count(collider_.sides, BeamSpectrum::isr, &Beam::spectrum) > 0;
    const double soft_share = has_soft_peak ? 0.5 : 0;
    const auto count = static_cast<double>(peaks_.size());
    const Real available = point.s;
    std::vector<MassMapping> mappings;
    mappings.reserve(peaks_.size());
    for (const MassDistribution& peak : peaks_) {
        const Real least = parameter(peak.least);
        mappings.push_back({least, max(min(parameter(peak.greatest), available), least), parameter(peak.centre),
                            parameter(peak.width)});
    }

    const Real place = min(unit / (1 - soft_share), 1) * count;
    const Real chosen = min(floor(place), count - 1);
    MassMapping own = mappings[0];
    for (std::size_t i = 1; i < mappings.size(); ++i) {
        for (const auto field :
             {&MassMapping::least, &MassMapping::greatest, &MassMapping::centre, &MassMapping::width})
            own.*field = select(equal(chosen, static_cast<double>(i)), mappings[i].*field, own.*field);
    }
    point.s = max(own.sample(place - chosen), tiny_number * available);
    Mask has_room = own.greatest > own.least;
    Real log_depth = log(max(log(available / point.s), least_resolved_depth));

    Real density = 0;
    if (has_soft_peak) {
        const Real exponent = parameter(exponents_[0] + exponents_[1]);
        const Real to_threshold = log(available / max(parameter(least_s_), available / std::numbers::e));
        const Real deepest = log(max(to_threshold, least_resolved_depth));
        const Mask is_soft = unit > 1 - soft_share;
        const Real soft = deepest + log(clamp((1 - unit) / soft_share, tiny_number, 1)) / exponent;
        log_depth = select(is_soft, soft, log_depth);
        point.s = select(is_soft, available * exp(-exp(soft)), point.s);
        has_room = has_room || is_soft;
        density = select(log_depth <= deepest, soft_share * exponent * exp(exponent * (log_depth - deepest)), 0);
    }
    // The Jacobian is |ds / d ln(T)| = s T.
    const Real jacobian = (1 - soft_share) / count * point.s * exp(log_depth);
    for (const MassMapping& mapping : mappings) {
        const Mask is_inside =
            mapping.greatest > mapping.least && point.s >= mapping.least && point.s <= mapping.greatest;
        density += select(is_inside, jacobian * mapping.density(point.s), 0);
    }
    point.valid = point.valid && has_room && density > 0;
    point.state.weight *= 1 / max(density, tiny_number);
    return log_depth;
}

/// The phase space is 2 pi delta(s - m^2), which takes the integral over T.
Real BeamSampler::depth_of_single_particle(Point& point) const {
    const Real depth = log(point.s / parameter(least_s_));
    point.s = parameter(least_s_);
    point.state.weight *= 1 / (point.s * depth);
    return log(depth);
}

/// The variable w = ln(t1 / t2) falls exponentially on both sides of 0, and d ln(t1) d ln(t2) = d ln(T) dw.
void BeamSampler::share_depth(Real log_depth, Real unit, Point& point) const {
    const double first_is_softer = exponents_[1] / (exponents_[0] + exponents_[1]);
    const Real share = parameter(first_is_softer);
    const Mask is_first_softer = unit < share;
    const Real fall = max(select(is_first_softer, unit / share, (1 - unit) / (1 - share)), tiny_number);
    const Real gap = log(fall) / select(is_first_softer, parameter(exponents_[0]), parameter(exponents_[1]));
    const Real deeper = log_depth - log(1 + exp(gap));
    point.state.first_log_depth = deeper + select(is_first_softer, gap, 0);
    point.state.second_log_depth = deeper + select(is_first_softer, 0, gap);
    point.state.weight *= 1 / (parameter(first_is_softer * exponents_[0]) * fall);
}

/// Where one beam is point-like, it keeps exactly its own momentum.
Real BeamSampler::exp_rapidity(const Point& point, const Momenta& partonic) const {
    const std::array<Beam, 2>& beams = collider_.sides;
    if (!beams[0].radiates())
        return parameter(beams[0].light_cone) * point.stretches[0] / (partonic[0].e + partonic[0].z);
    if (!beams[1].radiates())
        return (partonic[1].e - partonic[1].z) / (parameter(beams[1].light_cone) * point.stretches[1]);
    const Real of_radiation = exp((exp(point.state.second_log_depth) - exp(point.state.first_log_depth)) / 2);
    return parameter(collider_.boost) * sqrt(point.stretches[0] / point.stretches[1]) * of_radiation;
}

}  // namespace hemera
