#include "jobs/mem/aimed_azimuth.hpp"

#include <cmath>
#include <numbers>

namespace hemera {

AimedAzimuth draw_azimuth(const MomentumEllipse& ellipse, const Appeal& appeal, Real uniform) {
    constexpr std::size_t arcs = 16;
    constexpr double arc = 2 * std::numbers::pi / arcs;
    // This share of the points stays uniform, in case the appeal is wrong.
    constexpr double uniform_share = 0.05;
    if (!appeal) return {2 * std::numbers::pi * uniform, 1};
    Reals shares;
    Real total = 0;
    for (std::size_t i = 0; i < arcs; ++i) {
        const double middle = (static_cast<double>(i) + 0.5) * arc;
        total += shares.emplace_back(appeal(ellipse.at(std::cos(middle), std::sin(middle))));
    }
    const Real scale = (1 - uniform_share) / total;
    Real rest = uniform;
    Real position = 0;
    Real within = uniform;
    Real chosen_share = 1;
    for (double index = 0; const Real own : shares) {
        const Real share = own * scale + uniform_share / arcs;
        const Mask is_reached = rest >= 0;
        position = select(is_reached, index++, position);
        within = select(is_reached, rest, within);
        chosen_share = select(is_reached, share, chosen_share);
        rest -= share;
    }
    const Real inverse = 1 / chosen_share;
    return {(position + within * inverse) * arc, inverse * (1.0 / arcs)};
}

}  // namespace hemera
