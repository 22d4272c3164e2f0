add_subdirectory(data)
ptk_add_layer(mlpf SOURCES data/event.c USES ptk_base)
