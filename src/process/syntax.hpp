#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/model.hpp"

namespace hemera {

/// The PDG codes that a name stands for, sorted.
using ParticleSet = std::vector<int>;

constexpr std::size_t max_particles_per_step = 10;
constexpr std::size_t max_legs = 16;

/// The model's particles, MadGraph's multiparticles and the user's own.
class ParticleNames {
  public:
    /// `definitions` gives each new name its members, as in "e+ mu+". They may use each other.
    ParticleNames(const Model& model, const std::map<std::string, std::string>& definitions);

    /// By name in any letter case, or by PDG code.
    ParticleSet operator[](std::string_view name) const;
    /// Of names that are separated by spaces. An error starts with `place`.
    ParticleSet all_of(const std::vector<std::string>& lists, std::string_view place) const;
    bool contains(std::string_view name) const;

  private:
    std::map<std::string, ParticleSet> sets_;
};

/// Which diagrams of one production or decay are kept.
struct DiagramRules {
    /// Upper limits, by index into Model::orders().
    std::map<std::size_t, int> orders;
    std::optional<int> weighted_order;
    /// One of each set must appear in the s-channel.
    std::vector<ParticleSet> required;
    ParticleSet forbidden;
    ParticleSet forbidden_in_s_channel;
};

struct ProcessSyntax {
    /// This step alone, without its decays.
    std::string text;
    std::vector<ParticleSet> incoming;
    std::vector<ParticleSet> outgoing;
    DiagramRules rules;
    std::vector<ProcessSyntax> decays;
};

ProcessSyntax parse_process(std::string_view text, const Model& model, const ParticleNames& names);

}  // namespace hemera
