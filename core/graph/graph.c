#include "graph/graph.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ptk_graph_start(ptk_graph *graph, ptk_parameters *parameters, bool training)
{
    *graph = (ptk_graph){.parameters = parameters, .training = training, .stand_in.shape = ptk_matrix(PTK_F32, 1, 1)};
}

void ptk_graph_release(ptk_graph *graph)
{
    for (int t = 0; t < graph->tensor_count; t++)
        free(graph->tensors[t]);
    free(graph->tensors);
    free(graph->nodes);
    *graph = (ptk_graph){0};
}

ptk_status ptk_graph_status(const ptk_graph *graph)
{
    return graph->status;
}

static ptk_status store_tensor(ptk_graph *graph, ptk_tensor tensor)
{
    PTK_TRY(ptk_reserve(&graph->tensors, &graph->tensor_capacity, (size_t)graph->tensor_count + 1, sizeof(void *)));
    PTK_TRY(PTK_ALLOCATE(graph->tensors[graph->tensor_count], 1));
    tensor.id = graph->tensor_count++;
    *graph->tensors[tensor.id] = tensor;
    return PTK_OK;
}

static ptk_tensor *add_tensor(ptk_graph *graph, ptk_tensor tensor)
{
    if (graph->status == PTK_OK)
        graph->status = store_tensor(graph, tensor);
    return graph->status == PTK_OK ? graph->tensors[graph->tensor_count - 1] : &graph->stand_in;
}

ptk_tensor *ptk_graph_input(ptk_graph *graph, ptk_shape shape, ptk_tensor *offsets)
{
    return add_tensor(graph, (ptk_tensor){.shape = shape, .offsets = offsets, .role = PTK_TENSOR_INPUT});
}

static int find_or_declare(ptk_graph *graph, const ptk_parameter *parameter)
{
    const int found = ptk_parameters_find(graph->parameters, parameter->name);
    if (graph->status != PTK_OK)
        return found;
    if (found < 0)
        graph->status = ptk_parameters_declare(graph->parameters, parameter);
    else if (ptk_shape_count(&graph->parameters->list[found].shape) != ptk_shape_count(&parameter->shape))
        graph->status = ptk_fail(PTK_ERR_ARGUMENT, "parameter %s was declared with another size", parameter->name);
    return found < 0 ? graph->parameters->count - 1 : found;
}

static ptk_tensor *add_parameter(ptk_graph *graph, int index, ptk_shape shape, bool frozen)
{
    const ptk_parameters *all = graph->parameters;
    frozen |=
        graph->status == PTK_OK && all->halted_floats > 0 && all->list[index].offset >= ptk_count_live_floats(all);
    return add_tensor(graph, (ptk_tensor){.shape = shape,
                                          .role = PTK_TENSOR_PARAMETER,
                                          .parameter = index,
                                          .needs_gradient = graph->training && !frozen});
}

ptk_tensor *ptk_graph_parameter(ptk_graph *graph, const ptk_parameter *parameter)
{
    return add_parameter(graph, find_or_declare(graph, parameter), parameter->shape, parameter->frozen);
}

ptk_tensor *ptk_graph_stack(ptk_graph *graph, const ptk_parameter *parameter, int copies)
{
    const int before = (int)strcspn(parameter->name, "#");
    const char *after = parameter->name + before + (parameter->name[before] != 0);
    int first = 0;
    for (int copy = 0; copy < copies; copy++) {
        ptk_parameter member = *parameter;
        member.stacked = copy > 0;
        const int length = snprintf(member.name, sizeof member.name, "%.*s%d%s", before, parameter->name, copy, after);
        if (length >= PTK_NAME_SIZE && graph->status == PTK_OK)
            graph->status = ptk_fail(PTK_ERR_ARGUMENT, "the name %s is too long", parameter->name);
        first = find_or_declare(graph, &member) - copy;
    }
    return add_parameter(graph, first, ptk_matrix(PTK_F32, copies, ptk_shape_count(&parameter->shape)),
                         parameter->frozen);
}

ptk_tensor *ptk_graph_join(ptk_graph *graph, const ptk_parameter *parameters, int count)
{
    int first = 0;
    int64_t values = 0;
    for (int p = 0; p < count; p++) {
        ptk_parameter member = parameters[p];
        member.stacked = p > 0;
        first = find_or_declare(graph, &member) - p;
        values += ptk_shape_count(&member.shape);
    }
    return add_parameter(graph, first, ptk_matrix(PTK_F32, values, 1), parameters->frozen);
}

