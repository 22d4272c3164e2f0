#include "graph/timetable.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "ops/permute/permute.h"

#include <stdio.h>

enum { NO_LEG = -1, MAX_ACCESSES = 2 * (PTK_MAX_INPUTS + PTK_MAX_OUTPUTS) + 1 };

ptk_status ptk_tracks_open(ptk_tracks *tracks, ptk_queue *queue, int count)
{
    *tracks = (ptk_tracks){{queue}, 1};
    for (; tracks->count < count; tracks->count++)
        PTK_TRY(ptk_queue_create(ptk_queue_device(queue), &tracks->queues[tracks->count]));
    return PTK_OK;
}

void ptk_tracks_close(ptk_tracks *tracks)
{
    for (; tracks->count > 1; tracks->count--)
        ptk_queue_destroy(tracks->queues[tracks->count - 1]);
}

typedef struct footprint {
    struct access {
        ptk_view start;
        size_t bytes;
        bool writes;
    } list[MAX_ACCESSES];
    int count;
} footprint;

static void note_access(footprint *own, ptk_view start, size_t bytes, bool writes)
{
    if (start.buffer && bytes > 0)
        own->list[own->count++] = (struct access){start, bytes, writes};
}

static footprint find_footprint(const ptk_leg *leg)
{
    const ptk_call *call = &leg->call;
    footprint own = {.count = 0};
    for (const ptk_operand *in = call->in; in < call->in + PTK_MAX_INPUTS; in++) {
        if (!leg->backward || in == call->in || in->saved)
            note_access(&own, in->values, ptk_shape_bytes(&in->shape), false);
        if (leg->backward)
            note_access(&own, in->gradient, ptk_shape_bytes(&in->shape), true);
    }
    for (const ptk_operand *out = call->out; out < call->out + PTK_MAX_OUTPUTS; out++) {
        if (!leg->backward || out->saved)
            note_access(&own, out->values, ptk_shape_bytes(&out->shape), !leg->backward);
        if (leg->backward)
            note_access(&own, out->gradient, ptk_shape_bytes(&out->shape), false);
    }
    note_access(&own, call->workspace, leg->backward ? call->backward_workspace : call->forward_workspace,
                !call->resumes);
    return own;
}

static bool conflict(const footprint *one, const footprint *other)
{
    for (const struct access *a = one->list; a < one->list + one->count; a++)
        for (const struct access *b = other->list; b < other->list + other->count; b++)
            if ((a->writes || b->writes) && a->start.buffer == b->start.buffer &&
                a->start.offset < b->start.offset + b->bytes && b->start.offset < a->start.offset + a->bytes)
                return true;
    return false;
}

static int end_of(const ptk_timetable *table, int leg)
{
    return leg == NO_LEG ? 0 : table->legs[leg].end;
}

/* The track on which it starts soonest. Of those it takes one that it needs anyway, or else wastes the least time.
 * Nothing is in a hurry for the parameters' gradients, so they keep to the last third of the tracks and out of the
 * others' way. */
static int choose_track(const ptk_timetable *table, const ptk_leg *leg, const int *needs, int ready)
{
    const int count = table->tracks->count, ordinary = leg->backward ? count - (count + 2) / 3 : count;
    int best = 0, least_cost = INT32_MAX;
    for (int track = leg->call.resumes ? ordinary : 0; track < (leg->call.resumes ? count : ordinary); track++) {
        const int end = end_of(table, table->last[track]);
        const bool follows = needs[track] != NO_LEG && needs[track] == table->last[track];
        const int cost = end > ready ? 2 * end + 2 : 2 * (ready - end) + !follows;
        if (cost < least_cost)
            best = track, least_cost = cost;
    }
    return best;
}

static ptk_status give_event(const ptk_timetable *table, ptk_queue_event **event)
{
    return *event ? PTK_OK : ptk_queue_event_create(ptk_queue_device(table->tracks->queues[0]), event);
}

static void inherit_order(ptk_leg *leg, const ptk_leg *earlier)
{
    for (int track = 0; track < PTK_MAX_TRACKS; track++)
        leg->latest[track] = (int)ptk_max(leg->latest[track], earlier->latest[track]);
}

