ptk_add_layer(jedinet
  SOURCES
    batch.c config.c jet_file.c jet_set.c model.c network.c roc.c scores.c scores_file.c toy.c training.c verify.c
  USES ptk_train)
