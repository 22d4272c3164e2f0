ptk_add_layer(serial SOURCES numbers.c reduction.c serial.c USES ptk_support m)
