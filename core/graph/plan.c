#include "graph/plan.h"

#include "base/memory.h"
#include "graph/chains.h"
#include "graph/inlet.h"
#include "graph/replay.h"
#include "graph/timetable.h"
#include "ops/launch.h"

/* Several tracks take more memory, so a plan has them only within this share of what is free. A larger one's kernels
 * fill the device alone. */
enum { SPREADING_SHARE = 16 };

/* Steps that are replayed as one. A stretch ends where buckets are finished. */
typedef struct stretch {
    const ptk_plan *plan;
    int begin, end;
    int finished_buckets; /* by its end */
    ptk_replay replay;
    ptk_timetable timetable; /* if there are several tracks */
} stretch;

struct ptk_plan {
    ptk_layout layout;
    ptk_parameters *parameters;
    ptk_queue *queue;
    ptk_tracks tracks;
    ptk_buffer *arena;
    ptk_inlet inlet;
    bool *is_missing; /* by tensor: an input whose place nobody has asked for since the inputs were opened */
    stretch *stretches;
    int stretch_count;
    ptk_queue_event *started, *finished;
};

static ptk_view block_view(const ptk_plan *plan, int block)
{
    return block == PTK_NO_BLOCK ? PTK_NO_VIEW : (ptk_view){plan->arena, plan->layout.blocks[block].offset};
}

static ptk_view parameter_view(const ptk_plan *plan, const ptk_tensor *tensor, ptk_buffer *flat, ptk_dtype type)
{
    const int64_t first = plan->parameters->list[tensor->parameter].offset + tensor->skip;
    return (ptk_view){flat, (size_t)first * ptk_dtype_size(type)};
}

static ptk_view values_view(const ptk_plan *plan, const ptk_tensor *tensor)
{
    if (!tensor)
        return PTK_NO_VIEW;
    if (tensor->role == PTK_TENSOR_PARAMETER)
        return parameter_view(plan, tensor, plan->parameters->values, PTK_F32);
    const ptk_placement *place = &plan->layout.places[tensor->id];
    return ptk_view_at(block_view(plan, place->values), place->input_offset);
}

static void bind_input(const ptk_plan *plan, ptk_step *step, int input)
{
    const ptk_parameters *parameters = plan->parameters;
    const ptk_tensor *tensor = step->node->in[input];
    ptk_operand *operand = &step->call.in[input];
    operand->values = values_view(plan, tensor);
    operand->gradient = block_view(plan, step->in_gradients[input]);
    if (!tensor || tensor->role != PTK_TENSOR_PARAMETER)
        return;
    if (operand->accumulate)
        operand->gradient = parameter_view(plan, tensor, parameters->gradients, PTK_F32);
    if (parameters->rounded && step->call.in[1].shape.type == parameters->precision)
        operand->rounded = parameter_view(plan, tensor, parameters->rounded, parameters->precision);
}

static void bind_views(const ptk_plan *plan, ptk_step *step)
{
    ptk_call *call = &step->call;
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        bind_input(plan, step, i);
    for (int o = 0; o < PTK_MAX_OUTPUTS; o++)
        call->out[o].values = values_view(plan, step->node->out[o]);
    call->out[0].gradient = block_view(plan, plan->layout.places[step->node->out[0]->id].gradient);
    call->workspace = block_view(plan, step->workspace);
}

static int64_t count_seeds(const ptk_plan *plan)
{
    return (int64_t)(plan->layout.blocks[plan->layout.seed].bytes / sizeof(float));
}

static ptk_status seed_with_ones(const ptk_plan *plan)
{
    const size_t count = (size_t)count_seeds(plan);
    float *ones;
    PTK_TRY(PTK_ALLOCATE(ones, count));
    for (size_t i = 0; i < count; i++)
        ones[i] = 1.0f;
    const ptk_status status = ptk_upload(plan->queue, block_view(plan, plan->layout.seed), ones, count * sizeof(float));
    free(ones);
    return status;
}

