#include "train/dashboard.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "io/file.h"
#include "io/folder.h"
#include "io/tensorboard.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* TensorBoard reads the files that have "tfevents" in their names. The stamp is the job's start in microseconds. */
#define NAME_PREFIX "events.out.tfevents."
#define NAME_FORMAT NAME_PREFIX "%016" PRId64 ".partikern"
#define STAMP_LIMIT INT64_C(10000000000000000)

enum { NAME_SIZE = 64 };

static ptk_path path_of(const char *files, int64_t stamp)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, NAME_FORMAT, stamp);
    return ptk_run_path(files, name);
}

/* Negative for any name but one that we would write. */
static int64_t stamp_of(const char *name)
{
    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
        return -1;
    const int64_t stamp = strtoll(name + strlen(NAME_PREFIX), NULL, 10);
    char canonical[NAME_SIZE];
    snprintf(canonical, sizeof canonical, NAME_FORMAT, stamp);
    return stamp < STAMP_LIMIT && strcmp(canonical, name) == 0 ? stamp : -1;
}

typedef ptk_status (*file_visitor)(const char *path, int64_t stamp, void *self);

static ptk_status visit_files(const char *files, file_visitor visit, void *self)
{
    ptk_folder listing = ptk_folder_open(files);
    ptk_status status = PTK_OK;
    for (const char *name; status == PTK_OK && (name = ptk_folder_next(&listing));) {
        const int64_t stamp = stamp_of(name);
        if (stamp >= 0)
            status = visit(path_of(files, stamp).text, stamp, self);
    }
    return ptk_folder_finish(&listing, status, PTK_ERR_SYSTEM);
}

typedef struct restart {
    int64_t last_step, stamp;
} restart;

static ptk_status take_over_file(const char *path, int64_t stamp, void *self)
{
    restart *next = self;
    next->stamp = ptk_max(next->stamp, stamp + 1); /* this host's clock may be behind that of the last job's */
    uint64_t kept;
    PTK_TRY(ptk_tensorboard_measure(path, next->last_step, &kept));
    return truncate(path, (off_t)kept) == 0 ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "continue", path);
}

static ptk_status write_events(ptk_dashboard *dashboard)
{
    const size_t size = dashboard->unwritten.size;
    dashboard->unwritten.size = 0;
    PTK_TRY(dashboard->unwritten.status);
    if (fwrite(dashboard->unwritten.data, 1, size, dashboard->file) != size || fflush(dashboard->file) != 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "write", dashboard->path.text);
    return PTK_OK;
}

ptk_status ptk_dashboard_open(ptk_dashboard *dashboard, const char *folder, int64_t last_step)
{
    const ptk_path files = ptk_run_path(folder, PTK_RUN_TENSORBOARD);
    const double now = ptk_read_clock(CLOCK_REALTIME);
    restart next = {last_step, (int64_t)(now * 1e6)};
    PTK_TRY(ptk_make_folder(files.text));
    PTK_TRY(visit_files(files.text, take_over_file, &next));
    dashboard->path = path_of(files.text, next.stamp);
    dashboard->file = fopen(dashboard->path.text, "wbxe");
    if (!dashboard->file)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "create", dashboard->path.text);
    ptk_tensorboard_put_start(&dashboard->unwritten, now, last_step + 1);
    PTK_TRY(write_events(dashboard));
    return ptk_sync_folder(files.text);
}

void ptk_dashboard_close(ptk_dashboard *dashboard)
{
    if (dashboard->file)
        fclose(dashboard->file);
    ptk_byte_buffer_release(&dashboard->unwritten);
    *dashboard = (ptk_dashboard){0};
}

static ptk_status put_group_loss(ptk_dashboard *dashboard, double time, int64_t step, const char *group, json_t *loss)
{
    json_t *tagged = json_pack("{s:{s:O*}}", "groups", group, loss);
    if (!tagged)
        return ptk_fail(PTK_ERR_MEMORY, "cannot log the loss of the group %s", group);
    ptk_tensorboard_put_scalars(&dashboard->unwritten, time, step, tagged);
    json_decref(tagged);
    return PTK_OK;
}

ptk_status ptk_dashboard_append(ptk_dashboard *dashboard, const json_t *line)
{
    const double now = ptk_read_clock(CLOCK_REALTIME);
    const int64_t step = json_integer_value(json_object_get(line, "step"));
    const char *group = json_string_value(json_object_get(line, "group"));
    ptk_tensorboard_put_scalars(&dashboard->unwritten, now, step, line);
    if (group)
        PTK_TRY(put_group_loss(dashboard, now, step, group, json_object_get(line, "loss")));
    return write_events(dashboard);
}

ptk_status ptk_dashboard_sync(ptk_dashboard *dashboard)
{
    return fsync(fileno(dashboard->file)) == 0 ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "write", dashboard->path.text);
}

static ptk_status remove_file(const char *path, int64_t stamp, void *self)
{
    (void)stamp, (void)self;
    return unlink(path) == 0 ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "remove", path);
}

ptk_status ptk_dashboard_remove(const char *folder)
{
    return visit_files(ptk_run_path(folder, PTK_RUN_TENSORBOARD).text, remove_file, NULL);
}
