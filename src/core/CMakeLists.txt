hemera_layer(core/support PRIVATE TBB::tbb ${DEFLATE_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
hemera_layer(core/math)
hemera_layer(core/expression USES core/support)

target_compile_definitions(hemera_support PUBLIC HEMERA_VERSION="${PROJECT_VERSION}")
