#include "weigh/densities.hpp"

#include <numbers>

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

Real CauchyMixture::sample(Real unit) const {
    Real centre = 0;
    Real width = 0;
    Real within = 0;
    for (double start = 0; const Part& part : parts) {
        const Mask is_reached = start == 0 ? Mask(true) : unit >= start;
        centre = select(is_reached, part.centre, centre);
        width = select(is_reached, part.width, width);
        within = select(is_reached, (unit - start) * (1 / part.share), within);
        start += part.share;
    }
    return centre + width * tan(std::numbers::pi * (within - 0.5));
}

Real CauchyMixture::density(Real x) const {
    Real numerator = 0;
    Real denominator = 1;
    for (const Part& part : parts) {
        const Real distance = square(x - part.centre) + square(part.width);
        numerator = numerator * distance + part.width * (part.share / std::numbers::pi) * denominator;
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
