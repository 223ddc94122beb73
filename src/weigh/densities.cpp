#include "weigh/densities.hpp"

namespace hemera {

CauchyMixture CauchyMixture::of(const Peak& peak, double broad_share) {
    CauchyMixture mixture;
    const double mass_squared = std::pow(peak.poles[0]->mass, 2);
    if (broad_share > 0)
        mixture.parts.push_back({parameter(0.5 * mass_squared), parameter(0.4 * mass_squared), broad_share});
    for (const Particle* pole : peak.poles) {
        mixture.parts.push_back({parameter(pole->mass * pole->mass), parameter(std::abs(pole->mass * pole->width)),
                                 (1 - broad_share) / static_cast<double>(peak.poles.size())});
    }
    return mixture;
}

void CauchyMixture::restrict_to(const Range& range) {
    for (Part& part : parts) {
        part.first_angle = atan((range.low - part.centre) / part.width);
        part.angles = atan((range.high - part.centre) / part.width) - part.first_angle;
    }
}

Real CauchyMixture::sample(Real unit) const {
    Real centre = 0;
    Real width = 0;
    Real angle = 0;
    for (double start = 0; const Part& part : parts) {
        const Mask is_reached = start == 0 ? Mask(true) : unit >= start;
        centre = select(is_reached, part.centre, centre);
        width = select(is_reached, part.width, width);
        angle = select(is_reached, part.first_angle + (unit - start) * (part.angles / part.share), angle);
        start += part.share;
    }
    return centre + width * tan(angle);
}

Real CauchyMixture::density(Real x) const {
    Real numerator = 0;
    Real denominator = 1;
    for (const Part& part : parts) {
        const Real distance = square(x - part.centre) + square(part.width);
        numerator = numerator * distance + part.width * (part.share / part.angles) * denominator;
        denominator *= distance;
    }
    return numerator / denominator;
}

Real LogLogistic::sample(Real unit) const {
    return median * exp(scale * log(unit / (1 - unit)));
}

Real LogLogistic::density(Real x) const {
    const Real odds = exp(-abs(log(x / median)) / scale);
    return odds / (scale * x * square(1 + odds));
}

}  // namespace hemera
