#include "physics/phasespace/resonance_history.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace hemera {

/// Turns a skeleton's currents into sums. Two currents may share subdiagrams that look alike, as a gluon's and a
/// photon's do. So subdiagrams are sorted by the set of all currents that hold them, and each such set gives one sum.
/// This is the subset construction that makes a tree automaton deterministic.
class ResonanceHistory::Builder {
  public:
    Builder(const Skeleton& rooted, const Rules& rules) : rooted_(rooted), rules_(rules) {
        for (const LegIndex leg : rooted.all_legs()) sums_.push_back({{LegSet::of(leg)}});
        for (const Current& current : rooted.currents) {
            Part& part = parts_.emplace_back(Part{line_of(current)});
            if (current.kind == Current::Kind::external) part.sums.push_back(current.legs.first().value());
        }
        for (std::size_t current = 0; current < rooted.currents.size(); ++current) divide_vertices(current);
    }

    std::vector<Sum> run() && {
        for (const auto& [look, vertices] : vertices_) add_sums(vertices);
        return std::move(sums_);
    }

  private:
    /// A current, or a line inside a larger vertex, with the sums that together hold its subdiagrams.
    struct Part {
        Line line;
        std::vector<std::uint32_t> sums{};
    };
    /// These are places in `parts_`.
    struct ThreePointVertex {
        std::size_t result;
        std::size_t first;
        std::size_t second;
    };

    Line line_of(const Current& current) const {
        if (current.kind != Current::Kind::propagator) return {current.legs};
        const Particle& particle = rooted_.model->particle(current.pdg);
        const double width = rooted_.is_t_channel(current.legs) ? 0 : rooted_.width(current, rules_.widths);
        return {.legs = current.legs,
                .has_propagator = true,
                .mass = std::abs(particle.mass),
                .width = width,
                .resonance = width > 0 ? &particle : nullptr,
                .is_forbidden_on_shell = std::ranges::binary_search(rules_.forbidden_on_shell, particle.pdg)};
    }

    /// A larger vertex has no pole that the three-point ones lack, so it only counts if there are none of those.
    void divide_vertices(std::size_t current) {
        const std::vector<Fusion>& fusions = rooted_.currents[current].fusions;
        const auto is_three_point = [](const Fusion& fusion) { return fusion.inputs.size() == 2; };
        const bool has_three_point = std::ranges::any_of(fusions, is_three_point);
        for (const Fusion& fusion : fusions) {
            if (has_three_point && !is_three_point(fusion)) continue;
            std::size_t joined = fusion.inputs[0].value();
            for (std::size_t i = 1; i < fusion.inputs.size(); ++i) {
                const std::size_t added = fusion.inputs[i].value();
                const std::size_t result = i + 1 == fusion.inputs.size() ? current : add_contact_line(joined, added);
                const Line& line = parts_[result].line;
                vertices_[{line.legs, line.has_propagator, line.mass, line.width}].push_back({result, joined, added});
                joined = result;
            }
        }
    }

    std::size_t add_contact_line(std::size_t first, std::size_t second) {
        const LegSet legs = parts_[first].line.legs | parts_[second].line.legs;
        parts_.push_back({{.legs = legs, .has_propagator = rooted_.is_t_channel(legs), .mass = rules_.contact_mass}});
        return parts_.size() - 1;
    }

    /// Adds the sums of vertices whose results look alike. Whole diagrams need not be sorted, and give a single sum.
    void add_sums(const std::vector<ThreePointVertex>& vertices) {
        const Line& line = parts_[vertices[0].result].line;
        const bool is_whole = line.legs.size() + 1 == rooted_.legs.size();
        std::map<Joint, std::set<std::size_t>> holders;
        for (const ThreePointVertex& vertex : vertices) {
            for (const std::uint32_t a : parts_[vertex.first].sums) {
                for (const std::uint32_t b : parts_[vertex.second].sums)
                    holders[{std::min(a, b), std::max(a, b)}].insert(is_whole ? vertices[0].result : vertex.result);
            }
        }
        std::map<std::set<std::size_t>, std::vector<Joint>> by_holders;
        for (const auto& [joint, parts] : holders) by_holders[parts].push_back(joint);
        for (auto& [parts, joints] : by_holders) {
            for (const std::size_t part : parts) parts_[part].sums.push_back(static_cast<std::uint32_t>(sums_.size()));
            add_sum(parts_[*parts.begin()].line, std::move(joints));
        }
    }

    void add_sum(const Line& line, std::vector<Joint> joints) {
        const bool holds_resonance =
            line.resonance != nullptr || std::ranges::any_of(joints, [&](const Joint& joint) {
                return sums_[joint.first].holds_resonance || sums_[joint.second].holds_resonance;
            });
        sums_.push_back({line, std::move(joints), holds_resonance});
    }

