#include "physics/decays/mass_shift.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/ranges.h>

#include "core/support/error.hpp"

namespace hemera {

namespace {

/// A system is the whole collision, or a resonance of the record, which is named by its place.
using System = std::optional<std::size_t>;

/// The system that a particle is a direct product of.
System system_of(const Event& event, std::size_t place) {
    const int mother = event.particles[place].mothers[0];
    if (mother < 1 || mother > std::ssize(event.particles)) return std::nullopt;
    const auto index = static_cast<std::size_t>(mother - 1);
    return event.particles[index].status == Event::resonance ? System(index) : std::nullopt;
}

void refuse_circular_mothers(const Event& event) {
    for (std::size_t place = 0; place < event.particles.size(); ++place) {
        std::size_t depth = 0;
        for (System system = place; system; system = system_of(event, *system)) {
            if (++depth > event.particles.size())
                throw InputError("a particle of the event is among its own ancestors. Repair its mothers.");
        }
    }
}

/// The ratio of x f(x) at `stretch` times the momentum fraction to that at the fraction itself. The form
/// x^-0.5 (1 - x)^6 has about the slope of a proton's partons at the electroweak scale.
double density_ratio(double fraction, double stretch) {
    const double rest = std::max(1 - stretch * fraction, 0.0) / (1 - fraction);
    const double cubed = rest * rest * rest;
    return cubed * cubed / std::sqrt(stretch);
}

/// Draws the masses of the parents among the products of one system.
class SystemShift {
  public:
    SystemShift(PartonicEvent& partonic, Event& event, System system, std::span<const ShiftedParent> parents)
        : partonic_(partonic),
          event_(event),
          frame_(system ? RestFrame(partonic.momenta[*system], partonic.masses[*system]) : RestFrame()),
          is_energy_free_(!system && partonic.fractions[0] > 0) {
        products_.reserve(event.particles.size());
        for (std::size_t place = 0; place < event.particles.size(); ++place) {
            if (!is_product(place) || system_of(event, place) != system) continue;
            const auto parent = std::ranges::find(parents, place, &ShiftedParent::place);
            const double mass = partonic.masses[place];
            const FourVector<double> momentum = with_mass(frame_.into(partonic.momenta[place]), mass);
            products_.push_back({place, parent != parents.end() ? parent->shape : nullptr, momentum, mass, momentum.e});
            energy_ += momentum.e;
        }
    }

    void run(ItemRandom& random) {
        // A weight counts as this at most. Only masses far below the poles have more.
        constexpr double greatest_weight = 6;
        constexpr std::size_t most_trials = 1'000'000;
        const auto is_moving = [](const Product& product) { return product.size_squared() > 0; };
        if (!is_energy_free_ && (products_.size() < 2 || std::ranges::none_of(products_, is_moving))) return;
        const double limit = is_energy_free_ ? energy_ / std::ranges::max(partonic_.fractions) : energy_;
        // The weight falls as the masses rise.
        for (Product& product : products_) {
            if (product.shape != nullptr) product.mass = product.shape->window().least();
        }
        const double ceiling = std::min(weight(), greatest_weight);
        for (std::size_t trial = 0; trial < most_trials; ++trial) {
            for (Product& product : products_) {
                if (product.shape != nullptr) product.mass = product.shape->draw(random(), limit).mass;
            }
            if (random() * ceiling < weight()) return apply();
        }
        throw InputError(
            "the event has no room for the widths of its decaying particles. Lower the decays' bwcutoff, or use the "
            "spin mode \"onshell\".");
    }

  private:
    struct Product {
        std::size_t place;
        /// It is null for a particle that keeps its mass.
        const LineShape* shape;
        /// The momentum before the shift, in the system's rest frame.
        FourVector<double> momentum;
        /// The mass and the energy in the present trial.
        double mass;
        double energy;

        double size_squared() const { return momentum.spatial_dot(momentum); }
    };

    bool is_product(std::size_t place) const {
        const int status = event_.particles[place].status;
        return status == Event::outgoing || status == Event::resonance;
    }

    double weight() { return is_energy_free_ ? weight_at_fixed_momenta() : weight_at_fixed_energy(); }

    /// Sets the products' energies for the present scale, and returns their sum.
    double set_energies() {
        double sum = 0;
        for (Product& product : products_)
            sum += product.energy = std::sqrt(scale_ * scale_ * product.size_squared() + product.mass * product.mass);
        return sum;
    }

    /// Each product has the phase space d^3p / 2E.
    double ratio_of_inverse_energies() const {
        double ratio = 1;
        for (const Product& product : products_) ratio *= product.momentum.e / product.energy;
        return ratio;
    }

    /// The flux and d ln(s) give 1 / stretch^3. A lone particle's |M|^2 has the dimension of its squared mass.
    double weight_at_fixed_momenta() {
        const double stretch = set_energies() / energy_;
        const double luminosity =
            density_ratio(partonic_.fractions[0], stretch) * density_ratio(partonic_.fractions[1], stretch);
        return luminosity * ratio_of_inverse_energies() /
               (products_.size() == 1 ? stretch : stretch * stretch * stretch);
    }

