ptk_add_layer(graph SOURCES arena.c graph.c parameters.c plan.c USES ptk_ops)
