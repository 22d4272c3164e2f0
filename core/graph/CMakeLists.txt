ptk_add_layer(graph
  SOURCES arena.c chains.c graph.c inlet.c layout.c parameters.c plan.c profile.c replay.c staging.c timetable.c
  USES ptk_ops)
