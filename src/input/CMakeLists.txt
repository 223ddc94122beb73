hemera_layer(input/card USES physics/collider physics/histograms PRIVATE ${json})
hemera_layer(input/madgraph USES input/card physics/setup)
hemera_layer(input/runs USES input/madgraph)
hemera_layer(input/tracking USES physics/tracker_design io/toml io/tables)
