#include "train/master.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "train/rules.h"

#include <math.h>
#include <string.h>

enum { QUORUM_PERCENT = 95 };

static size_t count_bytes(int64_t floats)
{
    return (size_t)floats * sizeof(float);
}

ptk_status ptk_master_create(ptk_master *master, const ptk_star *star)
{
    const ptk_roles *roles = &star->recipe->roles;
    ptk_parameters *parameters = star->model->parameters;
    *master = (ptk_master){.star = star, .recipe = *star->recipe};
    master->recipe.weight_decay = 0; /* it is part of the workers' progress */
    master->recipe.optimizer = roles->rule == PTK_DOWNPOUR ? roles->master_optimizer : PTK_SGD;
    master->recipe.lr = roles->rule == PTK_DOWNPOUR ? ptk_master_rate(roles) : star->recipe->lr;
    parameters->has_plain_gradients = true;

    PTK_TRY(PTK_ALLOCATE(master->workers, star->workers));
    PTK_TRY(PTK_ALLOCATE(master->centre, parameters->total_floats));
    PTK_TRY(PTK_ALLOCATE(master->sum, roles->rule == PTK_DOWNPOUR ? parameters->trainable_floats : 0));
    return PTK_ALLOCATE(master->memories,
                        roles->rule == PTK_GEM ? 2 * parameters->trainable_floats * star->workers : 0);
}

void ptk_master_release(ptk_master *master)
{
    free(master->workers);
    free(master->centre);
    free(master->sum);
    free(master->memories);
}

static ptk_status fetch_centre(const ptk_master *master)
{
    const ptk_trainable *model = master->star->model;
    return ptk_download(model->queue, master->centre, (ptk_view){model->parameters->values, 0},
                        count_bytes(model->parameters->total_floats));
}

/* Under Downpour the schedule is the master's. The values before `first` stay as they are. */
static void pack_centre(const ptk_master *master, int64_t step, ptk_rate next, int64_t first)
{
    const ptk_star *star = master->star;
    const ptk_rate rate = {star->recipe->roles.rule == PTK_DOWNPOUR ? star->recipe->lr : next.lr, next.beta1};
    *star->parcel = (ptk_parcel){.step = step, .rate = rate};
    memcpy(star->parcel->values + first, master->centre + first,
           count_bytes(star->model->parameters->total_floats - first));
}

static ptk_status answer(ptk_master *master, int worker)
{
    PTK_TRY(ptk_star_send(master->star, ptk_first_rank_of_worker(master->star, worker)));
    master->workers[worker] = (struct ptk_worker_state){.answered_at = ptk_seconds()};
    return PTK_OK;
}

static ptk_status tell_everyone(ptk_master *master)
{
    const ptk_star *star = master->star;
    PTK_TRY(ptk_crew_broadcast(star->world, star->parcel, star->parcel_bytes, PTK_MASTER_RANK));
    master->has_started = true;
    for (int worker = 0; worker < star->workers; worker++)
        master->workers[worker].answered_at = ptk_seconds();
    return PTK_OK;
}

ptk_status ptk_master_start(ptk_master *master, const ptk_calibration *calibration, int64_t step, ptk_rate next)
{
    master->calibration = calibration;
    PTK_TRY(fetch_centre(master));
    pack_centre(master, step, next, 0);
    return tell_everyone(master);
}

/* Some worker is always at work. */
static int find_longest_silent(const ptk_master *master)
{
    const struct ptk_worker_state *all = master->workers;
    int found = 0;
    for (int worker = 1; worker < master->star->workers; worker++)
        if (all[found].is_waiting || (!all[worker].is_waiting && all[worker].answered_at < all[found].answered_at))
            found = worker;
    return found;
}

/* A dead worker would never be missed while others keep coming. So one that is overdue is waited for by name, for what
 * is left of the deadline. If the master itself was busy meanwhile, the parcel is there already. */
static ptk_status await_parcel(ptk_master *master)
{
    const ptk_star *star = master->star;
    const bool is_fixed = star->recipe->roles.fixed_order;
    const int awaited = is_fixed ? master->turn : find_longest_silent(master);
    const double silence = ptk_seconds() - master->workers[awaited].answered_at;
    int rank = is_fixed || silence > star->deadline / 2 ? ptk_first_rank_of_worker(star, awaited) : PTK_ANY_RANK;
    PTK_TRY(ptk_star_receive(star, &rank, fmax(star->deadline - silence, star->deadline / 10)));
    master->turn = (master->turn + 1) % star->workers;
    master->worker = ptk_worker_of_rank(star, rank);
    master->workers[master->worker].is_waiting = true;
    master->stop = (int)ptk_max(master->stop, star->parcel->stop);
    return star->parcel->status == PTK_OK
               ? PTK_OK
               : ptk_fail(star->parcel->status, "%.*s", PTK_MESSAGE_SIZE - 1, (const char *)star->parcel->values);
}

/* What has no gradient but follows the data, such as a running mean, is the latest worker's. */
static ptk_status adopt_state(const ptk_star *star)
{
    ptk_parameters *parameters = star->model->parameters;
    for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++) {
        if (!p->is_state)
            continue;
        ptk_parameters_unsettle(parameters);
        PTK_TRY(ptk_upload(star->model->queue, (ptk_view){parameters->values, count_bytes(p->offset)},
                           star->parcel->values + p->offset, ptk_shape_bytes(&p->shape)));
    }
    return PTK_OK;
}

