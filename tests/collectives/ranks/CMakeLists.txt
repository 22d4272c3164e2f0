ptk_add_layer(ranks SOURCES forked.c job.c USES ptk_support)