ptk_tensor *ptk_graph_view(ptk_graph *graph, const ptk_tensor *parameter, int64_t skip, int64_t rows, int64_t cols)
{
    if (graph->status == PTK_OK &&
        (parameter->role != PTK_TENSOR_PARAMETER || skip + rows * cols > ptk_shape_count(&parameter->shape)))
        graph->status = ptk_fail(PTK_ERR_ARGUMENT, "a view must lie within a parameter");
    ptk_tensor view = *parameter;
    view.shape = ptk_matrix(PTK_F32, rows, cols);
    view.skip += skip;
    return add_tensor(graph, view);
}

static ptk_status connect_inputs(ptk_node *node, ptk_tensor *const inputs[PTK_MAX_INPUTS])
{
    const unsigned differentiable = node->op->differentiable | (node->op->addend ? PTK_BIT(node->op->addend) : 0);
    for (int i = 0; i < PTK_MAX_INPUTS; i++) {
        if (!inputs[i])
            continue;
        /* A backward kernel would have two writers for one gradient. */
        for (int earlier = 0; earlier < i; earlier++)
            if (inputs[earlier] == inputs[i] && inputs[i]->needs_gradient)
                return ptk_fail(PTK_ERR_ARGUMENT, "inputs %d and %d are the same tensor", earlier, i);
        node->in[i] = inputs[i];
        node->call.in[i].shape = inputs[i]->shape;
        node->call.training |= inputs[i]->needs_gradient && (differentiable & PTK_BIT(i));
    }
    return PTK_OK;
}

static ptk_status add_node(ptk_graph *graph, const ptk_op *op, const void *attributes,
                           ptk_tensor *const inputs[PTK_MAX_INPUTS])
{
    if (op->attribute_size > PTK_MAX_ATTRIBUTE_BYTES || (op->attribute_size && !attributes))
        return ptk_fail(PTK_ERR_ARGUMENT, "its attributes are missing or too large");
    if (inputs[0] && (inputs[0]->shape.type != PTK_I32 || ptk_shape_count(&inputs[0]->shape) < 2))
        return ptk_fail(PTK_ERR_ARGUMENT, "input 0 must be int32 offsets, for at least one segment");
    PTK_TRY(PTK_RESERVE(graph->nodes, graph->node_capacity, graph->node_count + 1));
    ptk_node *node = &graph->nodes[graph->node_count];
    *node = (ptk_node){.op = op, .call.attributes = node->attributes};
    if (attributes)
        memcpy(node->attributes, attributes, op->attribute_size);
    PTK_TRY(connect_inputs(node, inputs));
    PTK_TRY(op->infer(&node->call));
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
        if (ptk_present(&node->call.out[o]))
            node->out[o] = add_tensor(graph, (ptk_tensor){.shape = node->call.out[o].shape,
                                                          .offsets = op->reduces_segments ? NULL : inputs[0],
                                                          .needs_gradient = o == 0 && node->call.training});
    graph->node_count++;
    return graph->status;
}

ptk_tensor *ptk_graph_apply(ptk_graph *graph, const ptk_op *op, const void *attributes,
                            ptk_tensor *const inputs[PTK_MAX_INPUTS])
{
    if (graph->status != PTK_OK)
        return &graph->stand_in;
    const ptk_status status = add_node(graph, op, attributes, inputs);
    if (status == PTK_OK)
        return graph->nodes[graph->node_count - 1].out[0];
    graph->status = ptk_fail_within(status, "operator %s", op->name);
    return &graph->stand_in;
}

void ptk_graph_update(ptk_graph *graph, const ptk_op *op, const void *attributes, ptk_tensor *state, ptk_tensor *input)
{
    const ptk_tensor *result = PTK_APPLY(graph, *op, attributes, NULL, input);
    if (graph->status != PTK_OK)
        return;
    if (state->role == PTK_TENSOR_PARAMETER && ptk_shape_count(&state->shape) == ptk_shape_count(&result->shape))
        graph->nodes[graph->node_count - 1].out[0] = state;
    else
        graph->status = ptk_fail(PTK_ERR_ARGUMENT, "operator %s needs a parameter of its own size to update", op->name);
}

ptk_tensor *ptk_graph_output(ptk_graph *graph, int output)
{
    return graph->status == PTK_OK ? graph->nodes[graph->node_count - 1].out[output] : &graph->stand_in;
}

ptk_tensor *ptk_tensor_keep(ptk_tensor *tensor, const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(tensor->name, sizeof tensor->name, name_format, arguments);
    va_end(arguments);
    return tensor;
}
