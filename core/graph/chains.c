#include "graph/chains.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <string.h>

/* How the steps of one chain have used a tensor. Windows run in any order, so all must use it alike. */
typedef enum tensor_use { UNUSED, BY_ROW, READ_WHOLE, WRITTEN_WHOLE } tensor_use;

static bool is_by_row(const ptk_step *step, int input)
{
    return step->call.row_use.inputs & PTK_BIT(input);
}

/* The offsets of the rows that it walks along, or NULL if it cannot be part of a chain. */
static const ptk_tensor *find_rows(const ptk_step *step)
{
    if (step->backward || step->workspace || !step->call.row_use.inputs)
        return NULL;
    return step->call.row_use.scatters ? step->node->in[1]->offsets : step->node->in[0];
}

static bool can_join(const ptk_chain *chain, const tensor_use *uses, const ptk_step *step)
{
    const ptk_row_use use = step->call.row_use;
    if (find_rows(step) != chain->offsets ||
        ((chain->longest_segment || use.longest_segment) && (chain->counts_segments || use.counts_segments)))
        return false;
    for (int i = 1; i < PTK_MAX_INPUTS; i++) {
        const ptk_tensor *in = step->node->in[i];
        if (in && uses[in->id] != UNUSED && uses[in->id] != (is_by_row(step, i) ? BY_ROW : READ_WHOLE))
            return false;
    }
    return true;
}

static void join(ptk_chain *chain, tensor_use *uses, const ptk_step *step)
{
    const ptk_row_use use = step->call.row_use;
    chain->end++;
    chain->longest_segment = ptk_max(chain->longest_segment, use.longest_segment);
    chain->counts_segments |= use.counts_segments;
    for (int i = 1; i < PTK_MAX_INPUTS; i++)
        if (step->node->in[i])
            uses[step->node->in[i]->id] = is_by_row(step, i) ? BY_ROW : READ_WHOLE;
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
        if (step->node->out[o])
            uses[step->node->out[o]->id] = use.scatters ? WRITTEN_WHOLE : BY_ROW;
}

static size_t count_row_bytes(const ptk_operand *operand, const ptk_call *call)
{
    return ptk_shape_bytes(&operand->shape) / (size_t)ptk_call_rows(call).capacity;
}

static void move_to_windows(ptk_layout *layout, const ptk_chain *chain, int64_t window_rows)
{
    for (const ptk_step *step = layout->steps + chain->begin; step < layout->steps + chain->end; step++) {
        for (int o = 0; o < PTK_MAX_OUTPUTS && !step->call.row_use.scatters; o++) {
            const int number = step->node->out[o] ? layout->places[step->node->out[o]->id].values : PTK_NO_BLOCK;
            ptk_block *block = &layout->blocks[number];
            if (number == PTK_NO_BLOCK || block->first < chain->begin || block->last >= chain->end)
                continue;
            const size_t bytes = (size_t)ptk_min(window_rows, ptk_call_rows(&step->call).capacity) *
                                 count_row_bytes(&step->call.out[o], &step->call);
            layout->window_blocks[number] = (ptk_block){bytes, block->first, block->last, 0};
            block->bytes = 0;
        }
    }
}

/* One window may be at the chain's first step while another is at its last. */
static void stretch_lifetimes(ptk_layout *layout, const ptk_chain *chain)
{
    for (ptk_block *block = layout->blocks + PTK_FIRST_FREE_BLOCK; block < layout->blocks + layout->block_count;
         block++) {
        if (block->first < chain->end && block->last >= chain->begin) {
            block->first = (int)ptk_min(block->first, chain->begin);
            block->last = (int)ptk_max(block->last, chain->end - 1);
        }
    }
}

ptk_status ptk_find_chains(ptk_layout *layout, const ptk_device *device)
{
    tensor_use *uses;
    PTK_TRY(PTK_ALLOCATE(layout->chains, layout->step_count));
    PTK_TRY(PTK_ALLOCATE(layout->window_blocks, layout->block_count));
    PTK_TRY(PTK_ALLOCATE(uses, layout->graph->tensor_count));
    for (int begin = 0; begin < layout->step_count; begin++) {
        ptk_chain chain = {.begin = begin, .end = begin, .offsets = find_rows(&layout->steps[begin])};
        memset(uses, 0, (size_t)layout->graph->tensor_count * sizeof *uses);
        while (chain.offsets && chain.end < layout->step_count && can_join(&chain, uses, &layout->steps[chain.end]))
            join(&chain, uses, &layout->steps[chain.end]);
        if (chain.end - begin < 2)
            continue;
        move_to_windows(layout, &chain, ptk_count_window_rows(device, chain.longest_segment));
        stretch_lifetimes(layout, &chain);
        layout->chains[layout->chain_count] = chain;
        layout->steps[begin].chain = &layout->chains[layout->chain_count++];
        begin = chain.end - 1;
    }
    free(uses);
    return ptk_arena_place(layout->window_blocks, layout->block_count, &layout->window_bytes);
}

typedef struct chain_run {
    const ptk_layout *layout;
    const ptk_chain *chain;
} chain_run;

static void narrow(ptk_operand *operand, const ptk_tensor *tensor, const ptk_step *step, const ptk_layout *layout,
                   const ptk_window *window)
{
    const size_t row_bytes = count_row_bytes(operand, &step->call);
    const ptk_block *own = &layout->window_blocks[layout->places[tensor->id].values];
    const ptk_dtype type = operand->shape.type;
    operand->shape = ptk_matrix(type, window->rows, (int64_t)(row_bytes / ptk_dtype_size(type)));
    operand->values = own->bytes ? ptk_view_at(window->scratch, own->offset)
                                 : ptk_view_at(operand->values, (size_t)window->first_row * row_bytes);
}

static ptk_status run_on_window(const void *context, const ptk_window *window)
{
    const chain_run *run = context;
    const ptk_step *steps = run->layout->steps;
    for (const ptk_step *step = steps + run->chain->begin; step < steps + run->chain->end; step++) {
        ptk_call call = step->call;
        call.in[0] = (ptk_operand){ptk_matrix(PTK_I32, window->segments + 1, 1), .values = window->offsets};
        for (int i = 1; i < PTK_MAX_INPUTS; i++)
            if (step->node->in[i] && is_by_row(step, i))
                narrow(&call.in[i], step->node->in[i], step, run->layout, window);
        for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
            if (step->node->out[o] && !call.row_use.scatters)
                narrow(&call.out[o], step->node->out[o], step, run->layout, window);
        /* These two say how many rows there are, also where they are used whole. */
        call.in[1].shape.dims[0] = call.out[0].shape.dims[0] = window->rows;
        PTK_TRY(step->node->op->forward(window->queue, &call));
    }
    return PTK_OK;
}

ptk_status ptk_run_chain(const ptk_layout *layout, const ptk_chain *chain, ptk_view offsets, ptk_queue *queue)
{
    const chain_run run = {layout, chain};
    const ptk_windowed_work work = {offsets,
                                    ptk_shape_count(&chain->offsets->shape) - 1,
                                    chain->longest_segment,
                                    layout->window_bytes,
                                    run_on_window,
                                    &run};
    return ptk_run_windows(queue, &work);
}
