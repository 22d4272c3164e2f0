ptk_add_layer(mlperf
  SOURCES
    benchmark.c compliance.c log.c run.c score.c
    logger.c method.c referee.c rules.c training.c
    data/copier.c data/dataset.c data/files.c data/listing.c data/sample.c data/set.c data/staging.c data/toy.c
    models/batch.c models/config.c models/cosmoflow.c models/deepcam.c models/model.c models/network.c
    models/partition.c
    verify/case.c verify/compare.c verify/cosmoflow.c verify/deepcam.c verify/pieces.c
  USES ptk_train)
