#include "mlpf/data/parquet_dataset.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "io/window_order.h"
#include "mlpf/data/parquet_cache.h"
#include "mlpf/data/parquet_files.h"
#include "mlpf/data/splits.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* These decide the order of training, so a run resumes as it would have gone on only while they stay. */
enum { WINDOW_ELEMENTS = 400000, MIN_WINDOW_PARTS = 4, MAX_WINDOW_PARTS = 64 };
enum { FILES_PER_TEST_FILE = 10 };

typedef struct parquet_dataset {
    ptk_dataset base;
    bool hits;
    ptk_parquet_files files;
    ptk_parquet_index index;
    ptk_parquet_cache *cache;
    ptk_window_order order;
} parquet_dataset;

static ptk_status read_event(ptk_dataset *base, int64_t index, ptk_event *event)
{
    return ptk_parquet_cache_read(((parquet_dataset *)base)->cache, index, event);
}

static int64_t estimate_length(const ptk_dataset *base, int64_t index)
{
    return ((const parquet_dataset *)base)->index.lengths[index];
}

static int64_t shuffle(ptk_dataset *base, uint64_t key, int64_t position)
{
    return ptk_window_order_at(&((parquet_dataset *)base)->order, key, position);
}

static void close_dataset(ptk_dataset *base)
{
    parquet_dataset *dataset = (parquet_dataset *)base;
    ptk_window_order_release(&dataset->order);
    ptk_parquet_cache_destroy(dataset->cache);
    ptk_parquet_index_release(&dataset->index);
    ptk_parquet_files_release(&dataset->files);
    free(dataset);
}

static const char *resolve(const char *path, char whole[PATH_MAX])
{
    return realpath(path, whole) ? whole : path;
}

/* Whole paths are used, so that it does not matter from where the dataset is named. */
static void name_dataset(parquet_dataset *dataset, const char *path)
{
    char whole[PATH_MAX];
    const char *resolved = resolve(path, whole), *slash = strrchr(resolved, '/');
    snprintf(dataset->base.name, sizeof dataset->base.name, "%.240s%s", slash ? slash + 1 : resolved,
             dataset->hits ? PTK_HITS_SUFFIX : "");
}

static ptk_detector guess_detector(const parquet_dataset *dataset)
{
    char whole[PATH_MAX];
    if (ptk_path_suggests_cld(resolve(dataset->files.paths[0], whole)))
        return dataset->hits ? PTK_DETECTOR_CLD_HITS : PTK_DETECTOR_CLD;
    return dataset->hits ? PTK_DETECTOR_CLIC_HITS : PTK_DETECTOR_CLIC;
}

/* As upstream does, the last tenth of the files is for testing; but only if that comes to a whole file. */
static ptk_status choose_files(ptk_dataset *base, int64_t files, const char *split, int64_t *first, int64_t *end)
{
    const int64_t held_out = files < FILES_PER_TEST_FILE ? 0 : ptk_ceil_div(files, FILES_PER_TEST_FILE);
    PTK_TRY(ptk_dataset_add_split(base, "train"));
    if (held_out > 0)
        PTK_TRY(ptk_dataset_add_split(base, "test"));
    PTK_TRY(ptk_dataset_add_split(base, "all"));
    PTK_TRY(ptk_dataset_choose_split(base, split));
    const char *chosen = base->split_names[base->split];
    *first = strcmp(chosen, "test") == 0 ? files - held_out : 0;
    *end = strcmp(chosen, "train") == 0 ? files - held_out : files;
    return PTK_OK;
}

static ptk_status index_file(parquet_dataset *dataset, int64_t number, bool partial, ptk_parquet_source *source)
{
    ptk_parquet_file *file;
    const ptk_status status = ptk_parquet_open(dataset->files.paths[number], &file);
    if (status == PTK_ERR_INPUT && partial) {
        dataset->base.shards_left_out++;
        return PTK_OK;
    }
    PTK_TRY(status);
    if (dataset->base.shards++ == 0)
        dataset->hits |= ptk_parquet_has_only_hits(file);
    PTK_TRY(ptk_parquet_source_adopt(source, file, dataset->hits));
    return ptk_parquet_index_add(&dataset->index, source, number);
}

static ptk_status index_split(parquet_dataset *dataset, const char *split, bool partial)
{
    int64_t first, end;
    PTK_TRY(choose_files(&dataset->base, dataset->files.count, split, &first, &end));
    ptk_parquet_source source = {0};
    ptk_status status = PTK_OK;
    for (int64_t number = first; status == PTK_OK && number < end; number++)
        status = index_file(dataset, number, partial, &source);
    ptk_parquet_source_release(&source);
    return status;
}

/* Tracks are widened to match clusters, even if no event has one. */
static int count_features(const parquet_dataset *dataset)
{
    const int64_t *widths = dataset->index.widths;
    return (int)ptk_max(widths[0], widths[1] ? widths[1] : ptk_detector_layout(dataset->base.detector)->features);
}

static ptk_status open_split(parquet_dataset *dataset, const char *path, const char *split, bool partial)
{
    ptk_dataset *base = &dataset->base;
    const ptk_parquet_index *index = &dataset->index;
    name_dataset(dataset, path);
    PTK_TRY(ptk_parquet_files_list(path, &dataset->files));
    PTK_TRY(index_split(dataset, split, partial));
    if (index->events == 0)
        return ptk_fail(PTK_ERR_INPUT, "split '%s' of %s has no event with %s; choose another split or dataset",
                        base->split_names[base->split], path, dataset->hits ? "hits" : "tracks or clusters");
    base->events = index->events;
    base->detector = guess_detector(dataset);
    base->is_detector_guessed = true;
    base->features = count_features(dataset);
    base->fingerprint = ptk_mix(index->fingerprint, dataset->hits);
    const int64_t window = ptk_max(MIN_WINDOW_PARTS, ptk_min(MAX_WINDOW_PARTS, WINDOW_ELEMENTS / index->most_elements));
    PTK_TRY(ptk_window_order_start(&dataset->order, index->starts, index->part_count, window));
    return ptk_parquet_cache_create(index, dataset->files.paths, dataset->hits, base->features, window,
                                    &dataset->cache);
}

ptk_status ptk_parquet_dataset_open(const char *path, const char *split, bool hits, bool partial, ptk_dataset **out)
{
    parquet_dataset *dataset;
    PTK_TRY(PTK_ALLOCATE(dataset, 1));
    dataset->hits = hits;
    dataset->base = (ptk_dataset){.format = "parquet",
                                  .read = read_event,
                                  .estimate_length = estimate_length,
                                  .shuffle = shuffle,
                                  .close = close_dataset};
    const ptk_status status = open_split(dataset, path, split, partial);
    if (status == PTK_OK)
        *out = &dataset->base;
    else
        close_dataset(&dataset->base);
    return status;
}
