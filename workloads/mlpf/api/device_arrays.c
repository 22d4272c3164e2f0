#include "mlpf/api/device_arrays.h"

#include "base/arithmetic.h"
#include "hal/address.h"
#include "ops/launch.h"

/* Lists of int32 on the device. ops/events/pack.h explains them. */
enum { TABLES, OFFSETS, ORDER, KINDS, FLAWS, TALLIES, PLACES, VERDICT, LISTS };

typedef struct tables {
    int32_t types[PTK_MAX_LIST_LENGTH], codes[PTK_MAX_CLASSES];
} tables;

_Static_assert((int)LISTS == PTK_DEVICE_LISTS, "there is room for every list");
_Static_assert(sizeof(ptk_event_particle) == sizeof(ptk_mlpf_particle) &&
                   offsetof(ptk_event_particle, phi) == offsetof(ptk_mlpf_particle, phi),
               "kernels write the public struct");

void ptk_device_arrays_release(ptk_device_arrays *arrays)
{
    for (int list = 0; list < LISTS; list++)
        ptk_buffer_destroy(arrays->lists[list]);
    ptk_staging_release(&arrays->offsets);
    ptk_staging_release(&arrays->verdict);
    *arrays = (ptk_device_arrays){0};
}

static ptk_view view_of(const ptk_device_arrays *arrays, int list)
{
    return (ptk_view){arrays->lists[list], 0};
}

static size_t size_of(const ptk_device_arrays *arrays, int list)
{
    return arrays->lists[list]->bytes;
}

static ptk_status upload_tables(const ptk_device_arrays *arrays, const ptk_mlpf_model *model)
{
    tables own = {0};
    for (int type = 0; type < model->config.elemtypes.count; type++)
        own.types[type] = (int32_t)model->config.elemtypes.values[type];
    for (int label = 0; label < PTK_MAX_CLASSES; label++)
        own.codes[label] = ptk_detector_layout(model->config.dataset)->class_codes[label];
    return ptk_upload(model->queue, view_of(arrays, TABLES), &own, sizeof own);
}

ptk_status ptk_device_arrays_reserve(ptk_device_arrays *arrays, const ptk_mlpf_model *model)
{
    const ptk_mlpf_capacity room = model->networks[PTK_MLPF_PREDICT].capacity;
    if (room.events == arrays->capacity.events && room.rows == arrays->capacity.rows)
        return PTK_OK;
    ptk_device_arrays_release(arrays);
    ptk_device *device = ptk_queue_device(model->queue);
    const int64_t lengths[LISTS] = {
        [TABLES] = sizeof(tables) / sizeof(int32_t),
        [OFFSETS] = room.events + 1,
        [ORDER] = room.rows,
        [KINDS] = room.rows,
        [FLAWS] = room.rows,
        [TALLIES] = room.events * (model->config.elemtypes.count + 1) * PTK_TALLY_COLUMNS,
        [PLACES] = room.rows,
        [VERDICT] = PTK_VERDICT_COLUMNS,
    };
    for (int list = 0; list < LISTS; list++)
        PTK_TRY(ptk_buffer_create(device, PTK_MEMORY_DEVICE, (size_t)lengths[list] * sizeof(int32_t),
                                  &arrays->lists[list]));
    PTK_TRY(ptk_staging_reserve(&arrays->offsets, device, size_of(arrays, OFFSETS)));
    PTK_TRY(ptk_staging_reserve(&arrays->verdict, device, size_of(arrays, VERDICT)));
    PTK_TRY(upload_tables(arrays, model));
    arrays->capacity = room;
    return PTK_OK;
}

static ptk_events_args describe_job(const ptk_mlpf_model *model, const ptk_mlpf_job *job)
{
    const ptk_mlpf_config *config = &model->config;
    const ptk_mlpf_network *network = &model->networks[PTK_MLPF_PREDICT];
    return (ptk_events_args){
        .rows = {job->rows, network->capacity.events},
        .columns = job->columns,
        .features = config->input_dim,
        .kinds = config->elemtypes.count + 1,
        .pad_multiple = config->pad_to_multiple_elements,
        .bin_size = config->bin_size,
        .bin_offsets = network->bins ? ptk_shape_count(&network->bins->shape) : 0,
        .least_hash_columns = ptk_mlpf_dialect(config)->is_classic,
        .sorts = config->sort_data,
        .is_cms = config->dataset == PTK_DETECTOR_CMS,
        .retypes_hits = ptk_mlpf_retypes_hits(config),
    };
}

/* The plan's spare events are empty. */
static ptk_status send_offsets(ptk_device_arrays *arrays, ptk_queue *queue, const ptk_mlpf_job *job)
{
    int32_t *offsets = ptk_staging_host(&arrays->offsets);
    for (int64_t event = 0; event <= arrays->capacity.events; event++)
        offsets[event] = (int32_t)ptk_job_start(job, ptk_min(event, job->events));
    return ptk_staging_send(&arrays->offsets, queue, view_of(arrays, OFFSETS), size_of(arrays, OFFSETS));
}

static ptk_buffer wrap(const ptk_mlpf_model *model, const void *address, int64_t count, size_t size)
{
    return ptk_buffer_wrap(ptk_queue_device(model->queue), PTK_MEMORY_DEVICE, address, (size_t)count * size);
}

