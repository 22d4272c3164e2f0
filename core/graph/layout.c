#include "graph/layout.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "graph/chains.h"

#include <limits.h>
#include <string.h>

static int add_block(ptk_layout *layout, size_t bytes, int first, int last)
{
    layout->blocks[layout->block_count] = (ptk_block){bytes, first, last, 0};
    return layout->block_count++;
}

static void use_block(ptk_layout *layout, int block, int time)
{
    if (layout->blocks[block].last < time)
        layout->blocks[block].last = time;
}

static void schedule_inputs(ptk_layout *layout)
{
    for (int t = 0; t < layout->graph->tensor_count; t++) {
        const ptk_tensor *tensor = layout->graph->tensors[t];
        if (tensor->role != PTK_TENSOR_INPUT)
            continue;
        layout->places[t] = (ptk_placement){.values = PTK_INPUT_BLOCK, .input_offset = layout->input_bytes};
        layout->input_bytes += (size_t)ptk_round_up((int64_t)ptk_shape_bytes(&tensor->shape), PTK_ARENA_ALIGNMENT);
    }
    layout->block_count = PTK_INPUT_BLOCK;
    add_block(layout, layout->input_bytes, 0, INT_MAX);
}

static void count_readers(ptk_layout *layout)
{
    for (const ptk_node *node = layout->graph->nodes; node < layout->graph->nodes + layout->graph->node_count; node++) {
        for (int i = 0; i < PTK_MAX_INPUTS; i++)
            if (node->in[i])
                layout->places[node->in[i]->id].readers += 1 + (node->call.training && node->call.in[i].saved);
        for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
            if (node->out[o])
                layout->places[node->out[o]->id].readers +=
                    *node->out[o]->name || (node->call.training && node->call.out[o].saved);
    }
}

/* Writing over an input that nothing else reads saves a pass over memory: its lines are in cache already. */
static int find_spent_input(const ptk_layout *layout, const ptk_node *node)
{
    const ptk_tensor *in = node->op->overwritable ? node->in[node->op->overwritable] : NULL;
    const bool is_spent = in && in->role == PTK_TENSOR_ACTIVATION && layout->places[in->id].readers == 1;
    return is_spent && in->shape.type == node->out[0]->shape.type ? layout->places[in->id].values : PTK_NO_BLOCK;
}

static ptk_step *add_step(ptk_layout *layout, const ptk_node *node, bool backward)
{
    const int time = layout->step_count++;
    ptk_step *added = &layout->steps[time];
    *added = (ptk_step){.node = node, .backward = backward, .call = node->call};
    added->call.attributes = node->attributes;
    const size_t workspace = backward ? node->call.backward_workspace : node->call.forward_workspace;
    if (workspace)
        added->workspace = add_block(layout, workspace, time, time);
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        if (node->in[i] && (!backward || i == 0 || node->call.in[i].saved))
            use_block(layout, layout->places[node->in[i]->id].values, time);
    return added;
}

static void schedule_forward(ptk_layout *layout, const ptk_node *node)
{
    const int time = layout->step_count, spent = find_spent_input(layout, node);
    add_step(layout, node, false);
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++) {
        const ptk_tensor *out = node->out[o];
        if (!out)
            continue;
        const int block = o == 0 && spent ? spent : add_block(layout, ptk_shape_bytes(&out->shape), time, time);
        layout->places[out->id].values = block;
        use_block(layout, block, *out->name ? INT_MAX : time);
    }
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        if (node->in[i])
            layout->places[node->in[i]->id].readers--;
}

/* While only such nodes have been scheduled. */
static bool needs_only_parameters(const ptk_layout *layout, const ptk_node *node)
{
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        if (node->in[i] && node->in[i]->role != PTK_TENSOR_PARAMETER &&
            layout->places[node->in[i]->id].values < PTK_FIRST_FREE_BLOCK)
            return false;
    return true;
}

/* The first step to reach a tensor overwrites its gradient, and later ones add to it. */
static void schedule_backward(ptk_layout *layout, const ptk_node *node)
{
    const int time = layout->step_count, out_gradient = layout->places[node->out[0]->id].gradient;
    if (out_gradient == PTK_NO_BLOCK)
        return;
    ptk_step *added = add_step(layout, node, true);
    use_block(layout, out_gradient, time);
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
        if (node->out[o] && node->call.out[o].saved)
            use_block(layout, layout->places[node->out[o]->id].values, time);

    for (int i = 1; i < PTK_MAX_INPUTS; i++) {
        const ptk_tensor *in = node->in[i];
        if (!in || !in->needs_gradient || !(i == node->op->addend || node->op->differentiable & PTK_BIT(i)))
            continue;
        int *gradient = &layout->places[in->id].gradient;
        added->call.in[i].accumulate = in->role == PTK_TENSOR_PARAMETER || *gradient != PTK_NO_BLOCK;
        if (!added->call.in[i].accumulate) {
            /* An addend's gradient is the output's, which nothing reads after this step: it takes the block over. */
            if (i == node->op->addend && out_gradient != layout->seed) {
                *gradient = out_gradient;
                continue;
            }
            *gradient = add_block(layout, ptk_shape_bytes(&in->shape), time, time);
        }
        added->in_gradients[i] = *gradient;
    }
}

