#include "graph/plan.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "graph/arena.h"
#include "ops/permute/permute.h"

#include <limits.h>

/* One pass of one node. A step's place in the plan is its time. */
typedef struct step {
    const ptk_node *node;
    bool backward;
    ptk_call call;
    /* Blocks of the arena. 0 is none, or a parameter's own place. */
    int workspace, in_gradients[PTK_MAX_INPUTS];
} step;

typedef struct placement {
    int values, gradient; /* blocks */
    size_t input_offset;
    int readers; /* that are still to be scheduled; backward and the host count too */
} placement;

struct ptk_plan {
    const ptk_graph *graph;
    ptk_queue *queue;
    step *steps;
    int step_count;
    placement *places; /* by tensor */
    ptk_block *blocks;
    int block_count;
    size_t input_bytes, arena_bytes;
    ptk_buffer *arena, *staging;
    ptk_queue_event *inputs_taken, *started, *finished;
};

/* All inputs share a block, so that one copy brings them. */
enum { NO_BLOCK, INPUT_BLOCK, FIRST_FREE_BLOCK };

static int add_block(ptk_plan *plan, size_t bytes, int first, int last)
{
    plan->blocks[plan->block_count] = (ptk_block){bytes, first, last, 0};
    return plan->block_count++;
}

static void use_block(ptk_plan *plan, int block, int time)
{
    if (plan->blocks[block].last < time)
        plan->blocks[block].last = time;
}

static void schedule_inputs(ptk_plan *plan)
{
    for (int t = 0; t < plan->graph->tensor_count; t++) {
        const ptk_tensor *tensor = plan->graph->tensors[t];
        if (tensor->role != PTK_TENSOR_INPUT)
            continue;
        plan->places[t] = (placement){.values = INPUT_BLOCK, .input_offset = plan->input_bytes};
        plan->input_bytes += (size_t)ptk_round_up((int64_t)ptk_shape_bytes(&tensor->shape), PTK_ARENA_ALIGNMENT);
    }
    plan->block_count = INPUT_BLOCK;
    add_block(plan, plan->input_bytes, 0, INT_MAX);
}

static void count_readers(ptk_plan *plan)
{
    for (const ptk_node *node = plan->graph->nodes; node < plan->graph->nodes + plan->graph->node_count; node++) {
        for (int i = 0; i < PTK_MAX_INPUTS; i++)
            if (node->in[i])
                plan->places[node->in[i]->id].readers += 1 + (node->call.training && node->call.in[i].saved);
        for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
            if (node->out[o])
                plan->places[node->out[o]->id].readers +=
                    *node->out[o]->name || (node->call.training && node->call.out[o].saved);
    }
}

/* Writing over an input that nothing else reads saves a pass over memory: its lines are in cache already. */
static int find_spent_input(const ptk_plan *plan, const ptk_node *node)
{
    const ptk_tensor *in = node->op->overwritable ? node->in[node->op->overwritable] : NULL;
    const bool is_spent = in && in->role == PTK_TENSOR_ACTIVATION && plan->places[in->id].readers == 1;
    return is_spent && in->shape.type == node->out[0]->shape.type ? plan->places[in->id].values : NO_BLOCK;
}

static step *add_step(ptk_plan *plan, const ptk_node *node, bool backward)
{
    const int time = plan->step_count++;
    step *added = &plan->steps[time];
    *added = (step){.node = node, .backward = backward, .call = node->call};
    added->call.attributes = node->attributes;
    const size_t workspace = backward ? node->call.backward_workspace : node->call.forward_workspace;
    if (workspace)
        added->workspace = add_block(plan, workspace, time, time);
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        if (node->in[i] && (!backward || i == 0 || node->call.in[i].saved))
            use_block(plan, plan->places[node->in[i]->id].values, time);
    return added;
}

static void schedule_forward(ptk_plan *plan, const ptk_node *node)
{
    const int time = plan->step_count, spent = find_spent_input(plan, node);
    add_step(plan, node, false);
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++) {
        const ptk_tensor *out = node->out[o];
        if (!out)
            continue;
        const int block = o == 0 && spent ? spent : add_block(plan, ptk_shape_bytes(&out->shape), time, time);
        plan->places[out->id].values = block;
        use_block(plan, block, *out->name ? INT_MAX : time);
    }
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        if (node->in[i])
            plan->places[node->in[i]->id].readers--;
}