    const Skeleton& rooted_;
    const Rules& rules_;
    /// The skeleton's currents come first, in its order.
    std::vector<Part> parts_;
    /// The vertices by the look of their result: its legs, whether it has a propagator, its mass and its width.
    std::map<std::tuple<LegSet, bool, double, double>, std::vector<ThreePointVertex>> vertices_;
    std::vector<Sum> sums_;
};

/// The values of all sums in one event.
class ResonanceHistory::Draw {
  public:
    /// Computes the lines' momenta and squared propagators. Returns whether any resonance is on shell.
    bool set_momenta(const ResonanceHistory& history, std::span<const FourVector<double>> momenta) {
        sums_ = history.sums_;
        values_.resize(sums_.size());
        for (std::size_t leg = 0; leg < momenta.size(); ++leg)
            values_[leg] = {leg < history.incoming_ ? -momenta[leg] : momenta[leg]};
        bool has_resonance = false;
        for (std::size_t i = momenta.size(); i < sums_.size(); ++i) {
            const auto [first, second] = sums_[i].joints[0];
            values_[i] = value_of(sums_[i].line, values_[first].momentum + values_[second].momentum, history.bwcutoff_);
            has_resonance = has_resonance || values_[i].is_listed;
        }
        return has_resonance;
    }

    void add_up() {
        for (std::size_t i = 0; i < sums_.size(); ++i) {
            if (sums_[i].joints.empty()) continue;
            Value& value = values_[i];
            value.amputated = 0;
            for (const Joint& joint : sums_[i].joints) value.amputated += weight_of(joint);
            value.weight *= value.amputated;
        }
    }

    /// Draws a subdiagram of a sum, and adds its resonances. `random` is uniform in (0, 1) again afterwards.
    void descend(std::size_t place, double& random, std::vector<FinalState::Resonance>& resonances) const {
        const Sum& sum = sums_[place];
        if (!sum.holds_resonance) return;
        if (values_[place].is_listed) resonances.push_back({sum.line.legs, sum.line.resonance});
        Joint drawn = sum.joints[0];
        double left = random * values_[place].amputated;
        for (const Joint& joint : sum.joints) {
            const double weight = weight_of(joint);
            if (weight == 0) continue;
            drawn = joint;
            random = std::min(left / weight, 1.0);
            if (left < weight) break;
            left -= weight;
        }
        descend(drawn.first, random, resonances);
        descend(drawn.second, random, resonances);
    }

  private:
    struct Value {
        FourVector<double> momentum;
        /// The sum over the subdiagrams of the product of their squared propagators, with and without the last one.
        double weight = 1;
        double amputated = 1;
        bool is_listed = false;
    };

    static Value value_of(const Line& line, const FourVector<double>& momentum, double bwcutoff) {
        if (!line.has_propagator) return {momentum};
        const double virtuality = momentum.mass_squared();
        const bool is_on_shell =
            line.resonance != nullptr && std::abs(std::sqrt(virtuality) - line.mass) < bwcutoff * line.width;
        if (is_on_shell && line.is_forbidden_on_shell) return {.momentum = momentum, .weight = 0};
        const double offset = virtuality - line.mass * line.mass;
        const double mass_width = line.mass * line.width;
        const double weight = 1 / std::max(offset * offset + mass_width * mass_width, 1e-20);
        return {.momentum = momentum, .weight = weight, .is_listed = is_on_shell};
    }

    double weight_of(const Joint& joint) const { return values_[joint.first].weight * values_[joint.second].weight; }

    std::span<const Sum> sums_;
    std::vector<Value> values_;
};

ResonanceHistory::ResonanceHistory(const Skeleton& rooted, const FinalState& state, const Rules& rules)
    : incoming_(rooted.incoming), bwcutoff_(rules.bwcutoff), written_(state.resonances) {
    const auto is_resonant = [&](const Current& current) {
        return current.kind == Current::Kind::propagator && !rooted.is_t_channel(current.legs) &&
               rooted.width(current, rules.widths) > 0;
    };
    if (std::ranges::any_of(rooted.currents, is_resonant)) sums_ = Builder(rooted, rules).run();
}

void ResonanceHistory::draw(std::span<const FourVector<double>> momenta, double random,
                            std::vector<FinalState::Resonance>& resonances) const {
    resonances = written_;
    if (sums_.empty()) return;
    HEMERA_EXPECT(momenta.size() == sums_.back().line.legs.size() + 1);
    thread_local Draw draw;
    if (!draw.set_momenta(*this, momenta)) return;
    draw.add_up();
    draw.descend(sums_.size() - 1, random, resonances);
}

}  // namespace hemera
