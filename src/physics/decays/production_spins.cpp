#include "physics/decays/production_spins.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "physics/amplitude/event_labels.hpp"
#include "physics/decays/spin_kernel.hpp"

namespace hemera {

namespace {

LegSet decaying_legs(const Subprocess& subprocess, const DecayCatalogue& catalogue) {
    LegSet parents;
    for (LegIndex leg; const int pdg : subprocess.legs()) {
        if (leg.value() >= subprocess.incoming.size() && catalogue.decays(pdg)) parents.insert(leg);
        ++leg;
    }
    return parents;
}

/// The prototype's legs that stand for these legs of a class. There are none if any of them is crossed.
std::optional<LegSet> legs_in_prototype(LegSet own_legs, const Crossing& crossing) {
    LegSet legs;
    for (const LegIndex leg : LegIndex::below(crossing.legs.size())) {
        if (!own_legs.contains(crossing.legs[leg].own)) continue;
        if (crossing.legs[leg].is_crossed) return std::nullopt;
        legs.insert(leg);
    }
    return legs;
}

Crossing no_crossing(std::size_t place, std::size_t legs) {
    Crossing crossing{place, {}};
    for (const LegIndex leg : LegIndex::below(legs)) crossing.legs.push_back({leg, false});
    return crossing;
}

}  // namespace

struct ProductionSpins::Kernels {
    const Subprocess* prototype;
    LegSet parents;
    std::optional<SpinKernel> spins{};
    /// It is absent if the helicities are given.
    std::optional<EventLabels> labels{};
    std::shared_ptr<const Program> spin_program{};
    std::shared_ptr<const Program> label_program{};
};

ProductionSpins::ProductionSpins(const Model& model, const std::vector<const AmplitudeClass*>& classes,
                                 const WidthRules& widths, Helicities helicities, const DecayCatalogue& catalogue,
                                 Device& host)
    : routes_(classes.size()) {
    std::vector<const AmplitudeClass*> given = classes;
    std::erase(given, nullptr);
    std::vector<Crossing> crossings = find_crossings(given, model, widths);
    std::map<std::pair<std::size_t, LegSet>, std::size_t> numbers;
    for (std::size_t place = 0, i = 0; place < classes.size(); ++place) {
        if (classes[place] == nullptr) continue;
        const LegSet own_parents = decaying_legs(given[i]->front(), catalogue);
        if (!legs_in_prototype(own_parents, crossings[i])) crossings[i] = no_crossing(i, crossings[i].legs.size());
        const LegSet parents = legs_in_prototype(own_parents, crossings[i]).value();
        const auto [number, is_new] = numbers.try_emplace({crossings[i].prototype, parents}, kernels_.size());
        if (is_new) kernels_.push_back({&given[crossings[i].prototype]->front(), parents});
        Route& route = routes_[place].emplace(Route{number->second, crossings[i++]});
        for (const LegIndex leg : parents) route.parents.push_back(route.crossing.legs[leg].own);
    }
    host.team.for_each(kernels_.size(), [&](std::size_t i) {
        Kernels& own = kernels_[i];
        own.spins.emplace(model, *own.prototype, own.parents, widths);
        if (helicities == Helicities::drawn)
            own.labels.emplace(model, *own.prototype, AmplitudeOptions{.widths = widths, .has_crossed_legs = true});
    });
    std::vector<jit::Kernel> traced;
    for (Kernels& own : kernels_) {
        traced.push_back(own.spins.value().take_kernel());
        if (own.labels) traced.push_back(own.labels->take_kernel());
    }
    const Programs programs = host.load(std::move(traced));
    for (auto next = programs.begin(); Kernels& own : kernels_) {
        own.spin_program = *next++;
        if (own.labels) own.label_program = *next++;
    }
}

ProductionSpins::~ProductionSpins() = default;

void ProductionSpins::complete(std::span<Point> points, ItemRandom& random) const {
    std::vector<std::vector<Point*>> by_kernels(kernels_.size());
    for (Point& point : points) by_kernels[routes_[point.amplitude].value().kernels].push_back(&point);
    Batch batch;
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
        if (by_kernels[i].empty()) continue;
        if (kernels_[i].labels) draw_helicities(kernels_[i], batch, by_kernels[i], random);
        draw_joint_states(kernels_[i], batch, by_kernels[i], random);
    }
}

void ProductionSpins::set_momenta(Batch& batch, ColumnRange momenta, Column alpha_s,
                                  std::span<Point* const> points) const {
    for (std::size_t row = 0; row < points.size(); ++row) {
        const Point& point = *points[row];
        batch[alpha_s][row] = point.alpha_s;
        for (std::size_t leg = 0; const auto [own, is_crossed] : crossing_of(point).legs)
            set_momentum_in(batch, momenta, leg++, row, is_crossed ? -point.momenta[own] : point.momenta[own]);
    }
}

void ProductionSpins::draw_helicities(const Kernels& kernels, Batch& batch, std::span<Point* const> points,
                                      ItemRandom& random) const {
    const EventLabels::Columns& columns = kernels.labels.value().layout();
    batch.reshape(columns.size(), points.size());
    set_momenta(batch, columns.momenta, columns.alpha_s, points);
    for (std::size_t i = 0; i < columns.random.size(); ++i)
        std::generate_n(batch[columns.random[i]], points.size(), std::ref(random));
    kernels.label_program->run(batch, {});
    std::vector<LegLabel> labels(columns.momenta.size() / 4);
    for (std::size_t row = 0; row < points.size(); ++row) {
        kernels.labels.value().decode(std::array{batch[columns.helicities][row], batch[columns.flow][row]}, labels);
        for (auto label = labels.begin(); const auto [own, is_crossed] : crossing_of(*points[row]).legs)
            points[row]->helicities.at(own) = (is_crossed ? -1 : 1) * label++->helicity;
    }
}

void ProductionSpins::draw_joint_states(const Kernels& kernels, Batch& batch, std::span<Point* const> points,
                                        ItemRandom& random) const {
    const SpinKernel::Columns& columns = kernels.spins.value().columns();
    batch.reshape(columns.size(), points.size());
    set_momenta(batch, columns.momenta, columns.alpha_s, points);
    for (std::size_t row = 0; row < points.size(); ++row) {
        batch[columns.random][row] = random();
        for (std::size_t leg = 0; const auto [own, is_crossed] : crossing_of(*points[row]).legs)
            batch[columns.helicities[leg++]][row] = (is_crossed ? -1 : 1) * points[row]->helicities.at(own);
    }
    kernels.spin_program->run(batch, {});
    for (std::size_t row = 0; row < points.size(); ++row)
        points[row]->joint = kernels.spins.value().joint_state(batch, row);
}

}  // namespace hemera
