#include "train/run.h"

#include "base/arithmetic.h"
#include "io/file.h"
#include "io/folder.h"
#include "train/dashboard.h"
#include "train/weights.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEP_PREFIX "step-"
#define STEP_FORMAT STEP_PREFIX "%08" PRId64 ".safetensors"

ptk_path ptk_run_path(const char *folder, const char *name)
{
    ptk_path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", folder, name) >= (int)sizeof path.text)
        *path.text = 0;
    return path;
}

ptk_path ptk_run_checkpoint_path(const char *folder, int64_t step)
{
    char name[64];
    snprintf(name, sizeof name, PTK_RUN_CHECKPOINTS "/" STEP_FORMAT, step);
    return ptk_run_path(folder, name);
}

ptk_path ptk_folder_of(const char *file)
{
    ptk_path copy, folder;
    snprintf(copy.text, sizeof copy.text, "%s", file);
    snprintf(folder.text, sizeof folder.text, "%s", dirname(copy.text));
    return folder;
}

/* The path is tried as it is written first, since the checkpoints' folder may be a link to another disk. */
ptk_path ptk_run_folder_of(const char *file)
{
    const ptk_path folder = ptk_folder_of(file),
                   parents[] = {ptk_folder_of(folder.text), ptk_run_path(folder.text, "..")};
    for (int p = 0; p < PTK_COUNT(parents); p++)
        if (ptk_is_same_file(folder.text, ptk_run_path(parents[p].text, PTK_RUN_CHECKPOINTS).text))
            return parents[p];
    return folder;
}

ptk_status ptk_run_open_weights(const char *path, ptk_safetensors **out)
{
    *out = NULL;
    if (!ptk_is_folder(path))
        return ptk_safetensors_open(path, out);
    const ptk_path weights = ptk_run_path(path, PTK_RUN_WEIGHTS);
    if (!ptk_path_exists(weights.text))
        return ptk_fail(PTK_ERR_INPUT, "%s has no " PTK_RUN_WEIGHTS ". Give a run that has reached a checkpoint", path);
    return ptk_safetensors_open(weights.text, out);
}

/* -1 for any name but one that we would write. */
static int64_t step_of(const char *name)
{
    if (strncmp(name, STEP_PREFIX, strlen(STEP_PREFIX)) != 0)
        return -1;
    const int64_t step = strtoll(name + strlen(STEP_PREFIX), NULL, 10);
    char canonical[64];
    snprintf(canonical, sizeof canonical, STEP_FORMAT, step);
    return strcmp(canonical, name) == 0 ? step : -1;
}

static int64_t latest_before(ptk_folder *checkpoints, int64_t step)
{
    int64_t latest = -1;
    for (const char *name; (name = ptk_folder_next(checkpoints));)
        if (step_of(name) < step)
            latest = ptk_max(latest, step_of(name));
    return latest;
}

ptk_status ptk_run_find_checkpoint(const char *folder, int64_t step, int64_t *out)
{
    const ptk_path path = ptk_run_path(folder, PTK_RUN_CHECKPOINTS);
    ptk_folder checkpoints = ptk_folder_open(path.text);
    *out = latest_before(&checkpoints, step);
    return ptk_folder_finish(&checkpoints, PTK_OK, PTK_ERR_SYSTEM);
}

int64_t ptk_run_checkpoint_before(const char *folder, int64_t step)
{
    const ptk_path path = ptk_run_path(folder, PTK_RUN_CHECKPOINTS);
    ptk_folder checkpoints = ptk_folder_open(path.text);
    const int64_t latest = latest_before(&checkpoints, step);
    ptk_folder_close(&checkpoints);
    return latest;
}

static ptk_status remove_file(const ptk_path path)
{
    return unlink(path.text) == 0 || errno == ENOENT ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "remove", path.text);
}

ptk_status ptk_run_prune(const char *folder, int64_t step, int64_t keep)
{
    for (int64_t at = step + 1, seen = 0;;) {
        PTK_TRY(ptk_run_find_checkpoint(folder, at, &at));
        if (at < 0)
            return PTK_OK;
        if (++seen > keep)
            PTK_TRY(remove_file(ptk_run_checkpoint_path(folder, at)));
    }
}

