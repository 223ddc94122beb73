#include "physics/tracker_design/simulation.hpp"

#include <algorithm>
#include <numbers>
#include <tuple>
#include <utility>

#include "core/support/item_random.hpp"

namespace hemera::tracker {
namespace {

// A collision resembles an inelastic one of protons at 13 TeV. It has about 6 charged particles in each central unit of
// pseudorapidity, on a plateau with Gaussian edges. Their spectrum is pT (1 + pT / scale)^-7, whose mean is scale / 2.
constexpr double mean_multiplicity = 60;
constexpr double plateau_eta = 5;
constexpr double plateau_edge = 1.2;
constexpr double spectrum_scale = 1.1;

/// Draws from distributions in ways that are fixed here, since the standard library's differ between its makers.
class Dice {
  public:
    Dice(std::uint64_t seed, std::uint64_t event) : random_(seed, ItemRandom::Purpose::simulating, event) {}

    double uniform() { return random_(); }
    double centred() { return 2 * random_() - 1; }
    double gaussian() {
        const double radius = std::sqrt(2 * gamma(1));
        return radius * std::cos(std::numbers::pi * centred());
    }
    double gamma(int shape) {
        double product = 1;
        for (int i = 0; i < shape; ++i) product *= random_();
        return -std::log(product);
    }
    std::size_t poisson(double mean) {
        std::size_t count = 0;
        while ((mean -= gamma(1)) > 0) ++count;
        return count;
    }

  private:
    ItemRandom random_;
};

class EventMaker {
  public:
    EventMaker(const Tracker& tracker, const SimulationSettings& settings, const Navigator& navigator, const Dice& dice)
        : tracker_(tracker), settings_(settings), navigator_(navigator), dice_(dice) {}

    SimulatedEvent make() {
        for (std::size_t left = dice_.poisson(settings_.pile_up); left > 0; --left) add_collision();
        for (std::size_t module = 0; module < tracker_.modules.size(); ++module) add_noise(module);
        std::ranges::stable_sort(event_.hits, {},
                                 [](const SimulatedHit& hit) { return std::tie(hit.module, hit.position); });
        return std::move(event_);
    }

  private:
    /// The multiplicity is negative binomial, which is Poisson with a mean that follows a gamma distribution.
    void add_collision() {
        const Vector3 vertex{settings_.beam_width * dice_.gaussian(), settings_.beam_width * dice_.gaussian(),
                             settings_.beam_length * dice_.gaussian()};
        for (std::size_t left = dice_.poisson(mean_multiplicity * dice_.gamma(2) / 2); left > 0; --left) {
            add_particle(vertex);
        }
    }

    /// The spectrum is that of the ratio of two gamma variates.
    void add_particle(const Vector3& vertex) {
        const double numerator = dice_.gamma(2);
        const double pt = spectrum_scale * numerator / dice_.gamma(5);
        const double plateau = plateau_eta * dice_.centred();
        const double cot_theta = std::sinh(plateau + plateau_edge * dice_.gaussian());
        const double phi = std::numbers::pi * dice_.centred();
        const double charge = std::copysign(1.0, dice_.centred());
        event_.particles.push_back({.vertex = moved(vertex, 1, tracker_.beam_spot),
                                    .momentum = {pt * std::cos(phi), pt * std::sin(phi), pt * cot_theta},
                                    .charge = charge});
        follow(HostHelix::through(vertex, phi, cot_theta, -charge * tracker_.gev_per_radius / pt));
    }

    /// A layer scatters once, at the first of its modules that the particle crosses. The material between two hits
    /// scatters at the second one.
    void follow(HostHelix helix) {
        const Material& material = tracker_.material;
        double s = helix.arc_to_radius(material.beam_pipe_radius);
        if (s >= helix.half_turn()) return;
        scatter(helix, s, material.beam_pipe_radiation_lengths * helix.stretch());
        std::vector<std::size_t> passed;
        std::size_t last_layer = tracker_.layers.size();
        while (const std::optional<Crossing> crossing = navigator_.next_crossing(helix, s, passed)) {
            passed.push_back(crossing->module);
            add_hit(*crossing);
            const double spread = material.radiation_lengths_per_length * (crossing->s - s) * helix.stretch();
            const std::size_t layer = tracker_.modules[crossing->module].layer;
            const double own = std::exchange(last_layer, layer) == layer ? 0 : tracker_.layers[layer].radiation_lengths;
            s = crossing->s;
            scatter(helix, s, own * crossing->obliquity + spread);
            if (s <= 0) return;
        }
    }

    /// Turns the helix at s by a random angle. Since its nearest point to the beam moves, s changes too.
    void scatter(HostHelix& helix, double& s, double radiation_lengths) {
        if (radiation_lengths <= 0) return;
        const double stretch = helix.stretch();
        const double width =
            highland_angle(radiation_lengths, std::abs(tracker_.gev_per_radius / helix.curvature) * stretch);
        const double sideways = width * dice_.gaussian();
        const double upwards = width * dice_.gaussian();
        const double forwards = (1 - upwards * helix.cot_theta) / stretch;
        const double cot_theta = (helix.cot_theta + upwards) / stretch / std::hypot(forwards, sideways);
        const double azimuth = helix.phi + helix.curvature * s + std::atan2(sideways, forwards);
        const Vector3 point = helix.position(s);
        helix = HostHelix::through(point, azimuth, cot_theta, helix.curvature * std::hypot(1.0, cot_theta) / stretch);
        s = helix.arc_to(point);
    }

    void add_hit(const Crossing& crossing) {
        if (dice_.uniform() >= settings_.hit_efficiency) return;
        const Module& module = tracker_.modules[crossing.module];
        Vector3 position = moved(crossing.position, 1, tracker_.beam_spot);
        position = moved(position, module.along_u.error * dice_.gaussian(), module.u);
        position = moved(position, module.along_v.error * dice_.gaussian(), module.v);
        const TrueHit truth{.particle = std::ssize(event_.particles) - 1, .layer = module.layer};
        event_.hits.push_back({.module = crossing.module, .position = position, .truth = truth});
    }

    void add_noise(std::size_t index) {
        const Module& module = tracker_.modules[index];
        const Sensor& sensor = tracker_.sensors[module.sensor];
        for (std::size_t left = dice_.poisson(settings_.noise_per_module); left > 0; --left) {
            Vector3 position = moved(module.centre, sensor.u.length() / 2 * dice_.centred(), module.u);
            position = moved(position, sensor.v.length() / 2 * dice_.centred(), module.v);
            event_.hits.push_back({.module = index, .position = position, .truth = {.layer = module.layer}});
        }
    }

    const Tracker& tracker_;
    const SimulationSettings& settings_;
    const Navigator& navigator_;
    Dice dice_;
    SimulatedEvent event_;
};

}  // namespace

SimulatedEvent Simulation::event(std::uint64_t seed, std::uint64_t number) const {
    return EventMaker(*tracker_, settings_, navigator_, Dice(seed, number)).make();
}

}  // namespace hemera::tracker
