hemera_layer(jobs/evaluate USES physics/amplitude physics/phasespace runtime/dispatch jit/printers io/events)
hemera_layer(jobs/generate USES physics/cross_section physics/decays input/card runtime/machine io/events PRIVATE ${json})
hemera_layer(jobs/mem USES physics/cross_section physics/detector input/card runtime/machine io/plots)
hemera_layer(jobs/fit USES numerics/density runtime/machine io/plots)
