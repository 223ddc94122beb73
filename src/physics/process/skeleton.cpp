#include "physics/process/skeleton.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>

namespace hemera {

namespace {

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    hash = (hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9;
    return (hash ^ (hash >> 29)) + 1;
}

}  // namespace

double Skeleton::width(const Current& current, Widths widths) const {
    const Particle& line = model->particle(current.pdg);
    // The complex-mass scheme is gauge invariant only if every line has the width that the couplings have.
    if (model->has_complex_masses()) return line.width;
    if (widths == Widths::all || current.kind == Current::Kind::resonance) return line.width;
    if (widths == Widths::none) return 0;
    const bool is_external = std::ranges::any_of(legs, [&](int pdg) { return pdg == line.pdg || pdg == line.anti; });
    return is_t_channel(current.legs) || (widths == Widths::stable && is_external) ? 0 : line.width;
}

int Skeleton::least_strong_power() const {
    int least = std::numeric_limits<int>::max();
    for (const Closure& closure : closures) least = std::min(least, strong_power(closure));
    return least;
}

std::uint64_t Skeleton::fingerprint() const {
    // The hashes of a current's fusions, and those of the closures, are added so that their order does not matter.
    std::vector<std::uint64_t> hashes;
    for (const Current& current : currents) {
        const Particle& line = model->particle(current.pdg);
        std::uint64_t hash = mix(current.legs.bits(), static_cast<std::uint64_t>(current.kind));
        for (const int property :
             {line.spin, line.colour, line.width > 0 || line.propagator != nullptr ? line.pdg : 0,
              static_cast<int>(current.polarisation.key()), static_cast<int>(current.is_forbidden_on_shell)}) {
            hash = mix(hash, static_cast<std::uint64_t>(property));
        }
        hash = mix(hash, std::bit_cast<std::uint64_t>(line.mass));
        for (const Fusion& fusion : current.fusions) {
            std::uint64_t part = mix(fusion.vertex->fingerprint, fusion.open_slot);
            for (const CurrentIndex input : fusion.inputs) part = mix(part, hashes[input]);
            hash += part;
        }
        hashes.push_back(hash);
    }
    std::uint64_t total = 0;
    std::map<std::size_t, std::uint64_t> groups;
    for (const Closure& closure : closures)
        groups[closure.group] += mix(mix(0, hashes[closure.current]), hashes[closure.rest]);
    for (const auto& [group, hash] : groups) total += hash;
    for (const auto& [left, right] : interferences) total += mix(mix(0, groups[left]), groups[right]);
    return total;
}

}  // namespace hemera
