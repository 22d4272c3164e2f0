#include "mlperf/data/copier.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "io/input.h"
#include "io/tar.h"
#include "mlperf/data/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20, MOST_THREADS = 16 };
/* Beside the samples: the name and the source of each, both ended by NUL. All ranks of a node append to it. */
static const char ORIGINS[] = ".origins";

/* A sample is not opened, which on a shared file system costs more than asking for its size. */
ptk_status ptk_measure_entry(const ptk_listing *from, int64_t index, double *bytes)
{
    const ptk_path path = ptk_listed_path(from, index);
    struct stat facts;
    if (stat(path.text, &facts) != 0)
        return ptk_fail_errno(PTK_ERR_INPUT, "read", path.text);
    uint64_t own = (uint64_t)facts.st_size;
    if (ptk_is_archive_name(from->names[index]))
        PTK_TRY(ptk_measure_unpacked(path.text, &own));
    *bytes += (double)own;
    return PTK_OK;
}

/* One split's. */
typedef struct copying {
    ptk_copier *copier;
    ptk_copy_order order;
    ptk_path folder;
    int origins;
    atomic_llong next;
} copying;

struct ptk_copier {
    copying splits[PTK_SPLITS];
    pthread_t threads[MOST_THREADS];
    int started;
    atomic_bool has_advanced, is_abandoned;
    pthread_mutex_t lock; /* for all below */
    pthread_cond_t has_ended;
    int ended;
    ptk_status status; /* of the first failure */
    char message[PTK_MESSAGE_SIZE];
};

/* Either gives the bytes. */
typedef struct source {
    const char *path;
    const ptk_input *file;
    ptk_tar *archive;
    ptk_copier *copier;
} source;

static ptk_status write_pieces(source from, uint64_t bytes, FILE *to, const char *path, char *piece)
{
    for (uint64_t done = 0; done < bytes; done += PIECE_BYTES) {
        if (atomic_load(&from.copier->is_abandoned))
            return ptk_fail(PTK_ERR_SYSTEM, "the copy of %s was abandoned", from.path);
        const size_t size = (size_t)ptk_min(PIECE_BYTES, (int64_t)(bytes - done));
        PTK_TRY(from.file ? ptk_input_read(from.file, done, piece, size) : ptk_tar_read(from.archive, piece, size));
        if (fwrite(piece, 1, size, to) != size)
            return ptk_fail_errno(PTK_ERR_SYSTEM, "write", path);
        atomic_store(&from.copier->has_advanced, true);
    }
    return PTK_OK;
}

/* A staged copy need not survive a power cut, so it is not synced. */
static ptk_status place_sample(const copying *c, source from, const char *name, uint64_t bytes, char *piece)
{
    const ptk_path path = ptk_run_path(c->folder.text, name);
    FILE *to = fopen(path.text, "wxe");
    if (!to && errno == EEXIST)
        return ptk_fail(PTK_ERR_INPUT, "%s brings a second sample called %s. Give each a name of its own", from.path,
                        name);
    if (!to)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "create", path.text);
    const struct iovec origin[] = {{(char *)name, strlen(name) + 1}, {(char *)from.path, strlen(from.path) + 1}};
    const ptk_status status = writev(c->origins, origin, PTK_COUNT(origin)) < 0
                                  ? ptk_fail_errno(PTK_ERR_SYSTEM, "write to", c->folder.text)
                                  : write_pieces(from, bytes, to, path.text, piece);
    return fclose(to) != 0 && status == PTK_OK ? ptk_fail_errno(PTK_ERR_SYSTEM, "write", path.text) : status;
}

/* `name` is the end of `path`. */
static bool lies_in(const char *path, const char *name, const char *folder)
{
    const size_t length = strlen(folder), before = (size_t)(name - path);
    const char *parent = name - ptk_min((int64_t)before, (int64_t)length + 1);
    return before > length && memcmp(parent, folder, length) == 0 && (parent == path || parent[-1] == '/');
}

static ptk_status unpack_members(const copying *c, ptk_tar *tar, char *piece)
{
    for (int64_t samples = 0;;) {
        ptk_tar_member member;
        PTK_TRY(ptk_tar_next(tar, &member));
        if (member.kind == PTK_TAR_END)
            return samples ? PTK_OK
                           : ptk_fail(PTK_ERR_INPUT, "%s holds no sample of %s", tar->path,
                                      ptk_mlperf_titles[c->order.kind]);
        const char *slash = strrchr(member.name, '/'), *name = slash ? slash + 1 : member.name;
        if (member.kind == PTK_TAR_FOLDER || !ptk_is_sample_name(c->order.kind, name))
            continue;
        if (member.kind != PTK_TAR_FILE)
            return ptk_fail(
                PTK_ERR_INPUT,
                "%s: %s is a link or the like. Pack the files themselves, with tar --dereference --hard-dereference",
                tar->path, name);
        if (lies_in(member.name, name, ptk_split_names[!c->order.is_validation]))
            return ptk_fail(PTK_ERR_INPUT, "%s also holds %s. Pack each split apart", tar->path, member.name);
        PTK_TRY(place_sample(c, (source){tar->path, NULL, tar, c->copier}, name, member.bytes, piece));
        samples++;
    }
}

