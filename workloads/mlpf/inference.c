#include "mlpf/inference.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "mlpf/cost.h"
#include "train/deal.h"
#include "train/prefetch.h"

/* A longer round is dealt more evenly, but the first rank holds all its results. */
enum { BATCHES_PER_ROUND = 8, MAX_ROUND_EVENTS = 1 << 20 };

/* The loading thread's place in the data. */
typedef struct loader {
    const ptk_mlpf_config *config;
    ptk_dataset *data;
    int64_t events, batch_size, round_events;
    int rank, ranks;
    int64_t *costs;
    int *owners;
    int64_t begin, end, next; /* events of the round */
    int64_t left;             /* how many of them this rank has yet to load */
} loader;

typedef struct loaded_event {
    int64_t number;
    ptk_event stored;
} loaded_event;

/* A batch of one round's events. It is empty if the rank has none of them. */
typedef struct portion {
    void *batch;
    loaded_event *events;
    int64_t count, used; /* `used` have had an event, and keep its storage */
    size_t capacity;
    bool ends_round, is_last;
    int64_t turn;
} portion;

typedef struct inference {
    ptk_mlpf_model *model;
    ptk_funnel *funnel;
    ptk_reconstruction_sink sink;
    void *context;
    ptk_particle *particles;
    size_t particle_capacity;
} inference;

ptk_particle ptk_make_particle(ptk_detector detector, int64_t event, int64_t element, float label,
                               const float *momentum)
{
    const int32_t cls_id = label >= 0 && label < PTK_MAX_CLASSES ? (int32_t)label : 0;
    return (ptk_particle){
        .event = (int32_t)event,
        .element = (int32_t)element,
        .cls_id = cls_id,
        .pid = ptk_detector_layout(detector)->class_codes[cls_id],
        .pt = momentum[PTK_PT],
        .eta = momentum[PTK_ETA],
        .phi = atan2f(momentum[PTK_SIN_PHI], momentum[PTK_COS_PHI]),
        .energy = momentum[PTK_ENERGY],
    };
}

/* The hands are turned so that the first rank has the round's first event. */
static ptk_status deal_round(loader *self)
{
    self->next = self->begin = self->end;
    self->end = ptk_min(self->begin + self->round_events, self->events);
    const int64_t count = self->end - self->begin;
    for (int64_t e = 0; e < count; e++)
        self->costs[e] = ptk_mlpf_event_cost(self->config, ptk_dataset_estimate_length(self->data, self->begin + e));
    PTK_TRY(ptk_deal(self->costs, count, self->ranks, self->owners));
    for (int64_t e = count - 1; e >= 0; e--) {
        self->owners[e] = (self->owners[e] - self->owners[0] + self->ranks) % self->ranks;
        self->left += self->owners[e] == self->rank;
    }
    return PTK_OK;
}

/* Portions are asked for in order. Past the last one they are empty. */
static ptk_status load_portion(void *context, int64_t number, void **storage)
{
    (void)number;
    loader *self = context;
    portion *p = *storage;
    if (!p)
        PTK_TRY(PTK_ALLOCATE(p, 1));
    *storage = p;
    ptk_mlpf_batch *batch;
    PTK_TRY(ptk_mlpf_batch_reuse(&p->batch, &batch));
    if (self->left == 0)
        PTK_TRY(deal_round(self));
    /* Batches of even size spare a last one that is too small to be efficient. */
    p->count = self->left ? ptk_ceil_div(self->left, ptk_ceil_div(self->left, self->batch_size)) : 0;
    PTK_TRY(PTK_RESERVE(p->events, p->capacity, p->count));
    for (; p->used < p->count; p->used++)
        p->events[p->used] = (loaded_event){0};
    for (int64_t e = 0; e < p->count; e++, self->left--) {
        while (self->owners[self->next - self->begin] != self->rank)
            self->next++;
        loaded_event *event = &p->events[e];
        event->number = self->next++;
        PTK_TRY(ptk_mlpf_batch_read(batch, self->config, self->data, event->number, false, &event->stored));
    }
    p->ends_round = self->left == 0;
    p->is_last = p->ends_round && self->end == self->events;
    return PTK_OK;
}

static void release_portion(void *storage)
{
    portion *p = storage;
    if (!p)
        return;
    ptk_mlpf_batch_destroy(p->batch);
    for (int64_t e = 0; e < p->used; e++)
        ptk_event_release(&p->events[e].stored);
    free(p->events);
    free(p);
}

static int by_element(const void *left, const void *right)
{
    return ((const ptk_particle *)left)->element - ((const ptk_particle *)right)->element;
}