static ptk_status seed_with_loss_scale(const ptk_plan *plan)
{
    const ptk_view scale = {plan->parameters->scaler, PTK_SCALER_SCALE * sizeof(float)};
    const ptk_segment_args a = {{count_seeds(plan), 1}, 1, PTK_F32, false};
    return ptk_launch_segment_broadcast(plan->queue, a.rows.capacity, PTK_NO_VIEW, PTK_NO_VIEW, scale,
                                        block_view(plan, plan->layout.seed), a);
}

static ptk_status cut_into_stretches(ptk_plan *plan)
{
    const ptk_layout *layout = &plan->layout;
    const ptk_buckets buckets = layout->graph->training ? plan->parameters->buckets : (ptk_buckets){0};
    PTK_TRY(PTK_ALLOCATE(plan->stretches, buckets.count + 1));
    for (int begin = 0, end = 1, finished = 0; end <= layout->step_count; end++) {
        const bool is_last = end == layout->step_count;
        const int64_t open = is_last ? INT64_MAX : layout->steps[end].first_open_gradient;
        const int finished_before = finished;
        while (finished < buckets.count && buckets.ends[finished] <= open)
            finished++;
        if (is_last || finished > finished_before) {
            plan->stretches[plan->stretch_count++] = (stretch){plan, begin, end, finished, {0}, {0}};
            begin = end;
        }
    }
    return PTK_OK;
}

static ptk_status build(ptk_plan *plan, const ptk_graph *graph, const ptk_tensor *objective)
{
    ptk_device *device = ptk_queue_device(plan->queue);
    PTK_TRY(ptk_layout_build(&plan->layout, graph, objective, device));
    const int tracks = ptk_device_describe(device)->tracks;
    if (tracks > 1)
        PTK_TRY(ptk_layout_spread(&plan->layout, tracks, ptk_device_free_bytes(device) / SPREADING_SHARE));
    PTK_TRY(PTK_ALLOCATE(plan->is_missing, graph->tensor_count));
    if (graph->training)
        PTK_TRY(ptk_parameters_need_gradients(plan->parameters, plan->queue));
    PTK_TRY(ptk_buffer_create(device, PTK_MEMORY_DEVICE, plan->layout.arena_bytes, &plan->arena));
    PTK_TRY(ptk_inlet_start(&plan->inlet, plan->queue, plan->layout.input_bytes));
    PTK_TRY(ptk_queue_event_create(device, &plan->started));
    PTK_TRY(ptk_queue_event_create(device, &plan->finished));
    for (int s = 0; s < plan->layout.step_count; s++)
        bind_views(plan, &plan->layout.steps[s]);
    PTK_TRY(cut_into_stretches(plan));
    PTK_TRY(ptk_tracks_open(&plan->tracks, plan->queue, plan->layout.tracks));
    for (stretch *part = plan->stretches; part < plan->stretches + plan->stretch_count && plan->tracks.count > 1;
         part++)
        PTK_TRY(ptk_timetable_build(&part->timetable, &plan->tracks, plan->layout.steps + part->begin,
                                    part->end - part->begin));
    return graph->training ? seed_with_ones(plan) : PTK_OK;
}

ptk_status ptk_plan_create(const ptk_graph *graph, const ptk_tensor *objective, ptk_queue *queue, ptk_plan **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    **out = (ptk_plan){.parameters = graph->parameters, .queue = queue};
    const ptk_status status = build(*out, graph, objective);
    if (status != PTK_OK) {
        ptk_plan_destroy(*out);
        *out = NULL;
    }
    return status;
}

void ptk_plan_destroy(ptk_plan *plan)
{
    if (!plan)
        return;
    ptk_drain_quietly(plan->queue);
    ptk_tracks_close(&plan->tracks);
    for (int s = 0; s < plan->stretch_count; s++) {
        ptk_replay_release(&plan->stretches[s].replay);
        ptk_timetable_release(&plan->stretches[s].timetable);
    }
    free(plan->stretches);
    free(plan->is_missing);
    ptk_inlet_release(&plan->inlet);
    ptk_queue_event_destroy(plan->started);
    ptk_queue_event_destroy(plan->finished);
    ptk_buffer_destroy(plan->arena);
    ptk_layout_release(&plan->layout);
    free(plan);
}