    /// Finds the scale by Newton's method. The weight is that of RAMBO's map to other masses (Kleiss, Stirling and
    /// Ellis, Comput. Phys. Commun. 40 (1986) 359).
    double weight_at_fixed_energy() {
        constexpr int most_steps = 100;
        double masses = 0;
        double old_slope = 0;
        for (const Product& product : products_) {
            masses += product.mass;
            old_slope += product.size_squared() / product.momentum.e;
        }
        if (masses >= energy_) return 0;
        scale_ = 1;
        for (int step = 0; step < most_steps; ++step) {
            const double excess = set_energies() - energy_;
            double slope = 0;
            for (const Product& product : products_) slope += scale_ * product.size_squared() / product.energy;
            if (std::abs(excess) <= 1e-14 * energy_)
                return std::pow(scale_, 3 * products_.size() - 4) * ratio_of_inverse_energies() * old_slope / slope;
            scale_ -= excess / slope;
        }
        return 0;
    }

    void apply() {
        double gain = 0;
        for (const Product& product : products_) {
            if (is_energy_free_ && product.shape == nullptr) continue;
            gain += product.energy - product.momentum.e;
            const FourVector<double> moved = with_mass(product.momentum * scale_, product.mass);
            if (event_.particles[product.place].status == Event::resonance)
                move_descendants(product.place, {product.momentum, product.mass}, {moved, product.mass});
            set_momentum(product.place, frame_.out_of(moved));
            if (product.shape != nullptr)
                event_.particles[product.place].mass = partonic_.masses[product.place] = product.mass;
        }
        if (!is_energy_free_) return;
        const auto [first, second] = partonic_.incoming;
        set_collision_energy(partonic_.momenta[first], partonic_.momenta[second], partonic_.energy += gain,
                             {partonic_.masses[first], partonic_.masses[second]});
        for (const std::size_t place : partonic_.incoming) set_momentum(place, partonic_.momenta[place]);
    }

    void set_momentum(std::size_t place, const FourVector<double>& momentum) {
        partonic_.momenta[place] = momentum;
        event_.particles[place].momentum = partonic_.frame.out_of(momentum);
    }

    void move_descendants(std::size_t resonance, const RestFrame& before, const RestFrame& after) {
        for (std::size_t place = 0; place < event_.particles.size(); ++place) {
            if (!is_product(place) || system_of(event_, place) != resonance) continue;
            set_momentum(place, frame_.out_of(after.out_of(before.into(frame_.into(partonic_.momenta[place])))));
            move_descendants(place, before, after);
        }
    }

    PartonicEvent& partonic_;
    Event& event_;
    RestFrame frame_;
    bool is_energy_free_;
    std::vector<Product> products_;
    /// The sum of the products' energies before the shift.
    double energy_ = 0;
    /// The factor on all three-momenta.
    double scale_ = 1;
};

}  // namespace

PartonicEvent::PartonicEvent(const Event& event, const std::array<double, 2>& beam_energies) {
    // Files have as few as seven digits.
    constexpr double tolerance = 1e-4;
    FourVector<double> total;
    FourVector<double> outgoing;
    std::size_t count = 0;
    for (std::size_t place = 0; const Event::Particle& particle : event.particles) {
        if (particle.status == Event::incoming) {
            incoming[count++ % 2] = place;
            total += particle.momentum;
        }
        if (particle.status == Event::outgoing) outgoing += particle.momentum;
        ++place;
    }
    if (count == 0 || count > 2 || !(total.e > 0 && total.mass_squared() > 0))
        throw InputError("the event needs one or two incoming particles, with a mass together. Repair it.");
    const std::array balance = (total - outgoing).components();
    if (std::ranges::any_of(balance, [&](double part) { return std::abs(part) > tolerance * total.e; }))
        throw InputError("the event does not conserve momentum: incoming less outgoing is ({:.4g}). Repair it.",
                         fmt::join(balance, ", "));
    energy = std::sqrt(total.mass_squared());
    frame = RestFrame(total, energy);
    momenta.reserve(event.particles.size());
    masses.reserve(event.particles.size());
    for (const Event::Particle& particle : event.particles) {
        momenta.push_back(frame.into(particle.momentum));
        masses.push_back(std::abs(particle.mass));
    }
    if (count == 1 || beam_energies[0] <= 0 || beam_energies[1] <= 0) return;
    for (const std::size_t i : {0, 1}) {
        const FourVector<double>& parton = event.particles[incoming[i]].momentum;
        fractions[i] = parton.e / beam_energies[parton.z > 0 ? 0 : 1];
    }
    if (std::ranges::max(fractions) > 1 - tolerance) fractions = {};
}

void set_collision_energy(FourVector<double>& first, FourVector<double>& second, double total,
                          const std::array<double, 2>& masses) {
    const double energy = (total + (masses[0] - masses[1]) * (masses[0] + masses[1]) / total) / 2;
    first = first * std::sqrt((energy - masses[0]) * (energy + masses[0]) / first.spatial_dot(first));
    first.e = energy;
    second = FourVector<double>{total} - first;
}

void shift_masses(PartonicEvent& partonic, Event& event, std::span<const ShiftedParent> parents, ItemRandom& random) {
    refuse_circular_mothers(event);
    const auto system_of_parent = [&](const ShiftedParent& parent) { return system_of(event, parent.place); };
    for (auto parent = parents.begin(); parent != parents.end(); ++parent) {
        const System system = system_of_parent(*parent);
        if (std::ranges::find(parents, system, system_of_parent) == parent)
            SystemShift(partonic, event, system, parents).run(random);
    }
}

}  // namespace hemera
