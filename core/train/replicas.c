#include "train/replicas.h"

#include "io/highway_hash.h"

static size_t count_bytes(int64_t floats)
{
    return (size_t)floats * sizeof(float);
}

static ptk_view moment_of(const ptk_optimiser *optimiser, int moment)
{
    return (ptk_view){moment == 0 ? optimiser->first : optimiser->second, 0};
}

static ptk_status restore_optimiser(const ptk_stepper *stepper, ptk_snapshot *snapshot)
{
    const ptk_optimiser *optimiser = &stepper->optimiser;
    const ptk_parameters *parameters = optimiser->parameters;
    const size_t bytes = count_bytes(parameters->trainable_floats);
    for (int m = 0; m < ptk_count_moments(optimiser); m++) {
        PTK_TRY(ptk_crew_broadcast(stepper->crew, snapshot->moments[m], bytes, 0));
        PTK_TRY(optimiser->shard ? ptk_shard_upload(optimiser->shard, snapshot->moments[m], moment_of(optimiser, m))
                                 : ptk_upload(optimiser->queue, moment_of(optimiser, m), snapshot->moments[m], bytes));
    }
    if (!parameters->scaler)
        return PTK_OK;
    PTK_TRY(ptk_crew_broadcast(stepper->crew, &snapshot->scaler, sizeof snapshot->scaler, 0));
    return ptk_upload(optimiser->queue, (ptk_view){parameters->scaler, 0}, &snapshot->scaler, sizeof snapshot->scaler);
}

ptk_status ptk_replicas_restore(const ptk_stepper *stepper, ptk_snapshot *snapshot)
{
    ptk_crew *crew = stepper->crew;
    ptk_parameters *parameters = stepper->model->parameters;
    ptk_progress *progress = &snapshot->progress;
    PTK_TRY(ptk_crew_broadcast(crew, &progress->step, sizeof progress->step, 0));
    PTK_TRY(ptk_crew_broadcast(crew, &progress->validation, sizeof progress->validation, 0));
    PTK_TRY(ptk_crew_broadcast(crew, &progress->calibration, sizeof progress->calibration, 0));
    PTK_TRY(ptk_crew_broadcast(crew, &progress->gradskip, sizeof progress->gradskip, 0));
    PTK_TRY(ptk_crew_share_json(crew, &progress->unvalidated, 0));
    PTK_TRY(ptk_crew_broadcast(crew, snapshot->values, count_bytes(parameters->total_floats), 0));
    PTK_TRY(ptk_parameters_upload(parameters, stepper->model->queue, snapshot->values));
    PTK_TRY(ptk_stepper_adopt_weights(stepper));
    return progress->step > 0 ? restore_optimiser(stepper, snapshot) : PTK_OK;
}

/* Replicas drift apart only through faulty hardware or software, which nothing else would ever show. */
static ptk_status check_same_weights(ptk_crew *crew, const ptk_snapshot *snapshot)
{
    if (crew->size == 1)
        return PTK_OK;
    const uint64_t own = ptk_highway_hash((const char[PTK_HIGHWAY_KEY_BYTES]){0}, snapshot->values,
                                          count_bytes(snapshot->parameters->total_floats));
    uint64_t first = own;
    PTK_TRY(ptk_crew_broadcast(crew, &first, sizeof first, 0));
    return ptk_crew_agree(crew, own == first ? PTK_OK
                                             : ptk_fail(PTK_ERR_DEVICE,
                                                        "its weights are no longer those of the first rank. Its device "
                                                        "or its link may be faulty: resume without that node"));
}

static ptk_status capture_optimiser(const ptk_stepper *stepper, ptk_snapshot *snapshot)
{
    const ptk_optimiser *optimiser = &stepper->optimiser;
    const ptk_parameters *parameters = optimiser->parameters;
    for (int m = 0; m < ptk_count_moments(optimiser); m++) {
        if (optimiser->shard)
            PTK_TRY(ptk_shard_download(optimiser->shard, moment_of(optimiser, m), snapshot->moments[m]));
        else if (stepper->crew->rank == 0)
            PTK_TRY(ptk_download(optimiser->queue, snapshot->moments[m], moment_of(optimiser, m),
                                 count_bytes(parameters->trainable_floats)));
    }
    if (!parameters->scaler)
        return PTK_OK;
    return ptk_download(optimiser->queue, &snapshot->scaler, (ptk_view){parameters->scaler, 0},
                        sizeof snapshot->scaler);
}

ptk_status ptk_replicas_capture(const ptk_stepper *stepper, bool with_optimiser, ptk_snapshot *snapshot)
{
    const ptk_trainable *model = stepper->model;
    PTK_TRY(ptk_download(model->queue, snapshot->values, (ptk_view){model->parameters->values, 0},
                         count_bytes(model->parameters->total_floats)));
    PTK_TRY(check_same_weights(stepper->crew, snapshot));
    return with_optimiser ? capture_optimiser(stepper, snapshot) : PTK_OK;
}

ptk_status ptk_replicas_average_state(const ptk_stepper *stepper)
{
    ptk_parameters *parameters = stepper->model->parameters;
    for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++) {
        if (!p->is_state || stepper->crew->size == 1)
            continue;
        const ptk_view values = {parameters->values, count_bytes(p->offset)};
        PTK_TRY(ptk_crew_reduce_on_device(stepper->crew, stepper->model->queue, values, ptk_shape_count(&p->shape),
                                          PTK_MEAN));
        ptk_parameters_unsettle(parameters);
    }
    return PTK_OK;
}