ptk_status ptk_plan_measure(const ptk_graph *graph, const ptk_tensor *objective, const ptk_device *device,
                            size_t *bytes)
{
    ptk_layout layout;
    const ptk_status status = ptk_layout_build(&layout, graph, objective, device);
    *bytes = layout.arena_bytes + ptk_inlet_device_bytes(device, layout.input_bytes);
    ptk_layout_release(&layout);
    return status;
}

static int first_open_part(const ptk_layout *layout, const ptk_step *step)
{
    return ptk_gradient_part(step->first_open_gradient, layout->graph->parameters->trainable_floats);
}

ptk_status ptk_plan_count(const ptk_graph *graph, const ptk_tensor *objective, const ptk_device *device,
                          ptk_gradient_progress *flops)
{
    ptk_layout layout;
    const ptk_status status = ptk_layout_build(&layout, graph, objective, device);
    for (int s = 0; status == PTK_OK && s < layout.step_count; s++) {
        const ptk_step *step = &layout.steps[s];
        ptk_progress_add(flops, first_open_part(&layout, step),
                         ptk_count_flops(step->node->op, &step->call, step->backward));
    }
    ptk_layout_release(&layout);
    return status;
}

static void expect_inputs(ptk_plan *plan)
{
    const ptk_graph *graph = plan->layout.graph;
    for (int t = 0; t < graph->tensor_count; t++)
        plan->is_missing[t] = graph->tensors[t]->role == PTK_TENSOR_INPUT;
}

static ptk_status check_inputs(const ptk_plan *plan)
{
    for (int t = 0; t < plan->layout.graph->tensor_count; t++)
        if (plan->is_missing[t])
            return ptk_fail(PTK_ERR_ARGUMENT, "the graph's tensor %d is an input, but nothing has written it", t);
    return PTK_OK;
}

ptk_status ptk_plan_open_inputs(ptk_plan *plan)
{
    expect_inputs(plan);
    return ptk_inlet_advance(&plan->inlet);
}

void *ptk_plan_input(const ptk_plan *plan, const ptk_tensor *input)
{
    plan->is_missing[input->id] = false;
    return (char *)ptk_inlet_host(&plan->inlet) + plan->layout.places[input->id].input_offset;
}

ptk_view ptk_plan_view(const ptk_plan *plan, const ptk_tensor *tensor)
{
    if (tensor)
        plan->is_missing[tensor->id] = false;
    return values_view(plan, tensor);
}

ptk_status ptk_plan_clear_inputs(ptk_plan *plan)
{
    expect_inputs(plan);
    return ptk_fill_zero(plan->queue, block_view(plan, PTK_INPUT_BLOCK), plan->layout.input_bytes);
}

static ptk_status run_step(const ptk_plan *plan, const ptk_step *step)
{
    return ptk_run_pass(plan->queue, step->node->op, &step->call, step->backward);
}

static ptk_status time_step(const ptk_plan *plan, const ptk_step *step, ptk_profile *profile)
{
    double seconds;
    if (profile->observe)
        PTK_TRY(profile->observe(profile->observer, step->node->op, &step->call, step->backward));
    PTK_TRY(ptk_queue_event_record(plan->started, plan->queue));
    PTK_TRY(run_step(plan, step));
    PTK_TRY(ptk_queue_event_record(plan->finished, plan->queue));
    PTK_TRY(ptk_queue_event_sync(plan->finished));
    PTK_TRY(ptk_queue_event_elapsed(plan->started, plan->finished, &seconds));
    ptk_progress_add(&profile->seconds, first_open_part(&plan->layout, step), seconds);
    return ptk_profile_add(profile, step->node->op, &step->call, step->backward, seconds);
}

