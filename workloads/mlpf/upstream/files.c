/* Finding the files of a run. */
#include "io/folder.h"
#include "mlpf/upstream/import.h"
#include "mlpf/upstream/layout.h"
#include "mlpf/upstream/parts.h"

#include <stdio.h>
#include <stdlib.h>

#define NUMBERED "checkpoint-"

static bool has_torch_ending(const char *path)
{
    return ptk_path_ends_with(path, ".pth") || ptk_path_ends_with(path, ".pt");
}

/* The step or the epoch, or -1. */
static int64_t number_of(const char *name)
{
    return strncmp(name, NUMBERED, strlen(NUMBERED)) == 0 ? strtoll(name + strlen(NUMBERED), NULL, 10) : -1;
}

typedef struct candidates {
    ptk_path best, latest, other;
    int64_t latest_number;
    int others;
} candidates;

static void consider(candidates *found, const char *folder, const char *name)
{
    const ptk_path path = ptk_run_path(folder, name);
    const int64_t number = number_of(name);
    if (strcmp(name, PTK_UPSTREAM_BEST) == 0) {
        found->best = path;
    } else if (number < 0) {
        found->other = path;
        found->others++;
    } else if (number > found->latest_number ||
               (number == found->latest_number && strcmp(path.text, found->latest.text) > 0)) {
        found->latest = path;
        found->latest_number = number;
    }
}

static ptk_status search(candidates *found, const char *folder)
{
    ptk_folder listing = ptk_folder_open(folder);
    for (const char *name; (name = ptk_folder_next(&listing));)
        if (*name != '.' && has_torch_ending(name))
            consider(found, folder, name);
    return ptk_folder_finish(&listing, PTK_OK, PTK_ERR_INPUT);
}

/* Older runs keep them beside the configuration. */
static ptk_status search_run(candidates *found, const char *folder)
{
    PTK_TRY(search(found, folder));
    return search(found, ptk_run_path(folder, PTK_UPSTREAM_CHECKPOINTS).text);
}

static bool has(const char *folder, const char *name)
{
    return ptk_path_exists(ptk_run_path(folder, name).text);
}

static bool has_side_files(const char *folder)
{
    return has(folder, PTK_UPSTREAM_HYPERPARAMETERS) || has(folder, PTK_UPSTREAM_KWARGS);
}

static bool has_any(const candidates *found)
{
    return *found->best.text || *found->latest.text || found->others;
}

bool ptk_is_upstream_training(const char *folder)
{
    candidates at_top = {0};
    (void)search(&at_top, folder);
    return has_any(&at_top) || has(folder, "history");
}

bool ptk_is_upstream_model(const char *path)
{
    if (!ptk_is_folder(path))
        return has_torch_ending(path) || ptk_looks_like_torch_file(path);
    if (has(path, PTK_RUN_WEIGHTS) || has(path, PTK_RUN_DESCRIPTION))
        return false;
    candidates found = {0};
    (void)search_run(&found, path); /* the folder's reader reports it */
    return has_side_files(path) || has_any(&found);
}

ptk_status ptk_upstream_find_checkpoint(const char *path, bool latest, ptk_path *out)
{
    snprintf(out->text, sizeof out->text, "%s", path);
    if (!ptk_is_folder(path))
        return PTK_OK;
    candidates found = {0};
    PTK_TRY(search_run(&found, path));
    if (*found.latest.text && (latest || !*found.best.text))
        *out = found.latest;
    else if (*found.best.text)
        *out = found.best;
    else if (found.others == 1)
        *out = found.other;
    else if (found.others)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s has %d checkpoints, and their names do not tell the latest. Give one of them", path,
                        found.others);
    else
        return ptk_fail(PTK_ERR_INPUT, "%s has no .pth file. Copy or download its " PTK_UPSTREAM_CHECKPOINTS "/ too",
                        path);
    return PTK_OK;
}

static ptk_status interpret(const char *folder, const char *name, const json_t *configuration, json_t *clues)
{
    json_object_set_new(clues, PTK_CLUE_SOURCE, json_string(name));
    const ptk_status status = ptk_upstream_read_configuration(configuration, clues);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s", ptk_run_path(folder, name).text);
}

/* Early runs have only their command line in the JSON file. It names the dataset, which their pickle does not. */
static ptk_status interpret_pickle(const char *folder, const json_t *command_line, json_t *clues)
{
    json_t *kwargs;
    PTK_TRY(ptk_pickle_load_as_json(ptk_run_path(folder, PTK_UPSTREAM_KWARGS).text, &kwargs));
    if (!json_object_get(kwargs, "dataset"))
        json_object_set(kwargs, "dataset", json_object_get(command_line, "dataset"));
    const ptk_status status = interpret(folder, PTK_UPSTREAM_KWARGS, kwargs, clues);
    json_decref(kwargs);
    return status;
}

ptk_status ptk_upstream_read_side_files(const char *checkpoint, json_t *clues)
{
    const ptk_path beside = ptk_folder_of(checkpoint),
                   folder = has_side_files(beside.text) ? beside : ptk_run_folder_of(checkpoint);
    json_t *hyperparameters = NULL;
    if (has(folder.text, PTK_UPSTREAM_HYPERPARAMETERS))
        PTK_TRY(ptk_json_load(ptk_run_path(folder.text, PTK_UPSTREAM_HYPERPARAMETERS).text, &hyperparameters));
    ptk_status status = PTK_OK;
    if (json_is_object(json_object_get(hyperparameters, "model")))
        status = interpret(folder.text, PTK_UPSTREAM_HYPERPARAMETERS, hyperparameters, clues);
    else if (has(folder.text, PTK_UPSTREAM_KWARGS))
        status = interpret_pickle(folder.text, hyperparameters, clues);
    json_decref(hyperparameters);
    return status;
}