static void find_open_gradients(ptk_layout *layout)
{
    int64_t first = INT64_MAX;
    for (int time = layout->step_count - 1; time >= 0; time--) {
        ptk_step *step = &layout->steps[time];
        for (int i = 0; i < PTK_MAX_INPUTS; i++) {
            const ptk_tensor *in = step->node->in[i];
            if (in && in->role == PTK_TENSOR_PARAMETER && step->call.in[i].accumulate)
                first = ptk_min(first, layout->graph->parameters->list[in->parameter].offset + in->skip);
        }
        step->first_open_gradient = first;
    }
}

static ptk_status place_blocks(ptk_block *blocks, int count, size_t *bytes)
{
    return ptk_arena_place(blocks + PTK_INPUT_BLOCK, count - PTK_INPUT_BLOCK, bytes);
}

ptk_status ptk_layout_build(ptk_layout *layout, const ptk_graph *graph, const ptk_tensor *objective,
                            const ptk_device *device)
{
    *layout = (ptk_layout){.graph = graph, .tracks = 1};
    PTK_TRY(ptk_graph_status(graph));
    if (graph->training && (!objective || !objective->needs_gradient || objective->shape.type != PTK_F32))
        return ptk_fail(PTK_ERR_ARGUMENT, "training needs a float32 objective that depends on a parameter");
    PTK_TRY(PTK_ALLOCATE(layout->steps, 2 * graph->node_count));
    PTK_TRY(PTK_ALLOCATE(layout->places, graph->tensor_count));
    PTK_TRY(PTK_ALLOCATE(layout->blocks, PTK_FIRST_FREE_BLOCK + 2 * (graph->tensor_count + graph->node_count)));
    schedule_inputs(layout);
    count_readers(layout);
    const bool has_chains = graph->may_chain && !graph->training && ptk_count_window_rows(device, 0) > 0;
    for (int n = 0; has_chains && n < graph->node_count; n++)
        if (needs_only_parameters(layout, &graph->nodes[n])) /* in its own place it would break a chain */
            schedule_forward(layout, &graph->nodes[n]);
    for (int n = 0; n < graph->node_count; n++)
        if (layout->places[graph->nodes[n].out[0]->id].values == PTK_NO_BLOCK)
            schedule_forward(layout, &graph->nodes[n]);
    if (has_chains)
        PTK_TRY(ptk_find_chains(layout, device));
    if (graph->training) {
        layout->seed = add_block(layout, ptk_shape_bytes(&objective->shape), 0, INT_MAX);
        layout->places[objective->id].gradient = layout->seed;
        for (int n = graph->node_count - 1; n >= 0; n--)
            schedule_backward(layout, &graph->nodes[n]);
        find_open_gradients(layout);
    }
    return place_blocks(layout->blocks, layout->block_count, &layout->arena_bytes);
}

/* A step that took over a block at once would have to wait for its last user, so blocks rest for a while. */
ptk_status ptk_layout_spread(ptk_layout *layout, int tracks, uint64_t most_bytes)
{
    enum { RESTING_STEPS = 16 };
    if (tracks < 2 || layout->arena_bytes > most_bytes || layout->chain_count || layout->graph->has_peers)
        return PTK_OK;
    ptk_block *rested;
    size_t bytes;
    PTK_TRY(PTK_ALLOCATE(rested, layout->block_count));
    for (int b = 0; b < layout->block_count; b++) {
        rested[b] = layout->blocks[b];
        rested[b].last = (int)ptk_min((int64_t)rested[b].last + RESTING_STEPS, INT_MAX);
    }
    const ptk_status status = place_blocks(rested, layout->block_count, &bytes);
    if (status == PTK_OK && bytes <= most_bytes) {
        memcpy(layout->blocks, rested, (size_t)layout->block_count * sizeof *rested);
        layout->arena_bytes = bytes;
        layout->tracks = tracks;
    }
    free(rested);
    return status;
}

void ptk_layout_release(ptk_layout *layout)
{
    free(layout->window_blocks);
    free(layout->chains);
    free(layout->blocks);
    free(layout->places);
    free(layout->steps);
    *layout = (ptk_layout){0};
}
