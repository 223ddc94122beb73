#include "jobs/mem/mapping_input.hpp"

namespace hemera {

MappingInput MappingInput::shape_for(const Topology& topology) {
    MappingInput input{.total_pt = {}, .legs = LegMeasurements(topology.legs.size()), .source_legs = {}};
    for (const LegIndex leg : topology.with_fate(Topology::Leg::Fate::seen)) {
        LegMeasurement measurement{};
        if (!topology.legs[leg].transfer->is_exact()) {
            measurement.smearing = LegMeasurement::Smearing{};
            measurement.smearing->fields.resize(topology.legs[leg].object_kind->scope->fields.size());
        }
        if (topology.legs[leg].decay == DetectionMode::Decay::hadronic) measurement.hadronic_mass = Real(0);
        if (topology.legs[leg].has_smeared_angles())
            measurement.deflection = {.widths = {},
                                      .fields = Reals(topology.legs[leg].object_kind->scope->fields.size())};
        input.legs[leg] = measurement;
    }
    for (const LegSet legs : topology.interchangeable) input.source_legs.resize(input.source_legs.size() + legs.size());
    return input;
}

TauDecay decay_of(const Topology::Leg& tau, const LegMeasurement& measurement, const Momentum& visible) {
    HEMERA_EXPECT(tau.decays());
    return {.is_leptonic = tau.decay == DetectionMode::Decay::leptonic,
            .mass = parameter(tau.mass()),
            .visible = visible,
            .visible_mass = measurement.visible_mass()};
}

}  // namespace hemera