static ptk_status add_leg(ptk_timetable *table, footprint *footprints, const ptk_step *step, ptk_call call)
{
    const int own = table->count++;
    ptk_leg *leg = &table->legs[own];
    *leg = (ptk_leg){.op = step->node->op, .call = call, .backward = step->backward};
    footprints[own] = find_footprint(leg);
    int needs[PTK_MAX_TRACKS], ready = 0;
    for (int track = 0; track < PTK_MAX_TRACKS; track++)
        needs[track] = leg->latest[track] = NO_LEG;
    for (int other = own - 1; other >= 0; other--) {
        const ptk_leg *earlier = &table->legs[other];
        if (needs[earlier->track] == NO_LEG && conflict(&footprints[own], &footprints[other])) {
            needs[earlier->track] = other;
            ready = (int)ptk_max(ready, earlier->end);
        }
    }
    leg->track = choose_track(table, leg, needs, ready);
    const int before = table->last[leg->track];
    leg->end = (int)ptk_max(ready, end_of(table, before)) + 1;
    if (before != NO_LEG)
        inherit_order(leg, &table->legs[before]);
    /* From the latest back, since waiting for one leg may cover earlier ones. */
    for (int other = own - 1; other >= 0; other--) {
        ptk_leg *earlier = &table->legs[other];
        if (needs[earlier->track] != other || leg->latest[earlier->track] >= other)
            continue;
        leg->awaits |= 1u << earlier->track;
        inherit_order(leg, earlier);
        PTK_TRY(give_event(table, &earlier->ended));
    }
    table->last[leg->track] = leg->latest[leg->track] = own;
    return PTK_OK;
}

static ptk_status add_step(ptk_timetable *table, footprint *footprints, const ptk_step *step)
{
    ptk_call first = step->call, second = step->call;
    for (int i = 0; i < PTK_MAX_INPUTS && step->backward && step->node->op->splits_backward; i++) {
        const bool is_parameter = step->node->in[i] && step->node->in[i]->role == PTK_TENSOR_PARAMETER;
        second.resumes |= is_parameter && first.in[i].gradient.buffer;
        (is_parameter ? &first : &second)->in[i].gradient = PTK_NO_VIEW;
    }
    PTK_TRY(add_leg(table, footprints, step, first));
    return second.resumes ? add_leg(table, footprints, step, second) : PTK_OK;
}

ptk_status ptk_timetable_build(ptk_timetable *table, const ptk_tracks *tracks, const ptk_step *steps, int count)
{
    *table = (ptk_timetable){.tracks = tracks};
    for (int track = 0; track < PTK_MAX_TRACKS; track++)
        table->last[track] = NO_LEG;
    footprint *footprints;
    PTK_TRY(PTK_ALLOCATE(table->legs, 2 * count));
    PTK_TRY(PTK_ALLOCATE(footprints, 2 * count));
    ptk_status status = give_event(table, &table->opened);
    for (int s = 0; s < count && status == PTK_OK; s++)
        status = add_step(table, footprints, &steps[s]);
    free(footprints);
    for (int track = 1; track < tracks->count && status == PTK_OK; track++)
        if (table->last[track] != NO_LEG)
            status = give_event(table, &table->legs[table->last[track]].ended);
    return status;
}

void ptk_timetable_release(ptk_timetable *table)
{
    for (int leg = 0; leg < table->count; leg++)
        ptk_queue_event_destroy(table->legs[leg].ended);
    ptk_queue_event_destroy(table->opened);
    free(table->legs);
    *table = (ptk_timetable){0};
}

ptk_status ptk_run_pass(ptk_queue *queue, const ptk_op *op, const ptk_call *call, bool backward)
{
    if (!backward)
        return op->forward(queue, call);
    PTK_TRY(op->backward(queue, call));
    return ptk_pass_gradient(queue, op, call);
}

/* `busy` gets a bit for each track that has been given work. */
static ptk_status run_legs(const ptk_timetable *table, unsigned *busy)
{
    PTK_TRY(ptk_queue_event_record(table->opened, table->tracks->queues[0]));
    for (const ptk_leg *leg = table->legs; leg < table->legs + table->count; leg++) {
        ptk_queue *queue = table->tracks->queues[leg->track];
        if (!(*busy & 1u << leg->track) && !leg->awaits)
            PTK_TRY(ptk_queue_wait(queue, table->opened));
        for (int track = 0; track < table->tracks->count; track++)
            if (leg->awaits & 1u << track)
                PTK_TRY(ptk_queue_wait(queue, table->legs[leg->latest[track]].ended));
        *busy |= 1u << leg->track;
        PTK_TRY(ptk_run_pass(queue, leg->op, &leg->call, leg->backward));
        if (leg->ended)
            PTK_TRY(ptk_queue_event_record(leg->ended, queue));
    }
    return PTK_OK;
}

static ptk_status join(const ptk_timetable *table, unsigned busy)
{
    for (int track = 1; track < table->tracks->count; track++) {
        if (!(busy & 1u << track))
            continue;
        ptk_queue_event *ended = table->legs[table->last[track]].ended;
        PTK_TRY(ptk_queue_event_record(ended, table->tracks->queues[track]));
        PTK_TRY(ptk_queue_wait(table->tracks->queues[0], ended));
    }
    return PTK_OK;
}

ptk_status ptk_timetable_run(const ptk_timetable *table)
{
    unsigned busy = 1;
    const ptk_status status = run_legs(table, &busy);
    if (status == PTK_OK)
        return join(table, busy);
    /* The caller may go on, as after a lack of memory, so nothing may be left running beside it. */
    char cause[PTK_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", ptk_error_message());
    (void)join(table, busy);
    return ptk_fail(status, "%s", cause);
}
