/* The files are written to a draft folder, and then put in place. */
#include "mlpf/export/run_files.h"

#include "base/arithmetic.h"
#include "io/folder.h"
#include "io/yaml.h"
#include "mlpf/upstream/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *const SIDE_FILES[] = {PTK_UPSTREAM_HYPERPARAMETERS, PTK_UPSTREAM_YAML, PTK_UPSTREAM_KWARGS};

static ptk_path checkpoint_path(const char *folder, int64_t step)
{
    char name[64];
    snprintf(name, sizeof name, PTK_UPSTREAM_CHECKPOINTS "/checkpoint-%02" PRId64 ".pth", step);
    return ptk_run_path(folder, name);
}

static ptk_status write_side_files(const char *folder, const ptk_mlpf_source *source, const ptk_mlpf_config *config,
                                   json_t *configuration)
{
    PTK_TRY(ptk_yaml_save(ptk_run_path(folder, PTK_UPSTREAM_YAML).text, configuration));
    PTK_TRY(ptk_upstream_save_kwargs(ptk_run_path(folder, PTK_UPSTREAM_KWARGS).text, config, configuration));
    json_t *counted =
        json_pack("{s:I}", "num_mlpf_params", (json_int_t)ptk_upstream_count_trainable(source->state.parameters));
    const ptk_status status = json_object_update(counted, configuration) == 0
                                  ? ptk_json_save(ptk_run_path(folder, PTK_UPSTREAM_HYPERPARAMETERS).text, counted)
                                  : ptk_fail(PTK_ERR_MEMORY, "cannot describe the model in upstream's terms");
    json_decref(counted);
    return status;
}

static ptk_status write_files(const char *folder, const ptk_mlpf_source *source, const ptk_mlpf_config *config)
{
    PTK_TRY(ptk_make_folder(ptk_run_path(folder, PTK_UPSTREAM_CHECKPOINTS).text));
    PTK_TRY(ptk_upstream_save_checkpoint(checkpoint_path(folder, source->state.progress.step).text, source, config));
    json_t *configuration;
    ptk_status status = ptk_upstream_configuration(config, &source->recipe, &configuration);
    if (status == PTK_OK)
        status = write_side_files(folder, source, config, configuration);
    json_decref(configuration);
    return status;
}

static ptk_status remove_checkpoints(const char *folder)
{
    const ptk_path checkpoints = ptk_run_path(folder, PTK_UPSTREAM_CHECKPOINTS);
    ptk_folder listing = ptk_folder_open(checkpoints.text);
    ptk_status status = PTK_OK;
    for (const char *name; status == PTK_OK && (name = ptk_folder_next(&listing));) {
        const ptk_path path = ptk_run_path(checkpoints.text, name);
        if (ptk_path_ends_with(name, ".pth") && unlink(path.text) != 0)
            status = ptk_fail_errno(PTK_ERR_SYSTEM, "remove", path.text);
    }
    return ptk_folder_finish(&listing, status, PTK_ERR_SYSTEM);
}

static void remove_draft(const char *draft, int64_t step)
{
    for (int f = 0; f < PTK_COUNT(SIDE_FILES); f++)
        unlink(ptk_run_path(draft, SIDE_FILES[f]).text);
    unlink(checkpoint_path(draft, step).text);
    rmdir(ptk_run_path(draft, PTK_UPSTREAM_CHECKPOINTS).text);
    rmdir(draft);
}

static ptk_status move(const char *from, const char *to)
{
    return rename(from, to) == 0 ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "write", to);
}

/* The old weights go first and the new ones come last, so none ever lie beside another model's configuration. */
static ptk_status move_files(const char *draft, const char *folder, int64_t step)
{
    const ptk_path checkpoints = ptk_run_path(folder, PTK_UPSTREAM_CHECKPOINTS);
    PTK_TRY(ptk_make_folder(checkpoints.text));
    PTK_TRY(remove_checkpoints(folder));
    PTK_TRY(ptk_sync_folder(checkpoints.text));
    for (int f = 0; f < PTK_COUNT(SIDE_FILES); f++)
        PTK_TRY(move(ptk_run_path(draft, SIDE_FILES[f]).text, ptk_run_path(folder, SIDE_FILES[f]).text));
    PTK_TRY(ptk_sync_folder(folder));
    PTK_TRY(move(checkpoint_path(draft, step).text, checkpoint_path(folder, step).text));
    return ptk_sync_folder(checkpoints.text);
}

static ptk_status move_folder(const char *draft, const char *folder)
{
    PTK_TRY(move(draft, folder));
    return ptk_sync_folder(ptk_run_path(folder, "..").text);
}

/* Within a folder that exists, which may be a file system of its own, and else beside it. */
static ptk_status name_draft(const char *folder, bool exists, ptk_path *draft)
{
    int length = (int)strnlen(folder, sizeof draft->text);
    while (length > 0 && folder[length - 1] == '/')
        length--;
    const int needed = snprintf(draft->text, sizeof draft->text, "%.*s%s.%ld.partial", length, folder,
                                exists ? "/export" : "", (long)getpid());
    if (needed >= (int)sizeof draft->text || !*checkpoint_path(draft->text, INT64_MAX).text)
        return ptk_fail(PTK_ERR_ARGUMENT, "the path %.40s... is too long. Choose a shorter one", folder);
    return PTK_OK;
}

ptk_status ptk_mlpf_export_run(const ptk_mlpf_source *source, const ptk_mlpf_handover *handover, const char *folder)
{
    const int64_t step = source->state.progress.step;
    const bool exists = ptk_path_exists(folder);
    if (exists && !ptk_is_folder(folder))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s is a file, and a run directory is a folder. Choose another --out",
                        folder);
    ptk_path draft;
    PTK_TRY(name_draft(folder, exists, &draft));
    ptk_status status = write_files(draft.text, source, &handover->config);
    if (status == PTK_OK)
        status = exists ? move_files(draft.text, folder, step) : move_folder(draft.text, folder);
    remove_draft(draft.text, step);
    return status;
}
