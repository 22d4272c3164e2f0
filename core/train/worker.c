#include "train/worker.h"

#include "base/clock.h"
#include "base/memory.h"
#include "train/stepper.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double LONGEST_GRACE_SECONDS = 10;

typedef struct worker {
    ptk_star *star;
    ptk_pace pace;
    ptk_stepper stepper;
    ptk_feeder *feeder;
    int64_t steps;   /* of its own optimiser */
    float *received; /* the weights that it last had from the master */
} worker;

static ptk_status adopt_weights(const worker *w)
{
    const ptk_trainable *model = w->star->model;
    memcpy(w->received, w->star->parcel->values, (size_t)model->parameters->total_floats * sizeof(float));
    PTK_TRY(ptk_parameters_upload(model->parameters, model->queue, w->received));
    return ptk_stepper_adopt_weights(&w->stepper);
}

static ptk_status take_steps(worker *w, ptk_rate rate, ptk_loss *mean)
{
    const int64_t batches = w->star->recipe->roles.sync_every;
    for (int64_t batch = 0; batch < batches; batch++) {
        const ptk_step_input *input;
        ptk_loss loss;
        ptk_scaler scaler;
        PTK_TRY(ptk_feeder_next(w->feeder, &input));
        PTK_TRY(ptk_stepper_run(&w->stepper, ++w->steps, rate, input, NULL));
        PTK_TRY(ptk_stepper_settle(&w->stepper, w->steps, &loss, &scaler));
        ptk_loss_add_share(mean, &loss, batches);
    }
    return PTK_OK;
}

/* A difference of weights would lose a small gradient to their rounding, and Adam and GEM divide by it. */
static bool has_moved_by_gradient(const worker *w)
{
    const ptk_recipe *recipe = w->star->recipe;
    return recipe->optimizer == PTK_SGD && recipe->weight_decay == 0 && recipe->roles.sync_every == 1 &&
           !w->star->model->parameters->scaler && !w->stepper.optimiser.shard;
}

/* Its weights for EASGD, and otherwise how far they have come. */
static ptk_status pack_result(const worker *w, ptk_rate rate)
{
    const ptk_trainable *model = w->star->model;
    const int64_t count = model->parameters->trainable_floats;
    float *values = w->star->parcel->values;
    PTK_TRY(ptk_download(model->queue, values, (ptk_view){model->parameters->values, 0},
                         (size_t)model->parameters->total_floats * sizeof(float)));
    if (w->star->recipe->roles.rule == PTK_EASGD)
        return PTK_OK;
    const bool is_gradient = has_moved_by_gradient(w);
    if (is_gradient)
        PTK_TRY(ptk_download(model->queue, values, (ptk_view){model->parameters->gradients, 0},
                             (size_t)count * sizeof(float)));
    for (int64_t i = 0; i < count; i++)
        values[i] = is_gradient ? (float)rate.lr * values[i] : w->received[i] - values[i];
    return PTK_OK;
}

static ptk_status do_round(worker *w)
{
    ptk_parcel *parcel = w->star->parcel;
    const ptk_rate rate = parcel->rate;
    *parcel = (ptk_parcel){.step = parcel->step};
    PTK_TRY(adopt_weights(w));
    PTK_TRY(take_steps(w, rate, &parcel->loss));
    double stop = w->stepper.stop ? atomic_load(w->stepper.stop) : 0;
    if (w->stepper.is_any_stopping)
        PTK_TRY(ptk_crew_reduce(&w->star->team, &stop, 1, PTK_MAXIMUM));
    parcel->stop = (int32_t)stop;
    return w->star->team.rank == 0 ? pack_result(w, rate) : PTK_OK;
}

/* A failure that the whole team knows of goes to the master, which can then save the run. */
static ptk_status report(ptk_star *star, ptk_status status)
{
    if (status == PTK_ERR_PEER || (status != PTK_OK && star->team.size > 1 && !star->team.has_failed_together))
        return status;
    star->parcel->status = status;
    if (status != PTK_OK && star->team.size == 1) /* a team has named its rank */
        ptk_prefix_message("rank %d", star->world->rank);
    if (status == PTK_ERR_NUMERIC)
        ptk_set_message("%s of its worker, which last had the weights of step %" PRId64, ptk_error_message(),
                        star->parcel->step);
    if (status != PTK_OK)
        snprintf((char *)star->parcel->values, PTK_MESSAGE_SIZE, "%s", ptk_error_message());
    if (star->team.rank == 0) {
        PTK_TRY(ptk_star_send(star, PTK_MASTER_RANK));
        PTK_TRY(ptk_star_receive(star, &(int){PTK_MASTER_RANK}, 0));
    }
    return ptk_crew_broadcast(&star->team, star->parcel, star->parcel_bytes, 0);
}

/* The workers take the batches of an ordinary run in turn. */
static ptk_status start_reading(worker *w)
{
    ptk_star *star = w->star;
    const int64_t done = star->parcel->step * ptk_batches_per_step(star->recipe, star->world->size);
    return ptk_feeder_start_interleaved(star->model, star->recipe, &star->team,
                                        done + 1 + ptk_worker_of_rank(star, star->world->rank), star->workers,
                                        &w->feeder);
}

static ptk_status work(worker *w, const atomic_int *stop)
{
    ptk_star *star = w->star;
    ptk_pace_start(&w->pace, &star->team, NULL);
    PTK_TRY(PTK_ALLOCATE(w->received, star->model->parameters->total_floats));
    PTK_TRY(ptk_stepper_start(&w->stepper, star->model, star->recipe, &star->team, &w->pace));
    w->stepper.stop = stop;
    PTK_TRY(ptk_crew_broadcast(star->world, star->parcel, star->parcel_bytes, PTK_MASTER_RANK));
    if (!star->parcel->is_last)
        PTK_TRY(start_reading(w));
    while (!star->parcel->is_last)
        PTK_TRY(report(star, do_round(w)));
    return PTK_OK;
}

/* A launcher ends all ranks as soon as one exits. Once the job is lost, only its message says who was at fault. */
static void let_master_save(const ptk_star *star)
{
    const struct timespec grace = ptk_timespec(fmin(LONGEST_GRACE_SECONDS, star->deadline / 3));
    if (!strstr(ptk_error_message(), "from rank 0 "))
        nanosleep(&grace, NULL);
}

ptk_status ptk_work_for_master(ptk_star *star, const atomic_int *stop)
{
    worker w = {.star = star};
    const ptk_status status = ptk_crew_give_up(star->world, work(&w, stop));
    ptk_feeder_stop(w.feeder);
    ptk_stepper_release(&w.stepper);
    free(w.received);
    if (status != PTK_OK)
        let_master_save(star);
    return status;
}