/* In a fixed order a quorum would always leave out the same workers. */
static int count_quorum(const ptk_star *star)
{
    const ptk_roles *roles = &star->recipe->roles;
    if (!roles->synchronous)
        return 1;
    return roles->fixed_order ? star->workers : (int)ptk_ceil_div((int64_t)QUORUM_PERCENT * star->workers, 100);
}

/* A worker may still have weighed its terms as they were before their calibration. */
static void reweigh_loss(const ptk_master *master)
{
    ptk_parcel *parcel = master->star->parcel;
    const float *used = parcel->values + master->calibration->on_device.offset / sizeof(float);
    for (int term = 0; term < master->calibration->count; term++)
        if (used[term] != 0)
            parcel->loss.terms[term] *= (double)master->calibration->weights[term] / used[term];
}

/* Leaves the last one's parcel in place, and for Downpour the sum of all. */
static ptk_status take_results(ptk_master *master, int64_t step, ptk_rate rate)
{
    const ptk_star *star = master->star;
    const ptk_parcel *parcel = star->parcel;
    const int64_t summed = star->recipe->roles.rule == PTK_DOWNPOUR ? star->model->parameters->trainable_floats : 0;
    const int quorum = count_quorum(star);
    master->loss = (ptk_loss){0};
    for (int taken = 0; taken < quorum;) {
        PTK_TRY(await_parcel(master));
        master->staleness = step - 1 - parcel->step;
        if (star->recipe->roles.synchronous && master->staleness > 0) {
            pack_centre(master, step - 1, rate, 0);
            PTK_TRY(answer(master, master->worker));
            continue;
        }
        for (int64_t i = 0; i < summed; i++)
            master->sum[i] = taken ? master->sum[i] + parcel->values[i] : parcel->values[i];
        reweigh_loss(master);
        ptk_loss_add_share(&master->loss, &parcel->loss, quorum);
        taken++;
    }
    return PTK_OK;
}

static ptk_status move_centre(const ptk_master *master, ptk_optimiser *optimiser, int64_t step, ptk_rate rate)
{
    const ptk_star *star = master->star;
    const ptk_roles *roles = &star->recipe->roles;
    ptk_parameters *parameters = star->model->parameters;
    const int64_t count = parameters->trainable_floats;
    if (roles->rule == PTK_DOWNPOUR) {
        PTK_TRY(ptk_upload(star->model->queue, (ptk_view){parameters->gradients, 0}, master->sum, count_bytes(count)));
        PTK_TRY(ptk_optimiser_step(optimiser, step, rate));
        return fetch_centre(master);
    }
    PTK_TRY(fetch_centre(master));
    if (roles->rule == PTK_EASGD)
        ptk_pull_together(master->centre, star->parcel->values, count, (float)(roles->easgd_beta / star->workers));
    else
        ptk_match_energy(master->centre, star->parcel->values, master->memories + 2 * count * master->worker, count,
                         (ptk_gem){(float)ptk_master_rate(roles), (float)roles->gem_momentum, (float)roles->gem_kappa});
    return ptk_parameters_upload(parameters, star->model->queue, master->centre);
}

ptk_status ptk_master_step(ptk_master *master, ptk_stepper *stepper, int64_t step, ptk_rate rate)
{
    const ptk_star *star = master->star;
    ptk_pace_enter(stepper->pace, PTK_PHASE_WAITING, "await workers", step);
    PTK_TRY(take_results(master, step, rate));
    ptk_pace_enter(stepper->pace, PTK_PHASE_COMPUTE, "move the centre", step);
    PTK_TRY(adopt_state(star));
    PTK_TRY(move_centre(master, &stepper->optimiser, step, rate));
    stepper->pace->steps++;
    return PTK_OK;
}

ptk_status ptk_master_answer(ptk_master *master, ptk_pace *pace, int64_t step, ptk_rate next)
{
    const ptk_star *star = master->star;
    pack_centre(master, step, next,
                star->recipe->roles.rule == PTK_EASGD ? star->model->parameters->trainable_floats : 0);
    ptk_pace_enter(pace, PTK_PHASE_TRANSFER, "answer", step);
    for (int worker = 0; worker < star->workers; worker++)
        if (master->workers[worker].is_waiting)
            PTK_TRY(answer(master, worker));
    return PTK_OK;
}

ptk_status ptk_master_describe_step(const ptk_master *master, json_t *line)
{
    if (master->star->recipe->roles.synchronous ||
        json_object_update_new(
            line, json_pack("{s:i, s:I}", "worker", master->worker, "staleness", (json_int_t)master->staleness)) == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_MEMORY, "cannot log the step's worker");
}

ptk_status ptk_master_dismiss(ptk_master *master)
{
    const ptk_star *star = master->star;
    if (!master->has_started) {
        *star->parcel = (ptk_parcel){.is_last = true};
        return ptk_crew_broadcast(star->world, star->parcel, star->parcel_bytes, PTK_MASTER_RANK);
    }
    for (int worker = 0; worker < star->workers; worker++) {
        if (!master->workers[worker].is_waiting)
            PTK_TRY(ptk_star_receive(star, &(int){ptk_first_rank_of_worker(star, worker)}, 0));
        *star->parcel = (ptk_parcel){.is_last = true};
        PTK_TRY(answer(master, worker));
    }
    return PTK_OK;
}
