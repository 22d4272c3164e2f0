ptk_add_layer(hal SOURCES hal.c USES ptk_base)
