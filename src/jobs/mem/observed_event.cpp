#include "jobs/mem/observed_event.hpp"

#include <algorithm>

namespace hemera {

std::string_view name_of(WeightStatus status) {
    constexpr std::array names{"ok",
                               "not_selected",
                               "bad_value",
                               "energy_below_mass",
                               "too_few_objects",
                               "no_assignment",
                               "too_many_assignments",
                               "no_solution",
                               "not_converged",
                               "not_finite",
                               "outside_bounds"};
    return names.at(static_cast<std::size_t>(status));
}

RecoObject ObservedEvent::Measured::reco() const {
    const auto [e, x, y, z] = components;
    return {.momentum = {e, x, y, z},
            .charge = charge,
            .tag = has_tag ? 1 : 0,
            .flavour = flavour,
            .score = score,
            .fields = {own_fields.begin(), own_fields.end()}};
}

ObservedEvent ObservedEvent::of(const RecoEvent& reco, const Detector& detector, std::uint64_t entry) {
    ObservedEvent event{entry, {}, {reco.met.x.constant(), reco.met.y.constant()}};
    if (detector.met().has_covariance) {
        const CholeskyFactor factor = hemera::cholesky(reco.covariance);
        event.cholesky = {factor.xx.constant(), factor.yx.constant(), factor.yy.constant()};
    }
    event.objects.reserve(reco.objects.size());
    for (const ObjectKind& kind : detector.kinds()) {
        const std::vector<RecoObject>& objects = reco.objects[event.objects.size()];
        std::vector<Measured>& measured = event.objects.emplace_back();
        measured.reserve(objects.size());
        for (const RecoObject& object : objects) {
            Measured& added =
                measured.emplace_back(Measured{.components = constant_momentum(object.momentum).components(),
                                               .charge = object.charge.constant(),
                                               .has_tag = object.tag.is(1),
                                               .extra_factor = kind.extra_factor(object),
                                               .flavour = static_cast<int>(object.flavour.constant()),
                                               .score = object.score.constant()});
            std::ranges::transform(object.fields, std::back_inserter(added.own_fields), &Real::constant);
        }
    }
    return event;
}

}  // namespace hemera
