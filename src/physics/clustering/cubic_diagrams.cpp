#include "physics/clustering/cubic_diagrams.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

namespace hemera {

namespace {

LineKind kind_of(const Particle& particle, FlavourLimits limits) {
    constexpr int gluon = 21;
    const int code = std::abs(particle.pdg);
    if (particle.colour == 1) return LineKind::colourless;
    if (code == gluon) return LineKind::gluon;
    if (code <= limits.jets) return LineKind::light_quark;
    if (code <= limits.partons) return LineKind::heavy_parton;
    return particle.colour == 8 ? LineKind::other_octet : LineKind::other_coloured;
}

/// The coupling of a scalar to two scalars or two vectors is a mass, which is measured in the electroweak scale.
double strength_of(const Vertex& vertex, const Model& model) {
    constexpr double electroweak_scale = 100;
    const auto count_of_spin = [&](int spin) {
        return std::ranges::count_if(vertex.particles, [&](int pdg) { return model.particle(pdg).spin == spin; });
    };
    double strength = 0;
    for (const Vertex::Term& term : vertex.terms) strength += std::norm(term.coupling);
    const bool is_mass = count_of_spin(2) == 0 && count_of_spin(3) % 2 == 0;
    return is_mass ? strength / (electroweak_scale * electroweak_scale) : strength;
}

class LineCollector {
  public:
    LineCollector(CubicDiagrams& diagrams, const Skeleton& rooted, FlavourLimits limits, bool divides_vertices)
        : diagrams_(diagrams),
          lines_(diagrams.lines),
          rooted_(rooted),
          limits_(limits),
          divides_vertices_(divides_vertices),
          line_of_(rooted.currents.size()) {}

    void collect() {
        lines_.resize(diagrams_.size());
        for (const CurrentIndex index : CurrentIndex::below(rooted_.currents.size())) {
            if (rooted_.currents[index].kind != Current::Kind::amputated) add(index);
        }
        std::map<int, std::vector<CubicDiagrams::Split>> by_power;
        for (const Closure& closure : rooted_.closures) {
            for (const CubicDiagrams::Split& split : splits_of(rooted_.currents[closure.rest]))
                by_power[rooted_.strong_power(closure)].push_back(split);
        }
        const LegSet all = LegSet::below(diagrams_.size()).without(LegIndex(0));
        for (auto& [power, splits] : by_power) {
            diagrams_.roots.push_back(lines_.size());
            lines_.push_back({all, lines_[0].kind, nullptr, power, false, std::move(splits)});
        }
    }

  private:
    void add(CurrentIndex index) {
        const Current& current = rooted_.currents[index];
        const Particle& particle = rooted_.particle(index);
        CubicDiagrams::Line line{{}, kind_of(particle, limits_), &particle, current.strong_power};
        for (std::size_t object = 0; object < diagrams_.size(); ++object) {
            if (current.legs.contains(diagrams_.objects[object])) line.objects.insert(LegIndex(object));
        }
        if (line.objects.size() > 1) line.splits = splits_of(current);
        if (line.objects.is_single()) {
            line_of_[index] = line.objects.first().value();
            lines_[line.objects.first().value()] = line;
        } else if (!line.splits.empty()) {
            line.has_radiated = std::ranges::any_of(line.splits, [&](const CubicDiagrams::Split& split) {
                return lines_[split.first].particle == &particle || lines_[split.second].particle == &particle;
            });
            line_of_[index] = lines_.size();
            lines_.push_back(std::move(line));
        }
    }

    std::vector<CubicDiagrams::Split> splits_of(const Current& current) {
        std::vector<CubicDiagrams::Split> splits;
        for (const Fusion& fusion : current.fusions) {
            std::vector<std::size_t> inputs;
            for (const CurrentIndex input : fusion.inputs) {
                if (const std::optional<std::size_t> line = line_of_[input]) inputs.push_back(*line);
            }
            if (inputs.size() < fusion.inputs.size() || (inputs.size() > 2 && !divides_vertices_)) continue;
            std::ranges::sort(inputs, {}, [&](std::size_t line) { return lines_[line].objects.first(); });
            while (inputs.size() > 2) join_last_two(inputs);
            splits.push_back({inputs[0], inputs[1], strength_of(*fusion.vertex, *rooted_.model)});
        }
        return splits;
    }

    void join_last_two(std::vector<std::size_t>& inputs) {
        const CubicDiagrams::Split split{inputs[inputs.size() - 2], inputs.back(), 1};
        inputs.pop_back();
        inputs.back() = lines_.size();
        const LegSet objects = lines_[split.first].objects | lines_[split.second].objects;
        lines_.push_back({objects, LineKind::colourless, nullptr, 0, false, {split}});
    }

    CubicDiagrams& diagrams_;
    std::vector<CubicDiagrams::Line>& lines_;
    const Skeleton& rooted_;
    FlavourLimits limits_;
    bool divides_vertices_;
    /// A current inside a written decay has no line, and neither has one that needs a larger vertex.
    std::vector<std::optional<std::size_t>> line_of_;
};

}  // namespace

std::vector<LegSet> objects_of(const FinalState& state) {
    std::vector<LegSet> objects;
    LegSet rest = LegSet::below(state.legs.size());
    for (const FinalState::Resonance& resonance : std::views::reverse(state.resonances)) {
        if (!rest.contains(resonance.legs)) continue;
        objects.push_back(resonance.legs);
        rest -= resonance.legs;
    }
    for (const LegIndex leg : rest) objects.push_back(LegSet::of(leg));
    std::ranges::sort(objects, {}, [](LegSet legs) { return legs.first(); });
    return objects;
}

CubicDiagrams::CubicDiagrams(const Skeleton& rooted, const FinalState& state, FlavourLimits limits)
    : objects(objects_of(state)) {
    HEMERA_EXPECT(state.incoming == 2);
    for (const bool divides_vertices : {false, true}) {
        if (roots.empty()) LineCollector(*this, rooted, limits, divides_vertices).collect();
    }
    HEMERA_EXPECT(!roots.empty());
}

}  // namespace hemera
