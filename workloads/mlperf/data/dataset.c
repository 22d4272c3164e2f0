#include "mlperf/data/dataset.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "io/memory_limit.h"
#include "mlperf/data/files.h"
#include "mlperf/data/toy.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TRAINING, VALIDATION };

static ptk_status check_source(const ptk_image_data_request *request, const ptk_listing splits[PTK_SPLITS])
{
    const char *title = ptk_mlperf_titles[request->config->kind];
    if (splits[TRAINING].count == 0)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s has no samples of %s, nor archives of them. --data is toy, or the folder above %s",
                        splits[TRAINING].folder.text, title, ptk_split_names[TRAINING]);
    if (splits[VALIDATION].count == 0 && request->needs_validation)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s has no samples of %s, so the target could never be met. Add them, or give --target 0",
                        splits[VALIDATION].folder.text, title);
    for (int split = 0; split < PTK_SPLITS && !request->stage; split++)
        for (int64_t i = 0; i < splits[split].count; i++)
            if (ptk_is_archive_name(splits[split].names[i]))
                return ptk_fail(PTK_ERR_ARGUMENT, "%s is an archive. Give --stage a folder to unpack it in",
                                ptk_listed_path(&splits[split], i).text);
    return PTK_OK;
}

static ptk_status find_files(ptk_image_data *data, const ptk_image_data_request *request,
                             ptk_listing source[PTK_SPLITS], ptk_crew *job, const ptk_node_crew *node)
{
    const ptk_mlperf_config *config = request->config;
    for (int split = 0; split < PTK_SPLITS; split++) {
        PTK_TRY(ptk_list_split(&source[split], request->location, split, config->kind, job));
        data->fingerprint = ptk_mix(data->fingerprint, source[split].fingerprint);
        data->left_out[split] = source[split].left_out;
    }
    ptk_status status = check_source(request, source);
    if (status == PTK_OK && config->kind == PTK_DEEPCAM && job->rank == 0)
        status = ptk_read_range(request->location, config, data->range);
    PTK_TRY(ptk_crew_agree(job, status));
    PTK_TRY(ptk_crew_broadcast(job, data->range, 2 * (size_t)config->channels * sizeof(float), 0));
    if (request->stage)
        PTK_TRY(ptk_stage(&data->area, (ptk_staging_request){request->stage, source, config->kind, request->stop}, job,
                          node));
    for (int split = 0; split < PTK_SPLITS && status == PTK_OK; split++) {
        ptk_image_set *set = &data->splits[split];
        ptk_crew neighbours = node->crew;
        if (request->stage) {
            status = ptk_list_split(&set->files, data->area.folder.text, split, config->kind, &neighbours);
        } else {
            set->files = source[split];
            source[split] = (ptk_listing){0};
        }
        set->count = set->files.count;
    }
    return ptk_crew_agree(job, status);
}

/* Unstaged, an epoch drops its remainder. Staged, the nodes wrap round until the fullest has had all of its own. */
static ptk_status count_samples(ptk_image_data *data, const ptk_recipe *recipe, ptk_crew *job,
                                const ptk_node_crew *node)
{
    const int64_t here = data->splits[TRAINING].count, held_out = recipe->val_freq ? data->splits[VALIDATION].count : 0;
    data->validated_here = ptk_min(held_out, ptk_ceil_div(recipe->nvalid, data->is_staged ? node->nodes : 1));
    const bool counts = data->is_staged ? node->crew.rank == 0 : job->rank == 0;
    double totals[] = {counts ? (double)here : 0, counts ? (double)data->validated_here : 0,
                       counts && data->validated_here == 0};
    double most = (double)ptk_ceil_div(here, data->node_readers);
    PTK_TRY(ptk_crew_reduce(job, totals, PTK_COUNT(totals), PTK_SUM));
    PTK_TRY(ptk_crew_reduce(job, &most, 1, PTK_MAXIMUM));
    for (int split = 0; split < PTK_SPLITS; split++)
        data->totals[split] = (int64_t)totals[split];
    data->idle_nodes = data->totals[VALIDATION] > 0 ? (int)totals[PTK_SPLITS] : 0;
    data->steps_per_epoch = data->is_staged
                                ? ptk_ceil_div((int64_t)most, recipe->batch_size * data->ranks_per_reader / job->size)
                                : here / recipe->batch_size;
    if (here == 0)
        return ptk_fail(PTK_ERR_INPUT, "there are fewer files or archives to train on than the %d nodes", node->nodes);
    const int64_t batch = data->is_staged ? recipe->batch_size * node->crew.size / job->size : recipe->batch_size;
    if (here < batch)
        return ptk_fail(PTK_ERR_ARGUMENT, "%" PRId64 " samples do not fill %s batch of %" PRId64 ". Lower --batch",
                        here, batch < recipe->batch_size ? "their node's" : "a", batch);
    data->repeats = fmax(0, (double)(data->steps_per_epoch * recipe->batch_size) / totals[TRAINING] - 1);
    return PTK_OK;
}