static ptk_status copy_entry(const copying *c, int64_t index, char *piece)
{
    const ptk_path path = ptk_listed_path(c->order.from, index);
    const char *name = c->order.from->names[index];
    ptk_status status;
    if (ptk_is_archive_name(name)) {
        ptk_tar tar;
        if ((status = ptk_tar_open(&tar, path.text)) == PTK_OK)
            status = unpack_members(c, &tar, piece);
        ptk_tar_close(&tar);
    } else {
        ptk_input file;
        if ((status = ptk_input_open(path.text, &file)) == PTK_OK)
            status = place_sample(c, (source){path.text, &file, NULL, c->copier}, name, file.size, piece);
        ptk_input_close(&file);
    }
    return status;
}

static ptk_status copy_entries(copying *c, char *piece)
{
    for (;;) {
        const int64_t index = atomic_fetch_add(&c->next, c->order.step);
        if (index >= c->order.end || atomic_load(&c->copier->is_abandoned))
            return PTK_OK;
        PTK_TRY(copy_entry(c, index, piece));
    }
}

static void *copy_splits(void *context)
{
    ptk_copier *copier = context;
    char *piece;
    ptk_status status = PTK_ALLOCATE(piece, PIECE_BYTES);
    for (int split = 0; split < PTK_SPLITS && status == PTK_OK; split++)
        status = copy_entries(&copier->splits[split], piece);
    free(piece);
    pthread_mutex_lock(&copier->lock);
    copier->ended++;
    if (status != PTK_OK && copier->status == PTK_OK) {
        copier->status = status;
        snprintf(copier->message, sizeof copier->message, "%s", ptk_error_message());
    }
    pthread_cond_signal(&copier->has_ended);
    pthread_mutex_unlock(&copier->lock);
    return NULL;
}

ptk_status ptk_copier_start(const ptk_copy_order *orders, const char *area, int threads, ptk_copier **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    ptk_copier *copier = *out;
    pthread_mutex_init(&copier->lock, NULL);
    ptk_condition_init(&copier->has_ended);
    for (int split = 0; split < PTK_SPLITS; split++)
        copier->splits[split] = (copying){copier, orders[split], ptk_run_path(area, ptk_split_names[split]),
                                          .origins = -1, .next = orders[split].begin};
    for (copying *c = copier->splits; c < copier->splits + PTK_SPLITS; c++) {
        const ptk_path origins = ptk_run_path(c->folder.text, ORIGINS);
        if ((c->origins = open(origins.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)) < 0)
            return ptk_fail_errno(PTK_ERR_SYSTEM, "create", origins.text);
    }
    for (; copier->started < ptk_min(threads, MOST_THREADS); copier->started++) {
        const ptk_status status =
            ptk_start_quiet_thread(&copier->threads[copier->started], "ptk-staging", copy_splits, copier);
        if (status != PTK_OK)
            return copier->started > 0 ? PTK_OK : status; /* fewer will do */
    }
    return PTK_OK;
}

ptk_status ptk_copier_await(ptk_copier *copier, double seconds, bool *is_done)
{
    double until = ptk_seconds() + seconds;
    pthread_mutex_lock(&copier->lock);
    while (copier->status == PTK_OK && copier->ended < copier->started) {
        if (ptk_seconds() >= until) {
            if (atomic_exchange(&copier->has_advanced, false))
                break;
            until = ptk_seconds() + seconds;
        }
        ptk_condition_wait_until(&copier->has_ended, &copier->lock, until);
    }
    *is_done = copier->ended == copier->started;
    const ptk_status status = copier->status == PTK_OK ? PTK_OK : ptk_fail(copier->status, "%s", copier->message);
    pthread_mutex_unlock(&copier->lock);
    return status;
}

void ptk_copier_destroy(ptk_copier *copier)
{
    if (!copier)
        return;
    atomic_store(&copier->is_abandoned, true);
    for (int i = 0; i < copier->started; i++)
        pthread_join(copier->threads[i], NULL);
    for (int split = 0; split < PTK_SPLITS; split++)
        if (copier->splits[split].origins >= 0)
            close(copier->splits[split].origins);
    pthread_cond_destroy(&copier->has_ended);
    pthread_mutex_destroy(&copier->lock);
    free(copier);
}

void ptk_name_origin(const char *folder, const char *sample)
{
    FILE *origins = fopen(ptk_run_path(folder, ORIGINS).text, "re");
    if (!origins)
        return;
    char *name = NULL, *path = NULL;
    size_t name_size = 0, path_size = 0;
    while (getdelim(&name, &name_size, 0, origins) > 0 && getdelim(&path, &path_size, 0, origins) > 0)
        if (strcmp(name, sample) == 0)
            ptk_prefix_message("staged from %s", path);
    free(name);
    free(path);
    fclose(origins);
}
