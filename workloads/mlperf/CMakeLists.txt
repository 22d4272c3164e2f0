ptk_add_layer(mlperf SOURCES benchmark.c compliance.c log.c run.c score.c USES ptk_io)