/* In an order that leaves a run that resumes, wherever it is cut short. */
static ptk_status remove_run(const char *folder)
{
    PTK_TRY(remove_file(ptk_run_path(folder, PTK_RUN_WEIGHTS)));
    PTK_TRY(ptk_run_prune(folder, INT64_MAX - 1, 0));
    PTK_TRY(remove_file(ptk_run_path(folder, PTK_RUN_BEST)));
    PTK_TRY(ptk_dashboard_remove(folder));
    PTK_TRY(remove_file(ptk_run_path(folder, PTK_RUN_MLLOG)));
    PTK_TRY(remove_file(ptk_run_path(folder, PTK_RUN_METRICS)));
    return remove_file(ptk_run_path(folder, PTK_RUN_DESCRIPTION));
}

/* With no checkpoint a run starts afresh, which must not overwrite results. */
static ptk_status check_nothing_is_lost(const char *folder)
{
    int64_t latest;
    PTK_TRY(ptk_run_find_checkpoint(folder, INT64_MAX, &latest));
    const bool is_described = ptk_path_exists(ptk_run_path(folder, PTK_RUN_DESCRIPTION).text);
    const bool has_checkpoint = latest >= 0;
    const bool has_weights = ptk_path_exists(ptk_run_path(folder, PTK_RUN_WEIGHTS).text);
    if (!is_described && (has_checkpoint || has_weights || ptk_path_exists(ptk_run_path(folder, PTK_RUN_METRICS).text)))
        return ptk_fail(PTK_ERR_INPUT,
                        "%s holds results but no " PTK_RUN_DESCRIPTION ", so it cannot resume. Restore "
                        "that file, choose another --out, or start again with --force",
                        folder);
    if (has_weights && !has_checkpoint)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s has weights but no checkpoint, and starting afresh would overwrite them. "
                        "Restore " PTK_RUN_CHECKPOINTS "/, choose another --out, or start again with --force",
                        folder);
    return PTK_OK;
}

static ptk_status check_unused(const char *folder)
{
    ptk_folder listing = ptk_folder_open(folder);
    bool is_used = false;
    for (const char *name; !is_used && (name = ptk_folder_next(&listing));)
        is_used = strcmp(name, PTK_RUN_LOCK) != 0;
    PTK_TRY(ptk_folder_finish(&listing, PTK_OK, PTK_ERR_SYSTEM));
    if (is_used)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "%s exists. Continue it with --resume, replace it with --force, or choose "
                        "another --out",
                        folder);
    return PTK_OK;
}

static ptk_status prepare_folder(const char *folder, ptk_run_mode mode)
{
    if (mode == PTK_RUN_NEW)
        PTK_TRY(check_unused(folder));
    PTK_TRY(mode == PTK_RUN_REPLACE ? remove_run(folder) : check_nothing_is_lost(folder));
    const ptk_path checkpoints = ptk_run_path(folder, PTK_RUN_CHECKPOINTS);
    ptk_remove_partial_files(folder);
    ptk_remove_partial_files(checkpoints.text);
    return ptk_make_folder(checkpoints.text);
}

static ptk_status check_is_no_file(const char *folder)
{
    if (ptk_path_exists(folder) && !ptk_is_folder(folder))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s is not a folder. Choose another --out", folder);
    return PTK_OK;
}

ptk_status ptk_run_check_claimable(const char *folder, ptk_run_mode mode)
{
    PTK_TRY(check_is_no_file(folder));
    if (!ptk_is_folder(folder))
        return ptk_check_can_create(folder);
    ptk_run_lock *lock;
    PTK_TRY(ptk_run_lock_folder(folder, PTK_LEASE_SECONDS, &lock));
    ptk_run_unlock(lock);
    return mode == PTK_RUN_NEW ? check_unused(folder) : PTK_OK;
}

