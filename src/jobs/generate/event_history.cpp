#include "jobs/generate/event_history.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

namespace hemera {

namespace {

/// A set of colour lines. Each leg has at most two.
class ColourLines {
  public:
    std::span<const int> lines() const { return std::span(lines_).first(size_); }
    void insert(int line) { lines_[size_++] = line; }
    /// Returns whether the line was there.
    bool erase(int line) {
        const auto place = static_cast<std::size_t>(std::ranges::find(lines(), line) - lines().begin());
        if (place == size_) return false;
        lines_[place] = lines_[--size_];
        return true;
    }

  private:
    std::array<int, 2 * max_legs> lines_{};
    std::size_t size_ = 0;
};

/// The record of a resonance. There is none if the colours of its products do not add up to its own.
std::optional<Event::Particle> parent_of(const FinalState::Resonance& resonance,
                                         std::span<const Event::Particle> legs) {
    Event::Particle parent{resonance.particle->pdg, Event::resonance};
    // These are the colour lines (0) and the anticolour lines (1) that do not end among the products. A sextet's second
    // line is stored on the other side, with a minus sign.
    std::array<ColourLines, 2> open;
    for (const LegIndex leg : resonance.legs) {
        parent.momentum += legs[leg].momentum;
        for (const std::size_t side : {0, 1}) {
            const int line = std::abs(legs[leg].colours[side]);
            const std::size_t own = legs[leg].colours[side] < 0 ? 1 - side : side;
            if (line != 0 && !open[1 - own].erase(line)) open[own].insert(line);
        }
    }
    const int colour = resonance.particle->colour;
    for (const std::size_t side : {0, 1}) {
        // An octet has one line on each side. A triplet has one and a sextet two, on the side that their sign gives.
        const int expected = colour == 8 ? 1 : std::max(side == 0 ? colour / 3 : -colour / 3, 0);
        const std::span lines = open[side].lines();
        if (std::ssize(lines) != expected) return std::nullopt;
        if (expected > 0) parent.colours[side] = std::ranges::min(lines);
        if (expected > 1) parent.colours[1 - side] = -std::ranges::max(lines);
    }
    parent.mass = std::sqrt(parent.momentum.mass_squared());
    return parent;
}

}  // namespace

std::vector<Event::Particle> with_history(std::span<const Event::Particle> legs,
                                          std::span<FinalState::Resonance> resonances) {
    const std::size_t incoming = legs[1].status == Event::incoming ? 2 : 1;
    std::vector<Event::Particle> particles;
    particles.reserve(legs.size() + resonances.size());
    particles.assign(legs.begin(), legs.begin() + static_cast<std::ptrdiff_t>(incoming));
    // Each leg's entry holds the mothers that the resonances so far give it.
    std::array<std::array<int, 2>, max_legs> mothers{};
    mothers.fill({1, static_cast<int>(incoming)});
    std::ranges::sort(resonances, {}, [](const FinalState::Resonance& resonance) {
        return std::pair(-static_cast<int>(resonance.legs.size()), resonance.legs);
    });
    for (const FinalState::Resonance& resonance : resonances) {
        const std::optional<Event::Particle> parent = parent_of(resonance, legs);
        if (!parent) continue;
        particles.emplace_back(*parent).mothers = mothers[resonance.legs.first()];
        for (const LegIndex leg : resonance.legs) mothers[leg].fill(static_cast<int>(particles.size()));
    }
    for (std::size_t leg = incoming; leg < legs.size(); ++leg) particles.emplace_back(legs[leg]).mothers = mothers[leg];
    return particles;
}

}  // namespace hemera
