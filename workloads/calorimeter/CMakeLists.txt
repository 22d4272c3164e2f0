ptk_add_layer(calorimeter
  SOURCES
    calorimeter.c conditions.c digis.c ecal.c hcal.c hits.c judge.c streams.c toy.c toy_ecal.c toy_hcal.c verify.c
    workspace.c
  USES ptk_backends ptk_graph ptk_io)