ptk_status ptk_run_claim(const char *folder, ptk_run_mode mode, ptk_run_lock **lock)
{
    *lock = NULL;
    PTK_TRY(check_is_no_file(folder));
    PTK_TRY(ptk_make_folder(folder));
    PTK_TRY(ptk_run_lock_folder(folder, PTK_LEASE_SECONDS, lock));
    const ptk_status status = prepare_folder(folder, mode);
    if (status != PTK_OK) {
        ptk_run_unlock(*lock);
        *lock = NULL;
    }
    return status;
}

ptk_status ptk_run_read_description(const char *folder, json_t **out)
{
    *out = NULL;
    const ptk_path path = ptk_run_path(folder, PTK_RUN_DESCRIPTION);
    if (!ptk_path_exists(path.text))
        return PTK_OK;
    PTK_TRY(ptk_json_load(path.text, out));
    const json_t *version = json_object_get(*out, "format_version");
    ptk_status status = version ? ptk_check_format(path.text, json_integer_value(version)) : PTK_OK;
    if (status == PTK_OK && (!version || !json_is_object(json_object_get(*out, "settings"))))
        status = ptk_fail(PTK_ERR_INPUT, "%s does not describe a run. Restore it, or choose another folder", path.text);
    if (status != PTK_OK) {
        json_decref(*out);
        *out = NULL;
    }
    return status;
}

ptk_status ptk_run_share_description(ptk_crew *crew, const char *folder, json_t **out)
{
    *out = NULL;
    PTK_TRY(ptk_crew_agree(crew, folder && crew->rank == 0 ? ptk_run_read_description(folder, out) : PTK_OK));
    return ptk_crew_share_json(crew, out, 0);
}

ptk_status ptk_run_write_description(const char *folder, const json_t *description)
{
    json_t *versioned = json_pack("{s:i}", "format_version", PTK_RUN_FORMAT);
    const ptk_status status = json_object_update(versioned, (json_t *)description) == 0
                                  ? ptk_json_save(ptk_run_path(folder, PTK_RUN_DESCRIPTION).text, versioned)
                                  : ptk_fail(PTK_ERR_MEMORY, "cannot describe the run");
    json_decref(versioned);
    return status;
}

static ptk_status check_unchanged(const char *folder, const char *what, const json_t *stored, const json_t *wanted)
{
    const bool are_numbers = json_is_number(stored) && json_is_number(wanted);
    if (json_equal(stored, wanted) || (are_numbers && json_typeof(stored) != json_typeof(wanted) &&
                                       json_number_value(stored) == json_number_value(wanted)))
        return PTK_OK;
    const size_t style = JSON_ENCODE_ANY | JSON_REAL_PRECISION(12);
    char *old = json_dumps(stored, style), *new = json_dumps(wanted, style);
    ptk_set_message("%s was started with %s %s, and cannot resume with %s. Leave it as it was, or start again with "
                    "--force or another --out",
                    folder, what, old ? old : "unset", new ? new : "none");
    free(old);
    free(new);
    return PTK_ERR_ARGUMENT;
}

ptk_status ptk_run_check_workload(const char *folder, const json_t *stored, const char *workload)
{
    json_t *wanted = json_string(workload);
    const ptk_status status =
        stored ? check_unchanged(folder, "workload", json_object_get(stored, "workload"), wanted) : PTK_OK;
    json_decref(wanted);
    return status;
}

ptk_status ptk_run_check_resumable(const char *folder, const json_t *stored, const json_t *wanted,
                                   const ptk_setting *const *tables)
{
    static const char *const IDENTITY[] = {"workload", "data", "preset"};
    for (int i = 0; i < PTK_COUNT(IDENTITY); i++)
        PTK_TRY(check_unchanged(folder, IDENTITY[i], json_object_get(stored, IDENTITY[i]),
                                json_object_get(wanted, IDENTITY[i])));
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(stored, "settings"), key, value) {
        const ptk_setting *setting = ptk_settings_find(tables, key);
        if (!setting || !setting->adjustable)
            PTK_TRY(check_unchanged(folder, key, value, json_object_get(json_object_get(wanted, "settings"), key)));
    }
    return PTK_OK;
}
