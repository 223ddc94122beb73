#include "physics/jets/core_decay.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "physics/kinematics/two_body.hpp"

namespace hemera {

namespace {

/// One way to draw a squared mass s: through an angle atan((s - M^2) / (M Gamma)) for a resonance, and else through
/// log(s - centre). A histogram reshapes the distribution in that variable.
class MassShape {
  public:
    MassShape(FlowTracer& flow, ValueRange mass, double centre, double width)
        : histogram_(flow, bins),
          centre_(centre),
          width_(width),
          least_(variable(mass.least * mass.least).constant()),
          range_(variable(mass.greatest * mass.greatest).constant() - least_) {}

    Real sample() const {
        const Real value = least_ + range_ * histogram_.sample();
        return centre_ + (width_ > 0 ? width_ * tan(value) : exp(value));
    }
    Real density(Real s) const {
        const Real jacobian = width_ > 0 ? square(s - centre_) / width_ + width_ : s - centre_;
        return histogram_.density(unit_of(s)) / (range_ * jacobian);
    }
    void observe(Real s, Real share) const { histogram_.observe(unit_of(s), share); }

  private:
    static constexpr std::size_t bins = 16;

    Real variable(Real s) const { return width_ > 0 ? atan((s - centre_) / width_) : log(s - centre_); }
    Real unit_of(Real s) const { return (variable(s) - least_) / range_; }

    FlowTracer::Histogram histogram_;
    double centre_;
    double width_;
    double least_;
    double range_;
};

/// The broad shape follows a massless pole down to a small part of the greatest mass, and is flat below a massive one.
double centre_of_broad_shape(const Core& core) {
    constexpr double finest_part = 1e-6;
    const double lightest = std::ranges::min(core.poles, {}, &Core::Pole::mass).mass;
    return -std::pow(std::max(lightest / 2, finest_part * core.mass.greatest), 2);
}

/// Draws a squared mass from a broad shape or from one of the resonances, and multiplies `density` by its density.
Real draw_squared_mass(FlowTracer& flow, const Core& core, Real& density) {
    constexpr double strength_of_resonance = 4;
    std::vector<MassShape> shapes{{flow, core.mass, centre_of_broad_shape(core), 0}};
    std::vector<double> strengths{1};
    for (const auto [mass, width] : core.poles) {
        if (width == 0) continue;
        shapes.emplace_back(flow, core.mass, mass * mass, mass * width);
        strengths.push_back(strength_of_resonance);
    }
    std::vector<FlowTracer::Option> options;
    while (options.size() < shapes.size()) options.push_back({{{options.size(), 1}}});
    FlowTracer::Choice choice(flow, strengths, options);

    const Real s = flow.settle([&] {
        const Real option = choice.sample();
        Real drawn = shapes[0].sample();
        for (std::size_t i = 1; i < shapes.size(); ++i)
            drawn = select(equal(option, static_cast<double>(i)), shapes[i].sample(), drawn);
        return clamp(drawn, std::pow(core.mass.least, 2), std::pow(core.mass.greatest, 2));
    });
    Reals densities;
    for (const MassShape& shape : shapes) densities.push_back(shape.density(s));
    density *= choice.mix(densities);
    for (std::size_t i = 0; i < shapes.size(); ++i) shapes[i].observe(s, choice.share(i));
    return s;
}

}  // namespace

CoreDecay::CoreDecay(FlowTracer& flow, const Core& core) : core_(&core), mass_(core.mass.least) {
    constexpr std::size_t bins_of_angle = 8;
    if (core.products.empty()) return;
    const Real s = draw_squared_mass(flow, core, density_);
    mass_ = sqrt(s);
    for (const Core& product : core.products) density_ *= products_.emplace_back(flow, product).density();

    const FlowTracer::Histogram polar(flow, bins_of_angle);
    polar_unit_ = flow.settle([&] { return clamp(polar.sample(), 0, 1); });
    azimuth_unit_ = flow.settle([&] { return flow.uniform(); });
    polar.observe(polar_unit_, 1);
    const TwoBody split(s, square(products_[0].mass()), square(products_[1].mass()));
    const Real of_decay = 2 * std::numbers::pi * split.isotropic_density() * polar.density(polar_unit_);
    density_ *= select(mass_ > products_[0].mass() + products_[1].mass(), of_decay, 0);
}

void CoreDecay::place(const Momentum& momentum, Momenta& legs) const {
    if (products_.empty()) {
        legs[core_->legs.first()] = momentum;
        return;
    }
    // This is the axis of Collins and Soper (Phys. Rev. D 16 (1977) 2219), which a boost along the beams leaves alone.
    const Momentum axis{momentum.z, 0, 0, momentum.e};
    const TwoBody split(square(mass_), square(products_[0].mass()), square(products_[1].mass()));
    const Momentum first = first_of_split(split, momentum, axis, polar_unit_, 2 * std::numbers::pi * azimuth_unit_);
    products_[0].place(first, legs);
    products_[1].place(momentum - first, legs);
}

}  // namespace hemera