static ptk_status write_inputs(const ptk_device_arrays *arrays, const ptk_mlpf_model *model, const ptk_mlpf_job *job)
{
    const ptk_mlpf_network *network = &model->networks[PTK_MLPF_PREDICT];
    ptk_plan *plan = model->plans[PTK_MLPF_PREDICT];
    PTK_TRY(ptk_plan_clear_inputs(plan));
    (void)ptk_plan_view(plan, network->blank_element); /* these two are to stay zeros */
    (void)ptk_plan_view(plan, network->wants_particles_only);

    const ptk_events_args a = describe_job(model, job);
    const int64_t tally_count = a.rows.segments * a.kinds;
    ptk_buffer given = wrap(model, job->features, job->rows * job->columns, sizeof(float));
    const ptk_view features = {&given, 0}, offsets = view_of(arrays, OFFSETS), order = view_of(arrays, ORDER),
                   kinds = view_of(arrays, KINDS), flaws = view_of(arrays, FLAWS), tallies = view_of(arrays, TALLIES),
                   places = view_of(arrays, PLACES), events = ptk_plan_view(plan, network->events);
    ptk_queue *queue = model->queue;

    PTK_TRY(ptk_launch_events_inspect(queue, job->rows, offsets, features, view_of(arrays, TABLES), order, kinds, flaws,
                                      a));
    PTK_TRY(ptk_launch_events_tally(queue, tally_count, offsets, kinds, flaws, tallies, a));
    PTK_TRY(ptk_launch_events_cut(queue, 1, offsets, flaws, tallies, events, ptk_plan_view(plan, network->types),
                                  ptk_plan_view(plan, network->pad_counts), ptk_plan_view(plan, network->bins),
                                  ptk_plan_view(plan, network->hash_columns), view_of(arrays, VERDICT), a));
    if (network->bins_of_events)
        PTK_TRY(ptk_launch_events_describe_bins(queue, job->rows, events, ptk_plan_view(plan, network->bins),
                                                ptk_plan_view(plan, network->bins_of_events),
                                                ptk_plan_view(plan, network->bin_shares), a));
    PTK_TRY(ptk_launch_events_place(queue, tally_count, offsets, order, kinds, tallies, events, places,
                                    ptk_plan_view(plan, network->type_order), a));
    return ptk_launch_events_pack(queue, job->rows * job->columns, features, places, ptk_plan_view(plan, network->x),
                                  a);
}

static ptk_status write_outputs(const ptk_device_arrays *arrays, const ptk_mlpf_model *model, const ptk_mlpf_job *job)
{
    const ptk_mlpf_network *network = &model->networks[PTK_MLPF_PREDICT];
    const ptk_plan *plan = model->plans[PTK_MLPF_PREDICT];
    const ptk_view places = view_of(arrays, PLACES), verdict = view_of(arrays, VERDICT);
    for (int head = 0; head < PTK_HEAD_COUNT; head++) {
        if (!job->heads[head])
            continue;
        const ptk_unpack_args a = {ptk_mlpf_head_width(&model->config, head)};
        ptk_buffer to = wrap(model, job->heads[head], job->rows * a.width, sizeof(float));
        PTK_TRY(ptk_launch_events_unpack_rows(model->queue, job->rows * a.width, places, verdict,
                                              ptk_plan_view(plan, ptk_mlpf_head(network, head)), (ptk_view){&to, 0},
                                              a));
    }
    if (!job->particles)
        return PTK_OK;
    ptk_buffer to = wrap(model, job->particles, job->rows, sizeof *job->particles);
    return ptk_launch_events_unpack_particles(
        model->queue, job->rows, places, verdict, ptk_view_at(view_of(arrays, TABLES), offsetof(tables, codes)),
        ptk_plan_view(plan, network->result), (ptk_view){&to, 0}, (ptk_unpack_args){PTK_MAX_CLASSES});
}

ptk_status ptk_device_arrays_enqueue(ptk_device_arrays *arrays, ptk_mlpf_model *model, const ptk_mlpf_job *job)
{
    PTK_TRY(ptk_device_arrays_reserve(arrays, model));
    PTK_TRY(send_offsets(arrays, model->queue, job));
    PTK_TRY(write_inputs(arrays, model, job));
    PTK_TRY(ptk_plan_run(model->plans[PTK_MLPF_PREDICT], &(ptk_run_options){.has_inputs = true}));
    PTK_TRY(write_outputs(arrays, model, job));
    return ptk_staging_fetch(&arrays->verdict, model->queue, view_of(arrays, VERDICT), size_of(arrays, VERDICT));
}

ptk_status ptk_device_arrays_finish(const ptk_device_arrays *arrays, const ptk_mlpf_job *job)
{
    PTK_TRY(ptk_staging_await(&arrays->verdict));
    const int32_t *verdict = ptk_staging_host(&arrays->verdict);
    if (verdict[PTK_VERDICT_ROW] == PTK_NOWHERE)
        return PTK_OK;
    return ptk_mlpf_refuse_feature(job, verdict[PTK_VERDICT_ROW], verdict[PTK_VERDICT_COLUMN]);
}
