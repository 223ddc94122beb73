#include "physics/derivation/resonance_groups.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace hemera::derivation {

namespace {

constexpr std::size_t most_grouped_partons = 12;

/// The distance of a set's mass from that of the nearest resonance of its charge, in units of a window that also allows
/// for a sample at another mass than the model's.
double distance_from_resonance(const std::vector<Parton>& partons, unsigned members, const Model& model) {
    Vector total;
    double charge = 0;
    for (std::size_t i = 0; i < partons.size(); ++i) {
        if ((members >> i & 1U) == 0) continue;
        total += partons[i].momentum;
        charge += partons[i].species->electric_charge();
    }
    const double mass = std::sqrt(std::max(total.mass_squared(), 0.0));
    double least = HUGE_VAL;
    for (const Particle& particle : std::views::values(model.particles())) {
        if (particle.width > 0 && std::abs(particle.electric_charge() - charge) < 0.1)
            least = std::min(least, std::abs(mass - particle.mass) / (5 * particle.width + 0.04 * particle.mass));
    }
    return least;
}

}  // namespace

/// Dynamic programming finds the best choice of groups within each set of partons from that within smaller sets.
std::vector<std::vector<std::size_t>> resonance_groups(const std::vector<Parton>& partons, const Model& model) {
    if (partons.size() > most_grouped_partons) return {};
    const unsigned sets = 1U << partons.size();
    std::vector<std::pair<unsigned, double>> candidates;
    for (unsigned members = 0; members < sets; ++members) {
        const int size = std::popcount(members);
        if (size != 2 && size != 3) continue;
        if (const double distance = distance_from_resonance(partons, members, model); distance < 1)
            candidates.emplace_back(members, size * size - distance);
    }
    std::vector<double> merit(sets);
    std::vector<unsigned> first_group(sets);
    for (unsigned set = 0; set < sets; ++set) {
        for (const auto& [members, gain] : candidates) {
            if ((members & ~set) != 0 || merit[set & ~members] + gain <= merit[set]) continue;
            merit[set] = merit[set & ~members] + gain;
            first_group[set] = members;
        }
    }
    std::vector<std::vector<std::size_t>> groups;
    for (unsigned set = sets - 1; first_group[set] != 0; set &= ~first_group[set]) {
        std::vector<std::size_t>& group = groups.emplace_back();
        for (std::size_t i = 0; i < partons.size(); ++i) {
            if ((first_group[set] >> i & 1U) != 0) group.push_back(i);
        }
    }
    return groups;
}

}  // namespace hemera::derivation