static ptk_status run_steps(const stretch *part, ptk_profile *profile)
{
    const ptk_plan *plan = part->plan;
    if (part->begin == 0 && plan->layout.graph->training && plan->parameters->scaler)
        PTK_TRY(seed_with_loss_scale(plan));
    if (plan->tracks.count > 1 && !profile)
        return ptk_timetable_run(&part->timetable);
    for (int time = part->begin; time < part->end;) {
        const ptk_step *step = &plan->layout.steps[time];
        if (step->chain)
            PTK_TRY(ptk_run_chain(&plan->layout, step->chain, values_view(plan, step->chain->offsets), plan->queue));
        else
            PTK_TRY(profile ? time_step(plan, step, profile) : run_step(plan, step));
        time = step->chain ? step->chain->end : time + 1;
    }
    return PTK_OK;
}

static ptk_status run_untimed(const void *part)
{
    return run_steps(part, NULL);
}

/* A track's scratch memory may move until all stretches have run, so until then none is recorded. */
static ptk_status replay(ptk_plan *plan, stretch *part)
{
    if (!plan->stretches[plan->stretch_count - 1].replay.has_run)
        part->replay.has_run = false;
    return ptk_replay_run(&part->replay, plan->queue, run_untimed, part);
}

ptk_status ptk_plan_run(ptk_plan *plan, const ptk_run_options *options)
{
    const ptk_run_options asked = options ? *options : (ptk_run_options){0};
    PTK_TRY(check_inputs(plan));
    if (asked.profile && plan->layout.chain_count > 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "a plan with chains cannot time its nodes");
    /* A training step would not use twice what a backend derives from the values. */
    PTK_TRY(plan->layout.graph->training ? ptk_parameters_refresh_rounded(plan->parameters, plan->queue)
                                         : ptk_parameters_settle(plan->parameters, plan->queue));
    if (!asked.has_inputs)
        PTK_TRY(ptk_inlet_deliver(&plan->inlet, block_view(plan, PTK_INPUT_BLOCK)));
    if (plan->layout.graph->training && !asked.accumulates)
        PTK_TRY(ptk_parameters_clear_gradients(plan->parameters, plan->queue));
    int bucket = 0;
    for (stretch *part = plan->stretches; part < plan->stretches + plan->stretch_count; part++) {
        PTK_TRY(asked.profile || plan->layout.graph->has_peers ? run_steps(part, asked.profile) : replay(plan, part));
        for (; asked.hand_on && bucket < part->finished_buckets; bucket++)
            PTK_TRY(asked.hand_on(asked.context, bucket));
    }
    return PTK_OK;
}

static ptk_status measure_rows(const ptk_tensor *kept, int64_t rows, size_t *bytes)
{
    if (!*kept->name || rows > kept->shape.dims[0])
        return ptk_fail(PTK_ERR_ARGUMENT, "the tensor was not kept, or has fewer rows");
    *bytes = (size_t)(rows * ptk_shape_cols(&kept->shape)) * ptk_dtype_size(kept->shape.type);
    return PTK_OK;
}

ptk_status ptk_plan_fetch(const ptk_plan *plan, const ptk_tensor *kept, int64_t rows, ptk_staging *to)
{
    size_t bytes;
    PTK_TRY(measure_rows(kept, rows, &bytes));
    PTK_TRY(ptk_staging_reserve(to, ptk_queue_device(plan->queue), ptk_shape_bytes(&kept->shape)));
    return ptk_staging_fetch(to, plan->queue, values_view(plan, kept), bytes);
}

ptk_status ptk_plan_read(const ptk_plan *plan, const ptk_tensor *kept, int64_t rows, void *to)
{
    size_t bytes;
    PTK_TRY(measure_rows(kept, rows, &bytes));
    return ptk_download(plan->queue, to, values_view(plan, kept), bytes);
}