/* The first step to reach a tensor overwrites its gradient, and later ones add to it. */
static void schedule_backward(ptk_plan *plan, const ptk_node *node, int seed)
{
    const int time = plan->step_count, out_gradient = plan->places[node->out[0]->id].gradient;
    if (out_gradient == NO_BLOCK)
        return;
    step *added = add_step(plan, node, true);
    use_block(plan, out_gradient, time);
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
        if (node->out[o] && node->call.out[o].saved)
            use_block(plan, plan->places[node->out[o]->id].values, time);

    for (int i = 1; i < PTK_MAX_INPUTS; i++) {
        const ptk_tensor *in = node->in[i];
        if (!in || !in->needs_gradient || !(i == node->op->addend || node->op->differentiable & PTK_BIT(i)))
            continue;
        int *gradient = &plan->places[in->id].gradient;
        added->call.in[i].accumulate = in->role == PTK_TENSOR_PARAMETER || *gradient != NO_BLOCK;
        if (!added->call.in[i].accumulate) {
            /* An addend's gradient is the output's, which nothing reads after this step: it takes the block over. */
            if (i == node->op->addend && out_gradient != seed) {
                *gradient = out_gradient;
                continue;
            }
            *gradient = add_block(plan, ptk_shape_bytes(&in->shape), time, time);
        }
        added->in_gradients[i] = *gradient;
    }
}

static ptk_view block_view(const ptk_plan *plan, int block)
{
    return block == NO_BLOCK ? PTK_NO_VIEW : (ptk_view){plan->arena, plan->blocks[block].offset};
}

static ptk_view parameter_view(const ptk_plan *plan, const ptk_tensor *tensor, ptk_buffer *flat)
{
    return (ptk_view){flat,
                      (size_t)(plan->graph->parameters->list[tensor->parameter].offset + tensor->skip) * sizeof(float)};
}

static ptk_view values_view(const ptk_plan *plan, const ptk_tensor *tensor)
{
    if (!tensor)
        return PTK_NO_VIEW;
    if (tensor->role == PTK_TENSOR_PARAMETER)
        return parameter_view(plan, tensor, plan->graph->parameters->values);
    const placement *place = &plan->places[tensor->id];
    return ptk_view_at(block_view(plan, place->values), place->input_offset);
}

static void bind_views(const ptk_plan *plan, step *bound)
{
    const ptk_node *node = bound->node;
    ptk_call *call = &bound->call;
    for (int i = 0; i < PTK_MAX_INPUTS; i++) {
        call->in[i].values = values_view(plan, node->in[i]);
        call->in[i].gradient = call->in[i].accumulate && node->in[i]->role == PTK_TENSOR_PARAMETER
                                   ? parameter_view(plan, node->in[i], plan->graph->parameters->gradients)
                                   : block_view(plan, bound->in_gradients[i]);
    }
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
        call->out[o].values = values_view(plan, node->out[o]);
    call->out[0].gradient = block_view(plan, plan->places[node->out[0]->id].gradient);
    call->workspace = block_view(plan, bound->workspace);
}

static ptk_status fill_with_ones(const ptk_plan *plan, int block)
{
    const size_t count = plan->blocks[block].bytes / sizeof(float);
    float *ones;
    PTK_TRY(PTK_ALLOCATE(ones, count));
    for (size_t i = 0; i < count; i++)
        ones[i] = 1.0f;
    const ptk_status status = ptk_upload(plan->queue, block_view(plan, block), ones, count * sizeof(float));
    free(ones);
    return status;
}

static ptk_status allocate(ptk_plan *plan)
{
    ptk_device *device = ptk_queue_device(plan->queue);
    PTK_TRY(ptk_arena_place(plan->blocks + INPUT_BLOCK, plan->block_count - INPUT_BLOCK, &plan->arena_bytes));
    PTK_TRY(ptk_buffer_create(device, PTK_MEMORY_DEVICE, plan->arena_bytes, &plan->arena));
    PTK_TRY(ptk_buffer_create(device, PTK_MEMORY_PINNED, plan->input_bytes, &plan->staging));
    PTK_TRY(ptk_queue_event_create(device, &plan->inputs_taken));
    PTK_TRY(ptk_queue_event_create(device, &plan->started));
    PTK_TRY(ptk_queue_event_create(device, &plan->finished));
    return plan->graph->training ? ptk_parameters_need_gradients(plan->graph->parameters, device) : PTK_OK;
}

static ptk_status build(ptk_plan *plan, const ptk_tensor *objective)
{
    const ptk_graph *graph = plan->graph;
    PTK_TRY(PTK_ALLOCATE(plan->steps, 2 * graph->node_count));
    PTK_TRY(PTK_ALLOCATE(plan->places, graph->tensor_count));
    PTK_TRY(PTK_ALLOCATE(plan->blocks, FIRST_FREE_BLOCK + 2 * (graph->tensor_count + graph->node_count)));
    schedule_inputs(plan);
    count_readers(plan);
    for (int n = 0; n < graph->node_count; n++)
        schedule_forward(plan, &graph->nodes[n]);
    int seed = NO_BLOCK;
    if (graph->training) {
        seed = plan->places[objective->id].gradient = add_block(plan, ptk_shape_bytes(&objective->shape), 0, INT_MAX);
        for (int n = graph->node_count - 1; n >= 0; n--)
            schedule_backward(plan, &graph->nodes[n], seed);
    }
    PTK_TRY(allocate(plan));
    for (int s = 0; s < plan->step_count; s++)
        bind_views(plan, &plan->steps[s]);
    return graph->training ? fill_with_ones(plan, seed) : PTK_OK;
}

