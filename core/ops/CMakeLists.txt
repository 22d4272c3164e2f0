ptk_add_layer(ops
  SOURCES
    image.c op.c
    attention/attention.c
    bins/binning.c bins/messages.c bins/weights.c
    channels/channels.c
    concat/concat.c
    convolution/convolution.c
    dropout/dropout.c
    edges/edges.c
    gate/gate.c
    halo/halo.c
    linear/linear.c
    losses/losses.c losses/regression.c
    mlpf/mlpf.c
    norm/norm.c
    optimiser/optimiser.c
    permute/permute.c
    pixels/pixels.c
    segment/flatten.c segment/pooling.c segment/sums.c
  USES ptk_hal)
