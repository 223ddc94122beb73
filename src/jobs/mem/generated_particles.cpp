#include "jobs/mem/generated_particles.hpp"

#include <cmath>
#include <utility>

#include "core/support/error.hpp"

namespace hemera {

bool GeneratedParticles::are_in(const TableReader& table) {
    return table.format() == TableFormat::lhe || table.format() == TableFormat::hepmc3;
}

GeneratedParticles::GeneratedParticles(FieldChoice& fields, const Model& model, const Detector& detector,
                                       Reporter& reporter)
    : model_(model), reporter_(reporter) {
    for (const ObjectKind& kind : detector.kinds()) {
        if (!kind.particles.empty() || kind.may_be_positive || !kind.fakes.empty()) continue;
        throw InputError("{}: to make a {} from generated events, list its `particles`, as in particles = \"e+ e-\".",
                         kind.place, kind.name);
    }
    const auto add = [&](const char* name) { return fields.add(std::string("Particle_") + name); };
    slots_ = {add("pdg"), add("status"), add("energy"), add("px"), add("py"), add("pz"), add("mass"), add("helicity")};
}

std::optional<std::vector<TrueParticle>> GeneratedParticles::of(const TableEntry& entry) const {
    std::vector<TrueParticle> particles;
    for (std::size_t i = 0; i < entry.values[slots_.pdg].size(); ++i) {
        const auto at = [&](std::size_t slot) { return entry.values[slot][i]; };
        const auto species = model_.particles().find(static_cast<int>(at(slots_.pdg)));
        if (at(slots_.status) != 1) continue;
        if (species == model_.particles().end()) {
            if (!std::exchange(has_warned_, true)) {
                reporter_.note(
                    fmt::format("Warning: particles that the model lacks, such as {}, are left out. Hemera makes no "
                                "jets of hadrons.",
                                at(slots_.pdg)));
            }
            continue;
        }
        const FourVector<double> p{at(slots_.energy), at(slots_.px), at(slots_.py), at(slots_.pz)};
        if (!std::isfinite(p.e + p.x + p.y + p.z + at(slots_.mass)) || p.e <= 0) return std::nullopt;
        const int helicity = std::abs(at(slots_.helicity)) == 1 ? static_cast<int>(at(slots_.helicity)) : 0;
        particles.push_back({&species->second, {p.e, p.x, p.y, p.z}, std::max(at(slots_.mass), 0.0), helicity});
    }
    return particles;
}

}  // namespace hemera
