hemera_layer(numerics/flow USES jit/ir)
hemera_layer(numerics/integrate USES runtime/dispatch numerics/flow)
hemera_layer(numerics/density USES io/toml io/tables)