static ptk_status list_particles(inference *self, ptk_reconstruction *result)
{
    const ptk_mlpf_config *config = &self->model->config;
    PTK_TRY(PTK_RESERVE(self->particles, self->particle_capacity, result->elements));
    for (int64_t row = 0; row < result->elements; row++) {
        const float *own = result->decoded + row * PTK_PARTICLE_COLUMNS;
        if (own[PTK_PARTICLE_CLASS] != 0)
            self->particles[result->particle_count++] =
                ptk_make_particle(config->dataset, result->event, result->origin[row], own[PTK_PARTICLE_CLASS],
                                  own + PTK_PARTICLE_MOMENTUM);
    }
    if (config->sort_data)
        qsort(self->particles, (size_t)result->particle_count, sizeof *self->particles, by_element);
    result->particles = self->particles;
    return PTK_OK;
}

static ptk_status hand_over(inference *self, const portion *p, int64_t place, const float *decoded,
                            const float *const heads[PTK_HEAD_COUNT])
{
    const ptk_mlpf_config *config = &self->model->config;
    const ptk_mlpf_batch *batch = p->batch;
    const int64_t begin = batch->events[place].begin;
    ptk_reconstruction result = {.event = p->events[place].number,
                                 .elements = batch->events[place].length,
                                 .flaw = ptk_mlpf_find_flaw(batch, config, place),
                                 .stored = &p->events[place].stored,
                                 .origin = batch->origin + begin,
                                 .x = batch->x + begin * config->input_dim,
                                 .decoded = decoded + begin * PTK_PARTICLE_COLUMNS};
    const int64_t widths[PTK_HEAD_COUNT] = {2, config->num_classes, PTK_MOMENTUM_COLUMNS, config->pu_outputs};
    for (int head = 0; head < PTK_HEAD_COUNT; head++)
        result.heads[head] = heads[head] ? heads[head] + begin * widths[head] : NULL;
    PTK_TRY(list_particles(self, &result));
    return self->sink(self->context, &result);
}

static ptk_status hand_over_portion(inference *self, const portion *p)
{
    if (p->count > 0) {
        const float *decoded, *heads[PTK_HEAD_COUNT];
        PTK_TRY(ptk_mlpf_collect_particles(self->model, p->turn, &decoded));
        PTK_TRY(ptk_mlpf_collect_heads(self->model, p->turn, heads));
        for (int64_t e = 0; e < p->count; e++)
            PTK_TRY(hand_over(self, p, e, decoded, heads));
    }
    if (self->funnel && p->ends_round)
        ptk_funnel_end_round(self->funnel);
    return PTK_OK;
}

/* The device has the next batch while the host hands over the last. */
static ptk_status reconstruct_all(inference *self, ptk_prefetcher *portions)
{
    int64_t turns = 0;
    for (portion *last = NULL, *next; !self->funnel || ptk_funnel_is_flowing(self->funnel); last = next) {
        void *loaded;
        PTK_TRY(ptk_prefetcher_next(portions, &loaded));
        next = loaded;
        if (next->count > 0) {
            next->turn = turns++;
            PTK_TRY(ptk_mlpf_submit(self->model, next->batch, PTK_MLPF_PREDICT, next->turn));
        }
        if (last)
            PTK_TRY(hand_over_portion(self, last));
        if (next->is_last)
            return hand_over_portion(self, next);
    }
    return PTK_OK;
}

static ptk_status load_and_reconstruct(inference *self, loader *input)
{
    const int64_t batches = input->ranks == 1 ? 1 : (int64_t)input->ranks * BATCHES_PER_ROUND;
    input->round_events = ptk_min(batches * input->batch_size, ptk_min(input->events, MAX_ROUND_EVENTS));
    PTK_TRY(PTK_ALLOCATE(input->costs, input->round_events));
    PTK_TRY(PTK_ALLOCATE(input->owners, input->round_events));
    const ptk_batch_source source = {.context = input, .load = load_portion, .release = release_portion};
    ptk_prefetcher *portions;
    PTK_TRY(ptk_prefetcher_start(source, 0, INT64_MAX, &portions));
    const ptk_status status = reconstruct_all(self, portions);
    ptk_prefetcher_stop(portions);
    return status;
}

ptk_status ptk_mlpf_reconstruct(ptk_mlpf_model *model, ptk_dataset *data, int64_t events, int64_t batch_size,
                                ptk_funnel *funnel, ptk_reconstruction_sink sink, void *context)
{
    if (events > INT32_MAX)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "events are numbered up to %d. Take fewer at a time", INT32_MAX);
    PTK_TRY(ptk_mlpf_check_data(&model->config, data));
    model->selects = true;
    const ptk_crew crew = funnel ? *ptk_funnel_crew(funnel) : ptk_crew_of(NULL);
    loader input = {.config = &model->config,
                    .data = data,
                    .events = events,
                    .batch_size = batch_size,
                    .rank = crew.rank,
                    .ranks = crew.size};
    inference self = {.model = model, .funnel = funnel, .sink = sink, .context = context};
    const ptk_status status = load_and_reconstruct(&self, &input);
    free(input.costs);
    free(input.owners);
    free(self.particles);
    return status;
}
