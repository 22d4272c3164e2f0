add_subdirectory(data)
ptk_add_layer(mlpf
  SOURCES
    network/attention_block.c network/bin_attention.c network/encoder.c network/graph_block.c network/heads.c
    network/layers.c network/network.c
    cost.c dialect.c element_order.c loss.c model_file.c reading.c start.c validation_jets.c
    batch.c capacity.c config.c feed.c inference.c model.c particles_file.c presets.c runs.c synthetic.c
    quantise.c training.c verify/compare.c verify/compute.c
  USES ptk_train ptk_mlpf_data)
add_subdirectory(predictions)
add_subdirectory(evaluation)
add_subdirectory(export)
add_subdirectory(recipes)
add_subdirectory(upstream)
