#include "mlpf/evaluation/files.h"

#include "io/file.h"
#include "mlpf/predictions/reader.h"

#include <string.h>

/* Ranks take whole files where there are this many for each, so that none opens them all. Else they take row groups. */
enum { FILES_FOR_EACH_RANK = 8 };

typedef struct sweep {
    ptk_tally *tally;
    const ptk_prediction_files *files;
    ptk_funnel *funnel;
    ptk_prediction_reader *reader;
    bool deals_files;
    int64_t dealt;
} sweep;

static ptk_status settle_detector(const char *path, ptk_detector asked, ptk_detector *noted)
{
    if (asked == PTK_DETECTOR_UNKNOWN && *noted == PTK_DETECTOR_UNKNOWN)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s does not name its detector. Give --detector cms, clic or cld", path);
    if (asked == PTK_DETECTOR_UNKNOWN)
        return PTK_OK;
    if (*noted != PTK_DETECTOR_UNKNOWN && (asked == PTK_DETECTOR_CMS) != (*noted == PTK_DETECTOR_CMS))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s holds predictions for %s, but --detector is %s", path,
                        ptk_detector_names[*noted], ptk_detector_names[asked]);
    *noted = asked;
    return PTK_OK;
}

ptk_status ptk_prediction_files_open(const char *path, ptk_detector detector, ptk_prediction_files *files)
{
    PTK_TRY(ptk_parquet_files_list(path, &files->list));
    if (files->list.count == 0)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s holds no .parquet file. Upstream has a folder for each sample: name that one", path);
    const char *first = files->list.paths[0];
    if (ptk_path_ends_with(first, ".csv") || ptk_path_ends_with(first, ".safetensors"))
        return ptk_fail(PTK_ERR_INPUT,
                        "%s has no true particles to compare with. Let `infer` write a .parquet file, or for jets a "
                        ".safetensors file",
                        first);
    ptk_parquet_file *file;
    PTK_TRY(ptk_parquet_open(first, &file));
    files->provenance = ptk_provenance_read(file);
    files->has_plain_lists = ptk_has_plain_lists(file);
    files->checksum = ptk_parquet_checksum(file);
    const ptk_status status = ptk_check_predictions(file);
    ptk_parquet_close(file);
    return status == PTK_OK ? settle_detector(path, detector, &files->provenance.detector) : status;
}

void ptk_prediction_files_release(ptk_prediction_files *files)
{
    ptk_parquet_files_release(&files->list);
}

static ptk_status add_event(void *tally, const ptk_prediction *event)
{
    return ptk_tally_add(tally, event);
}

/* Whether the next piece of work is this rank's. A round ends when each has had one. */
static bool take_turn(sweep *self)
{
    const ptk_crew *crew = ptk_funnel_crew(self->funnel);
    const int64_t turn = self->dealt++;
    if (turn > 0 && turn % crew->size == 0)
        ptk_funnel_end_round(self->funnel);
    return turn % crew->size == crew->rank && ptk_funnel_is_flowing(self->funnel);
}

/* NULL if they may be pooled. */
static const char *find_difference(const ptk_prediction_files *first, const ptk_parquet_file *file,
                                   const ptk_provenance *own)
{
    if (ptk_has_plain_lists(file) != first->has_plain_lists)
        return "layouts";
    if (strcmp(own->weights, first->provenance.weights) != 0)
        return "models";
    if (strcmp(own->split, first->provenance.split) != 0)
        return "splits";
    return ptk_is_toy_name(own->dataset) != ptk_is_toy_name(first->provenance.dataset) ? "kinds of data" : NULL;
}

static ptk_status add_groups(sweep *self, ptk_parquet_file *file)
{
    const ptk_provenance own = ptk_provenance_read(file);
    const char *difference = find_difference(self->files, file, &own);
    if (difference)
        return ptk_fail(PTK_ERR_INPUT, "%s and %s have different %s, so they are not one sample. Name them one by one",
                        self->files->list.paths[0], ptk_parquet_path(file), difference);
    for (int64_t group = 0; group < ptk_parquet_group_count(file); group++) {
        if (!self->deals_files && !take_turn(self))
            continue;
        self->tally->counts.foreign_groups += strcmp(own.dataset, self->files->provenance.dataset) != 0;
        PTK_TRY(ptk_prediction_read(self->reader, file, group, add_event, self->tally));
    }
    return PTK_OK;
}

static ptk_status add_files(sweep *self)
{
    for (int64_t f = 0; f < self->files->list.count && ptk_funnel_is_flowing(self->funnel); f++) {
        if (self->deals_files && !take_turn(self))
            continue;
        ptk_parquet_file *file;
        PTK_TRY(ptk_parquet_open(self->files->list.paths[f], &file));
        const ptk_status status = add_groups(self, file);
        ptk_parquet_close(file);
        PTK_TRY(status);
    }
    return PTK_OK;
}

ptk_status ptk_tally_files(ptk_tally *tally, const ptk_prediction_files *files, ptk_funnel *funnel)
{
    sweep self = {.tally = tally,
                  .files = files,
                  .funnel = funnel,
                  .deals_files = files->list.count >= (int64_t)FILES_FOR_EACH_RANK * ptk_funnel_crew(funnel)->size};
    PTK_TRY(ptk_prediction_reader_create(tally->detector, &self.reader));
    const ptk_status status = add_files(&self);
    ptk_prediction_reader_destroy(self.reader);
    return status;
}
