ptk_add_layer(ops
  SOURCES
    op.c
    attention/attention.c
    bins/binning.c bins/messages.c bins/weights.c
    concat/concat.c
    dropout/dropout.c
    edges/edges.c
    gate/gate.c
    linear/linear.c
    losses/losses.c
    mlpf/mlpf.c
    norm/norm.c
    optimiser/optimiser.c
    permute/permute.c
    segment/flatten.c segment/pooling.c segment/sums.c
  USES ptk_hal)