/* The splits share it by their sizes. */
static ptk_status start_caches(ptk_image_data *data, int64_t cache_mb, const ptk_node_crew *node)
{
    const double memory = fmax(0, ptk_read_memory_limit("") - data->area.bytes_in_memory);
    const double bytes = cache_mb < 0 ? memory / 2 / node->crew.size : 1e6 * (double)cache_mb;
    const double samples = (double)(data->splits[TRAINING].count + data->splits[VALIDATION].count);
    for (ptk_image_set *set = data->splits; set < data->splits + PTK_SPLITS; set++) {
        set->cache_bytes = (size_t)(bytes * (double)set->count / samples);
        PTK_TRY(ptk_image_set_start(set));
    }
    return PTK_OK;
}

ptk_status ptk_image_data_open(ptk_image_data *data, const ptk_image_data_request *request, ptk_crew *job,
                               const ptk_node_crew *node)
{
    const int each = ptk_count_blocks(request->partition);
    *data = (ptk_image_data){.is_staged = request->stage != NULL,
                             .ranks_per_reader = each,
                             .node_readers = (int)ptk_ceil_div(node->crew.size, each),
                             .node_reader = node->crew.rank / each};
    PTK_TRY(ptk_crew_agree(job, PTK_ALLOCATE(data->range, 2 * request->config->channels)));
    for (int split = 0; split < PTK_SPLITS; split++)
        data->splits[split] = (ptk_image_set){request->config,
                                              request->partition,
                                              .is_validation = split,
                                              .augments = request->augments && split == TRAINING,
                                              .count = request->toy_samples[split],
                                              .range = data->range};
    ptk_toy_range(request->config, data->range);
    ptk_listing source[PTK_SPLITS] = {0};
    const ptk_status status =
        strcmp(request->location, "toy") == 0 ? PTK_OK : find_files(data, request, source, job, node);
    ptk_listing_release(&source[TRAINING]);
    ptk_listing_release(&source[VALIDATION]);
    PTK_TRY(status);
    PTK_TRY(ptk_crew_agree(job, count_samples(data, request->recipe, job, node)));
    return ptk_crew_agree(job, start_caches(data, request->cache_mb, node));
}

void ptk_image_data_close(ptk_image_data *data)
{
    ptk_clear_staging_area(&data->area); /* first, since a kill would leave it behind */
    ptk_image_set_release(&data->splits[TRAINING]);
    ptk_image_set_release(&data->splits[VALIDATION]);
    free(data->range);
    *data = (ptk_image_data){0};
}

/* The readers that take turns on the same samples, and this rank's place among them. */
static ptk_crew find_pool(const ptk_image_data *data, const ptk_crew *crew)
{
    if (data->is_staged)
        return (ptk_crew){.rank = data->node_reader, .size = data->node_readers};
    return (ptk_crew){.rank = crew->rank / data->ranks_per_reader, .size = crew->size / data->ranks_per_reader};
}

/* Each pool draws one order for an epoch. Unstaged, a batch is thus the same on any number of ranks. */
static ptk_status plan_step(const ptk_trainable *model, const ptk_recipe *recipe, const ptk_crew *crew, int64_t step,
                            ptk_share *share)
{
    const ptk_image_data *data = model->data;
    const ptk_crew pool = find_pool(data, crew);
    const int64_t readers = crew->size / data->ranks_per_reader, reader = crew->rank / data->ranks_per_reader;
    const int64_t count = data->splits[TRAINING].count, epoch = (step - 1) / data->steps_per_epoch;
    const int64_t earlier = (step - 1) % data->steps_per_epoch * (recipe->batch_size * pool.size / readers);
    const uint64_t step_key = ptk_mix(ptk_mix_text((uint64_t)recipe->seed, "noise"), (uint64_t)step);
    PTK_TRY(PTK_RESERVE(share->samples, share->capacity, ptk_ceil_div(recipe->batch_size, readers)));
    share->count = 0;
    for (int64_t place = reader; place < recipe->batch_size; place += readers) {
        const int64_t position = (earlier + pool.rank + share->count * pool.size) % count;
        share->samples[share->count++] = (ptk_sample){ptk_recipe_sample(recipe, count, epoch * count + position),
                                                      ptk_mix(step_key, (uint64_t)place)};
    }
    return PTK_OK;
}

static ptk_status plan_validation(const ptk_trainable *model, const ptk_crew *crew, ptk_share *share)
{
    const ptk_image_data *data = model->data;
    const ptk_crew pool = find_pool(data, crew);
    PTK_TRY(PTK_RESERVE(share->samples, share->capacity, ptk_ceil_div(data->validated_here, pool.size)));
    share->count = 0;
    for (int64_t index = pool.rank; index < data->validated_here; index += pool.size)
        share->samples[share->count++] = (ptk_sample){.index = index};
    return PTK_OK;
}

static ptk_status load(void *context, bool validation, const ptk_sample *samples, int64_t count, void **storage)
{
    ptk_image_data *data = context;
    ptk_image_batch *batch;
    PTK_TRY(ptk_image_batch_reuse(storage, &batch));
    return ptk_image_set_load(&data->splits[validation], samples, count, batch);
}

void ptk_image_data_feed(ptk_image_data *data, ptk_trainable *trainable)
{
    trainable->data = data;
    trainable->training_samples = data->totals[TRAINING];
    trainable->validation_samples = data->totals[VALIDATION];
    trainable->data_fingerprint = data->fingerprint;
    trainable->plan = plan_step;
    trainable->plan_validation = plan_validation;
    trainable->load = load;
}