ptk_status ptk_plan_create(const ptk_graph *graph, const ptk_tensor *objective, ptk_queue *queue, ptk_plan **out)
{
    *out = NULL;
    PTK_TRY(ptk_graph_status(graph));
    if (graph->training && (!objective || !objective->needs_gradient || objective->shape.type != PTK_F32))
        return ptk_fail(PTK_ERR_ARGUMENT, "training needs a float32 objective that depends on a parameter");
    ptk_plan *plan;
    PTK_TRY(PTK_ALLOCATE(plan, 1));
    *plan = (ptk_plan){.graph = graph, .queue = queue};
    const ptk_status status = build(plan, objective);
    if (status == PTK_OK)
        *out = plan;
    else
        ptk_plan_destroy(plan);
    return status;
}

void ptk_plan_destroy(ptk_plan *plan)
{
    if (!plan)
        return;
    ptk_queue_sync(plan->queue);
    ptk_queue_event_destroy(plan->inputs_taken);
    ptk_queue_event_destroy(plan->started);
    ptk_queue_event_destroy(plan->finished);
    ptk_buffer_destroy(plan->staging);
    ptk_buffer_destroy(plan->arena);
    free(plan->blocks);
    free(plan->places);
    free(plan->steps);
    free(plan);
}

size_t ptk_plan_bytes(const ptk_plan *plan)
{
    return plan->arena_bytes;
}

ptk_status ptk_plan_await_inputs(ptk_plan *plan)
{
    return ptk_queue_event_sync(plan->inputs_taken);
}

void *ptk_plan_input(const ptk_plan *plan, const ptk_tensor *input)
{
    return (char *)ptk_buffer_host(plan->staging) + plan->places[input->id].input_offset;
}

static ptk_status run_step(const ptk_plan *plan, const step *own)
{
    const ptk_op *op = own->node->op;
    if (!own->backward)
        return op->forward(plan->queue, &own->call);
    PTK_TRY(op->backward(plan->queue, &own->call));
    return ptk_pass_gradient(plan->queue, op, &own->call);
}

static ptk_status time_step(const ptk_plan *plan, const step *own, ptk_profile *profile)
{
    const ptk_op *op = own->node->op;
    double seconds;
    PTK_TRY(ptk_queue_event_record(plan->started, plan->queue));
    PTK_TRY(run_step(plan, own));
    PTK_TRY(ptk_queue_event_record(plan->finished, plan->queue));
    PTK_TRY(ptk_queue_event_sync(plan->finished));
    PTK_TRY(ptk_queue_event_elapsed(plan->started, plan->finished, &seconds));

    struct ptk_profile_entry *entry = profile->entries;
    while (entry < profile->entries + profile->count && (entry->op != op || entry->backward != own->backward))
        entry++;
    if (entry == profile->entries + PTK_MAX_PROFILE_ENTRIES)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "a profile holds %d kinds of step", PTK_MAX_PROFILE_ENTRIES);
    if (entry == profile->entries + profile->count)
        profile->entries[profile->count++] = (struct ptk_profile_entry){.op = op, .backward = own->backward};
    entry->seconds += seconds;
    /* Backward counts as two products for each of forward's, whatever it computes again. */
    entry->flops += op->flops ? (own->backward ? 2 : 1) * op->flops(&own->call) : 0;
    return PTK_OK;
}

ptk_status ptk_plan_run(ptk_plan *plan, ptk_profile *profile)
{
    const ptk_parameters *parameters = plan->graph->parameters;
    PTK_TRY(ptk_copy(plan->queue, block_view(plan, INPUT_BLOCK), (ptk_view){plan->staging, 0}, plan->input_bytes));
    PTK_TRY(ptk_queue_event_record(plan->inputs_taken, plan->queue));
    if (plan->graph->training)
        PTK_TRY(ptk_fill_zero(plan->queue, (ptk_view){parameters->gradients, 0},
                              (size_t)parameters->trainable_floats * sizeof(float)));
    for (const step *own = plan->steps; own < plan->steps + plan->step_count; own++)
        PTK_TRY(profile ? time_step(plan, own, profile) : run_step(plan, own));
    return PTK_OK;
}

ptk_status ptk_plan_read(const ptk_plan *plan, const ptk_tensor *kept, int64_t rows, void *to)
{
    if (!*kept->name || rows > kept->shape.dims[0])
        return ptk_fail(PTK_ERR_ARGUMENT, "the tensor was not kept, or has fewer rows");
    const size_t bytes = (size_t)(rows * ptk_shape_cols(&kept->shape)) * ptk_dtype_size(kept->shape.type);
    return ptk_download(plan->queue, to, values_view(plan, kept), bytes);
}
