/* The small layers that MLPF is made of. Each declares its weights under upstream's names. */
#pragma once

#include "mlpf/network/network.h"
#include "ops/linear/linear.h"

/* A place in the network. It is passed by value. */
typedef struct scope {
    ptk_mlpf_network *network;
    const ptk_mlpf_config *config;
    ptk_graph *graph;
    bool traced;
    ptk_dtype type;             /* of hidden activations */
    int64_t dim;                /* the width of the rows that attention and feed-forward layers add to */
    bool by_type;               /* each element type has weights of its own, and the rows are in type order */
    bool stays_sorted;          /* layers by type leave their results in type order */
    ptk_tensor *order;          /* which row of the batch each row is; NULL if they are in their places */
    ptk_tensor *noise_keys;     /* of the batch's rows, or of its bins; NULL unless it trains with dropout */
    double dropout;             /* the rate, whether or not the network trains */
    double attention_dropout;   /* the same for attention's weights */
    char prefix[PTK_NAME_SIZE]; /* of the weights' names; a # stands for the type's number */
} scope;

/* The scope of a submodule. */
PTK_PRINTF(2) scope ptk_within(scope s, const char *format, ...);
/* Keeps the tensor if the network is traced, and returns it. */
PTK_PRINTF(3) ptk_tensor *ptk_trace(scope s, ptk_tensor *tensor, const char *name_format, ...);

ptk_shape ptk_vector_shape(int64_t count);
/* Stacked over the types, if the scope is. */
ptk_tensor *ptk_weight(scope s, const char *name, ptk_shape shape, ptk_initialiser initialiser);
ptk_tensor *ptk_frozen_weight(scope s, const char *name, ptk_shape shape);
ptk_initialiser ptk_dense_initialiser(int64_t inputs);
ptk_initialiser ptk_xavier(int64_t inputs, int64_t outputs);
ptk_activation ptk_configured_activation(scope s);

/* On x's own rows, and in int8 if the model and the layer suit that. */
ptk_tensor *ptk_linear(scope s, ptk_linear_attributes attributes, ptk_tensor *x, ptk_tensor *weight, ptk_tensor *bias,
                       ptk_tensor *residual);

typedef struct dense_options {
    ptk_activation activation;
    ptk_tensor *residual;
    bool no_bias;
    bool in_fp32; /* whatever the type of hidden activations */
} dense_options;

/* A linear layer with `weight` and `bias` in this scope. */
ptk_tensor *ptk_dense(scope s, ptk_tensor *x, int64_t outputs, dense_options options);
ptk_tensor *ptk_layer_norm(scope s, ptk_tensor *x, float epsilon);
#define PTK_LAYER_NORM_EPSILON 1e-5f
/* Of each head apart, with one gain for all. */
ptk_tensor *ptk_rms_norm(scope s, ptk_tensor *x, int64_t heads);
#define PTK_GRAPH_NORM_EPSILON 1e-6f
/* A linear layer with the given weights, in the scope's type. */
ptk_tensor *ptk_project(scope s, ptk_tensor *x, ptk_tensor *weight, ptk_tensor *bias);

/* Dropout at the scope's rate, with a mask that the scope's name sets apart. Outside training it returns x. */
ptk_tensor *ptk_dropout(scope s, ptk_tensor *x);
bool ptk_drops(scope s);
/* The residual of `options` + dropout(the linear layer `name`). */
ptk_tensor *ptk_dense_with_dropout(scope s, const char *name, ptk_tensor *x, dense_options options);

/* An MLP up to its last layer: linear, activation, norm, dropout. An fp32 input stays so up to the norm's output. */
ptk_tensor *ptk_mlp_hidden(scope s, ptk_tensor *x);
ptk_tensor *ptk_mlp(scope s, ptk_tensor *x, int64_t outputs, dense_options last);
/* x + dropout(FF(LayerNorm(x))), with the norm and FF in scopes of these names. */
ptk_tensor *ptk_feed_forward(scope s, const char *norm_name, const char *name, ptk_tensor *x);

/* Only declares those weights. */
void ptk_unused_feed_forward(scope s, const char *norm_name, const char *name);

/* The weights of PyTorch's MultiheadAttention, cut apart. */
typedef struct attention_weights {
    ptk_tensor *query, *key, *value, *key_and_value;
} attention_weights;

typedef struct attention_maps {
    attention_weights weight, bias;
} attention_maps;

attention_maps ptk_attention_maps(scope s);
/* ptk_op_attention with the scope's dropout. `pad_kv` may be NULL. */
ptk_tensor *ptk_attend_within_segments(scope s, int64_t heads, ptk_tensor *q, ptk_tensor *kv, ptk_tensor *pad_kv);

/* An MLP on rows in type order, whose last layer has `outputs` rows for each type in turn. The result is in the batch's
 * order, and zero for a type that is not listed. */
ptk_tensor *ptk_pick_by_type(scope s, ptk_tensor *sorted, int64_t outputs, ptk_dtype type);
/* The same with a whole MLP for each type, under the type's number. */
ptk_tensor *ptk_mlp_by_type(scope s, ptk_tensor *sorted, int64_t outputs, dense_options last);
ptk_tensor *ptk_concat(scope s, ptk_tensor *left, ptk_tensor *right);

/* Rows in the given order, or back from it, which are then cut by `offsets`. */
ptk_tensor *ptk_gather(scope s, ptk_tensor *x, ptk_tensor *order, ptk_tensor *offsets);
ptk_tensor *ptk_scatter(scope s, ptk_tensor *x, ptk_tensor *order, ptk_tensor *offsets);

/* The blocks and heads. */

ptk_tensor *ptk_encode(scope s);
/* What the encoder gives for a padded row, or NULL if that is zero or of no effect. */
ptk_tensor *ptk_encode_padding(scope s);

/* `queries` is what the block attends from, or NULL for its own normalised input. `padding` is the input's row at each
 * padded place, or NULL for zeros. */
ptk_tensor *ptk_attention_block(scope s, ptk_tensor *x, ptk_tensor *queries, ptk_tensor *padding);
ptk_tensor *ptk_readout(scope s, const char *task, ptk_tensor *x);
ptk_tensor *ptk_graph_block(scope s, ptk_tensor *x, const char *trace_name);
/* Both take rows in bins. The first gives each head's weights within each bin. The second adds to each row what its bin
 * learns from the others of its event. */
ptk_tensor *ptk_attend_within_bins(scope s, ptk_tensor *places);
ptk_tensor *ptk_attend_across_bins(scope s, ptk_tensor *x);

typedef struct predictions {
    ptk_tensor *binary, *pid, *momentum, *pileup; /* the last may be NULL */
} predictions;

predictions ptk_heads(scope s, ptk_tensor *classification, ptk_tensor *regression);
