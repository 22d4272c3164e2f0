/* A static graph of operators, at one capacity.
 *
 * Building does not return errors. The graph keeps the first, and later calls give a stand-in tensor, so a model reads
 * like its equations and checks ptk_graph_status once. */
#pragma once

#include "graph/parameters.h"

typedef struct ptk_tensor ptk_tensor;
struct ptk_tensor {
    ptk_shape shape;
    ptk_tensor *offsets; /* of its rows, or NULL */
    enum { PTK_TENSOR_ACTIVATION, PTK_TENSOR_INPUT, PTK_TENSOR_PARAMETER } role;
    int id; /* counts from 0 within the graph */
    bool needs_gradient;
    int parameter;            /* for that role: its place in the list, */
    int64_t skip;             /* and how many of its values come before this view */
    char name[PTK_NAME_SIZE]; /* set if it is kept */
};

typedef struct ptk_node {
    const ptk_op *op;
    _Alignas(int64_t) char attributes[PTK_MAX_ATTRIBUTE_BYTES];
    ptk_tensor *in[PTK_MAX_INPUTS], *out[PTK_MAX_OUTPUTS];
    ptk_call call; /* as the operator inferred it; a plan adds the attributes and views */
} ptk_node;

typedef struct ptk_graph {
    ptk_parameters *parameters;
    bool training;
    bool may_chain; /* its plans may fuse nodes, and then cannot be profiled. See chains.h. */
    bool has_peers; /* some node talks to other ranks, which a recording could not hold */
    ptk_tensor **tensors;
    ptk_node *nodes;
    int tensor_count, node_count;
    size_t tensor_capacity, node_capacity;
    ptk_status status;
    ptk_tensor stand_in;
} ptk_graph;

/* `parameters` must outlive the graph. Only a graph for `training` has a backward pass. */
void ptk_graph_start(ptk_graph *graph, ptk_parameters *parameters, bool training);
void ptk_graph_release(ptk_graph *graph);
/* The first failure. Its message stands if nothing else has failed on this thread since. */
ptk_status ptk_graph_status(const ptk_graph *graph);

/* The host fills it before each run. `offsets` may be NULL. */
ptk_tensor *ptk_graph_input(ptk_graph *graph, ptk_shape shape, ptk_tensor *offsets);

/* Declares the parameter, unless an earlier graph has. */
ptk_tensor *ptk_graph_parameter(ptk_graph *graph, const ptk_parameter *parameter);
/* `copies` parameters like this one, with 0, 1, ... in the place of the # in its name, as one tensor [copies, size]. */
ptk_tensor *ptk_graph_stack(ptk_graph *graph, const ptk_parameter *parameter, int copies);
/* Several parameters end to end, as one column. */
ptk_tensor *ptk_graph_join(ptk_graph *graph, const ptk_parameter *parameters, int count);
/* Part of a parameter as a matrix: rows x cols values, after the first `skip`. */
ptk_tensor *ptk_graph_view(ptk_graph *graph, const ptk_tensor *parameter, int64_t skip, int64_t rows, int64_t cols);

/* Adds a node and gives its first output, whose rows have the same offsets. NULL leaves an input out. */
ptk_tensor *ptk_graph_apply(ptk_graph *graph, const ptk_op *op, const void *attributes,
                            ptk_tensor *const inputs[PTK_MAX_INPUTS]);
#define PTK_APPLY(graph, op, attributes, ...) \
    ptk_graph_apply(graph, &(op), attributes, (ptk_tensor *[PTK_MAX_INPUTS]){__VA_ARGS__})
/* Adds a node whose operator updates `state`, a parameter, from one input. */
void ptk_graph_update(ptk_graph *graph, const ptk_op *op, const void *attributes, ptk_tensor *state, ptk_tensor *input);
/* Another output of the node that was added last. */
ptk_tensor *ptk_graph_output(ptk_graph *graph, int output);

/* Lets the tensor be read after a run. Returns it. */
PTK_PRINTF(2) ptk_tensor *ptk_tensor_keep(ptk_tensor *tensor, const char *name_format, ...);
