hemera_layer(jit/ir USES core/support core/expression PRIVATE ${SLEEF_LIBRARY})
hemera_layer(jit/lists USES jit/ir)
hemera_layer(jit/printers USES jit/lists)
hemera_layer(jit/x86 USES jit/lists PRIVATE ${CMAKE_DL_LIBS})
