#include "physics/collider/photon_flux.hpp"

#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>
#include <vector>

namespace hemera {

namespace {

/// Even steps in -ln(x), from x = 1 down to about 1e-12.
struct DepthGrid {
    double step;
    std::size_t size;

    double fraction(std::size_t knot) const { return std::exp(-step * static_cast<double>(knot)); }
    /// The knot before x, and how far x lies towards the next.
    std::pair<Real, Real> locate(Real x) const {
        const Real place = clamp(log(x) * (-1 / step), 0, static_cast<double>(size - 1));
        const Real knot = min(floor(place), static_cast<double>(size - 2));
        return {knot, place - knot};
    }
};
constexpr DepthGrid flux_grid{0.05, 561};
constexpr DepthGrid survival_grid{0.2, 141};

/// Distances are in 1 / GeV.
class ProtonField {
  public:
    explicit ProtonField(BeamSpectrum spectrum) : has_form_factor_(spectrum == BeamSpectrum::chff) {}

    double least_distance() const {
        constexpr double radius = 0.877 / 0.1973;
        return has_form_factor_ ? radius / 10 : radius;
    }

    /// 2 pi b x N(x, b), the density in b.
    double photons(double x, double b) const {
        constexpr double alpha = 1 / 137.0;
        constexpr double dipole = 0.71;
        const double k = x * mass;
        double field = k * std::cyl_bessel_k(1, k * b);
        if (const double screened = std::sqrt(k * k + dipole); has_form_factor_ && screened * b < 40)
            field -=
                screened * std::cyl_bessel_k(1, screened * b) + dipole * b / 2 * std::cyl_bessel_k(0, screened * b);
        return 2 * alpha / std::numbers::pi * b * field * field;
    }

    /// x f(x), by Simpson's rule in ln(b).
    double flux(double x) const {
        constexpr int steps = 120;
        const double step = std::log(1 + 10 / (x * mass * least_distance())) / steps;
        double sum = 0;
        for (int i = 0; i <= steps; ++i) {
            const double b = least_distance() * std::exp(step * i);
            sum += (i % steps == 0 ? 1 : 2 + 2 * (i % 2)) * b * photons(x, b);
        }
        return sum * step / 3;
    }

  private:
    static constexpr double mass = 0.938272081;
    bool has_form_factor_;
};

/// The mean of exp(-|b1 - b2|^2 / width) over the angle between b1 and b2.
double mean_gaussian(double b1, double b2, double width) {
    const double z = 2 * b1 * b2 / width;
    const double scaled_bessel = z < 30 ? std::cyl_bessel_i(0, z) * std::exp(-z)
                                        : (1 + (1 + 9 / (16 * z)) / (8 * z)) / std::sqrt(2 * std::numbers::pi * z);
    return std::exp(-(b1 - b2) * (b1 - b2) / width) * scaled_bessel;
}

/// The protons only interact where b1 is near b2, and that share of the flux falls as 1 / b^2. So a midpoint rule over
/// a bounded range gives it.
std::vector<double> survival_table(const ProtonField& field, double sqrt_s) {
    constexpr std::size_t rings = 200;
    constexpr double range = 200;
    const double log_s = 2 * std::log(sqrt_s);
    const double b0 = 9.81 + 0.211 * log_s + 0.0185 * log_s * log_s;
    const auto unit = [](std::size_t ring) { return (static_cast<double>(ring) + 0.5) / rings; };
    const auto distance = [&](std::size_t ring) { return field.least_distance() + range * unit(ring) * unit(ring); };
    using Row = std::array<double, rings>;
    const auto dot = [](const Row& a, const Row& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };

    std::vector<Row> interaction(rings);
    for (std::size_t i = 0; i < rings; ++i) {
        for (std::size_t j = 0; j <= i; ++j)
            interaction[i][j] = interaction[j][i] =
                2 * mean_gaussian(distance(i), distance(j), 2 * b0) - mean_gaussian(distance(i), distance(j), b0);
    }
    std::vector<Row> shares(survival_grid.size);
    for (std::size_t knot = 0; knot < shares.size(); ++knot) {
        const double x = survival_grid.fraction(knot);
        const double norm = 2 * range / rings / field.flux(x);
        for (std::size_t i = 0; i < rings; ++i) shares[knot][i] = norm * unit(i) * field.photons(x, distance(i));
    }
    std::vector<double> table;
    table.reserve(shares.size() * shares.size());
    for (const Row& first : shares) {
        Row opacity{};
        for (std::size_t i = 0; i < rings; ++i) opacity[i] = dot(interaction[i], first);
        for (const Row& second : shares) table.push_back(std::max(1 - dot(opacity, second), 0.0));
    }
    return table;
}

}  // namespace

UltraperipheralFlux::UltraperipheralFlux(BeamSpectrum spectrum, double sqrt_s) {
    const ProtonField field(spectrum);
    std::vector<double> logarithms(flux_grid.size);
    for (std::size_t knot = 0; knot < logarithms.size(); ++knot)
        logarithms[knot] = std::log(field.flux(flux_grid.fraction(knot)));
    log_fluxes_ = std::make_shared<const std::vector<double>>(std::move(logarithms));
    survival_ = std::make_shared<const std::vector<double>>(survival_table(field, sqrt_s));
}

Real UltraperipheralFlux::operator()(std::array<Real, 2> fractions) const {
    const auto between = [](Real low, Real high, Real part) { return low + part * (high - low); };
    Real logarithm = 0;
    for (const Real& x : fractions) {
        const auto [knot, part] = flux_grid.locate(x);
        logarithm += between(look_up(log_fluxes_, knot), look_up(log_fluxes_, knot, 1), part);
    }
    const auto [row, down] = survival_grid.locate(fractions[0]);
    const std::pair<Real, Real> column = survival_grid.locate(fractions[1]);
    const Real corner = row * static_cast<double>(survival_grid.size) + column.first;
    const auto along = [&](std::size_t offset) {
        return between(look_up(survival_, corner, offset), look_up(survival_, corner, offset + 1), column.second);
    };
    return exp(logarithm) * between(along(0), along(survival_grid.size), down);
}

}  // namespace hemera
