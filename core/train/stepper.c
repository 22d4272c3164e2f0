#include "train/stepper.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

ptk_status ptk_stepper_start(ptk_stepper *stepper, const ptk_trainable *model, const ptk_recipe *recipe, ptk_crew *crew,
                             ptk_pace *pace)
{
    *stepper = (ptk_stepper){.model = model, .crew = crew, .pace = pace};
    PTK_TRY(ptk_recipe_check(recipe));
    ptk_gradient_progress flops = {0};
    if (crew->size > 1 && model->count_flops)
        PTK_TRY(model->count_flops(model->self, &flops));
    if (crew->size > 1)
        PTK_TRY(ptk_exchange_create(crew, recipe, model->parameters, &flops, model->queue, &stepper->exchange));
    const ptk_shard *shard = stepper->exchange ? ptk_exchange_shard(stepper->exchange) : NULL;
    return ptk_optimiser_start_on(&stepper->optimiser, recipe, model->parameters, model->queue, shard);
}

void ptk_stepper_release(ptk_stepper *stepper)
{
    ptk_optimiser_release(&stepper->optimiser);
    ptk_exchange_destroy(stepper->exchange);
    *stepper = (ptk_stepper){0};
}

ptk_status ptk_stepper_adopt_weights(const ptk_stepper *stepper)
{
    const ptk_shard *shard = stepper->optimiser.shard;
    return shard ? ptk_shard_take(shard, (ptk_view){stepper->model->parameters->values, 0}, shard->weights) : PTK_OK;
}

static ptk_loss *loss_of(ptk_stepper *stepper, int64_t step)
{
    return &stepper->losses[step % PTK_RUNS_IN_FLIGHT];
}

static ptk_status collect_oldest_turn(ptk_stepper *stepper)
{
    const int64_t turn = stepper->collected++;
    ptk_loss part = {0}, *whole = loss_of(stepper, stepper->turn_steps[turn % PTK_RUNS_IN_FLIGHT]);
    PTK_TRY(stepper->model->collect(stepper->model->self, turn, &part));
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++)
        whole->terms[term] += part.terms[term];
    return PTK_OK;
}

static ptk_status collect_finite_loss(ptk_stepper *stepper, int64_t step)
{
    while (stepper->collected < stepper->submitted &&
           stepper->turn_steps[stepper->collected % PTK_RUNS_IN_FLIGHT] <= step)
        PTK_TRY(collect_oldest_turn(stepper));
    if (!isfinite(ptk_loss_total(loss_of(stepper, step))))
        return ptk_fail(PTK_ERR_NUMERIC, "the loss is not finite at step %" PRId64, step);
    return PTK_OK;
}

static ptk_status submit_passes(ptk_stepper *stepper, int64_t step, const ptk_step_input *input)
{
    const ptk_trainable *model = stepper->model;
    *loss_of(stepper, step) = input->totals;
    if (input->passes == 0)
        return ptk_parameters_clear_gradients(model->parameters, model->queue);
    for (int p = 0; p < input->passes; p++) {
        if (stepper->submitted - stepper->collected == PTK_RUNS_IN_FLIGHT)
            PTK_TRY(collect_oldest_turn(stepper));
        ptk_pass pass = {stepper->submitted, true, input->totals.counts, {.accumulates = p > 0}};
        if (stepper->exchange && p == input->passes - 1) {
            pass.run.hand_on = ptk_exchange_offer;
            pass.run.context = stepper->exchange;
        }
        PTK_TRY(model->submit(model->self, input->batches[p], &pass));
        stepper->turn_steps[stepper->submitted++ % PTK_RUNS_IN_FLIGHT] = step;
    }
    return PTK_OK;
}

/* The host is about to wait for the device, which would then stand still while the next batch is laid out. */
static ptk_status stage_next(const ptk_trainable *model, const ptk_step_input *next)
{
    const bool is_worth_it = model->stage && ptk_device_describe(ptk_queue_device(model->queue))->is_accelerator;
    return is_worth_it && next && next->passes ? model->stage(model->self, next->batches[0], next->totals.counts)
                                               : PTK_OK;
}

/* One reduction, beside the last buckets, carries the loss and all that the ranks must know of each other. */
static ptk_status meet(ptk_stepper *stepper, int64_t step, ptk_status own)
{
    enum { FAILURES = PTK_MAX_LOSS_TERMS, STOPS, FIELDS };
    double *terms = loss_of(stepper, step)->terms;
    double sums[FIELDS] = {[FAILURES] = own != PTK_OK, [STOPS] = stepper->stop && atomic_load(stepper->stop)};
    memcpy(sums, terms, PTK_MAX_LOSS_TERMS * sizeof *terms);
    ptk_pace_enter(stepper->pace, PTK_PHASE_WAITING, "await gradients", step);
    PTK_TRY(ptk_crew_reduce(stepper->crew, sums, FIELDS, PTK_SUM));
    PTK_TRY(ptk_exchange_await(stepper->exchange));
    PTK_TRY(ptk_pace_part(stepper->pace));
    memcpy(terms, sums, PTK_MAX_LOSS_TERMS * sizeof *terms);
    stepper->is_any_stopping = sums[STOPS] > 0;
    return sums[FAILURES] > 0 ? ptk_crew_agree(stepper->crew, own) : PTK_OK;
}

/* A rank whose passes have failed still sends its buckets, so that all ranks end at the same point. */
static ptk_status exchange_gradients(ptk_stepper *stepper, int64_t step, ptk_status own)
{
    if (own == PTK_ERR_DEVICE || own == PTK_ERR_PEER)
        return own;
    bool are_finite;
    PTK_TRY(ptk_exchange_flush(stepper->exchange, &are_finite));
    if (own == PTK_OK)
        own = collect_finite_loss(stepper, step);
    if (own == PTK_OK && !are_finite)
        own = ptk_fail(PTK_ERR_NUMERIC, "the gradients are not finite at step %" PRId64, step);
    return meet(stepper, step, own);
}

ptk_status ptk_stepper_run(ptk_stepper *stepper, int64_t step, ptk_rate rate, const ptk_step_input *input,
                           const ptk_step_input *next)
{
    ptk_pace_enter(stepper->pace, PTK_PHASE_COMPUTE, "forward and backward", step);
    ptk_status status = submit_passes(stepper, step, input);
    const bool are_peers_stranded = status != PTK_OK && stepper->model->shares_passes; /* and so cannot be met */
    if (stepper->exchange && !are_peers_stranded)
        status = exchange_gradients(stepper, step, status == PTK_OK ? stage_next(stepper->model, next) : status);
    PTK_TRY(status);
    ptk_pace_enter(stepper->pace, PTK_PHASE_COMPUTE, "optimiser", step);
    PTK_TRY(ptk_optimiser_step(&stepper->optimiser, step, rate));
    stepper->pace->steps++;
    if (!stepper->exchange || !stepper->optimiser.shard)
        return PTK_OK;
    ptk_pace_enter(stepper->pace, PTK_PHASE_WAITING, "spread weights", step);
    PTK_TRY(ptk_exchange_spread_weights(stepper->exchange));
    return ptk_pace_part(stepper->pace);
}

ptk_status ptk_stepper_settle(ptk_stepper *stepper, int64_t step, ptk_loss *loss, ptk_scaler *scaler)
{
    ptk_pace_enter(stepper->pace, PTK_PHASE_COMPUTE, "settle", step);
    PTK_TRY(collect_finite_loss(stepper, step));
    *loss = *loss_of(stepper, step);
    return ptk_optimiser_collect(&stepper->optimiser, step, scaler);
}
