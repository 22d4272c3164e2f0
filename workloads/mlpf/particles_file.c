#include "mlpf/particles_file.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, VALUE_BYTES = 4, SPOOL_CHUNK = 1024 };

#define COLUMN(member, type)                          \
    {                                                 \
#member, type, offsetof(ptk_particle, member) \
    }
static const struct {
    const char *name, *dtype;
    size_t offset;
} COLUMNS[] = {
    COLUMN(event, "I32"), COLUMN(element, "I32"), COLUMN(cls_id, "I32"), COLUMN(pid, "I32"),
    COLUMN(pt, "F32"),    COLUMN(eta, "F32"),     COLUMN(phi, "F32"),    COLUMN(energy, "F32"),
};
enum { COLUMN_COUNT = PTK_COUNT(COLUMNS) };

struct ptk_particles_file {
    ptk_output *output;
    char *path;
    FILE *spool; /* safetensors needs the count first, so its particles wait in a nameless file */
    int64_t events, particles;
};

/* Beside the result, since /tmp is often small on a cluster. */
static ptk_status open_spool(ptk_particles_file *file)
{
    char *name;
    PTK_TRY(ptk_format(&name, "%s.XXXXXX", file->path));
    const int descriptor = mkostemp(name, O_CLOEXEC);
    file->spool = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    const ptk_status status = file->spool ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "create", name);
    if (descriptor >= 0)
        unlink(name);
    if (descriptor >= 0 && !file->spool)
        close(descriptor);
    free(name);
    return status;
}

static ptk_status start(ptk_particles_file *file, const char *path)
{
    PTK_TRY(ptk_format(&file->path, "%s", path));
    PTK_TRY(ptk_output_open(path, &file->output));
    if (!ptk_path_ends_with(path, ".csv"))
        return open_spool(file);
    for (int c = 0; c < COLUMN_COUNT; c++) {
        PTK_TRY(ptk_output_write(file->output, COLUMNS[c].name, strlen(COLUMNS[c].name)));
        PTK_TRY(ptk_output_write(file->output, c + 1 < COLUMN_COUNT ? "," : "\n", 1));
    }
    return PTK_OK;
}

ptk_status ptk_particles_file_open(const char *path, ptk_particles_file **out)
{
    *out = NULL;
    if (!ptk_path_ends_with(path, ".csv") && !ptk_path_ends_with(path, ".safetensors"))
        return ptk_fail(PTK_ERR_ARGUMENT, "cannot tell the format of %s. End its name with .csv or .safetensors", path);
    ptk_particles_file *file;
    PTK_TRY(PTK_ALLOCATE(file, 1));
    const ptk_status status = start(file, path);
    if (status != PTK_OK)
        return ptk_particles_file_finish(file, status);
    *out = file;
    return PTK_OK;
}

ptk_status ptk_particles_file_add(ptk_particles_file *file, const ptk_reconstruction *event)
{
    const size_t count = (size_t)event->particle_count;
    file->events++;
    file->particles += event->particle_count;
    if (file->spool)
        return fwrite(event->particles, sizeof(ptk_particle), count, file->spool) == count
                   ? PTK_OK
                   : ptk_fail_errno(PTK_ERR_SYSTEM, "write", file->path);
    for (const ptk_particle *p = event->particles; p < event->particles + count; p++) {
        char line[160]; /* nine digits bring a float back exactly */
        const int length =
            snprintf(line, sizeof line, "%d,%d,%d,%d,%.9g,%.9g,%.9g,%.9g\n", p->event, p->element, p->cls_id, p->pid,
                     (double)p->pt, (double)p->eta, (double)p->phi, (double)p->energy);
        PTK_TRY(ptk_output_write(file->output, line, (size_t)length));
    }
    return PTK_OK;
}

static ptk_status copy_column(ptk_particles_file *file, size_t offset)
{
    if (fseeko(file->spool, 0, SEEK_SET) != 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "write", file->path);
    for (int64_t done = 0; done < file->particles; done += SPOOL_CHUNK) {
        ptk_particle particles[SPOOL_CHUNK];
        char values[SPOOL_CHUNK][VALUE_BYTES];
        const size_t count = (size_t)ptk_min(SPOOL_CHUNK, file->particles - done);
        if (fread(particles, sizeof *particles, count, file->spool) != count)
            return ptk_fail_errno(PTK_ERR_SYSTEM, "write", file->path);
        for (size_t p = 0; p < count; p++)
            memcpy(values[p], (const char *)&particles[p] + offset, VALUE_BYTES);
        PTK_TRY(ptk_output_write(file->output, values, count * VALUE_BYTES));
    }
    return PTK_OK;
}

static ptk_status write_tensors(ptk_particles_file *file)
{
    ptk_stored_tensor tensors[COLUMN_COUNT];
    for (int c = 0; c < COLUMN_COUNT; c++)
        tensors[c] = (ptk_stored_tensor){
            .name = COLUMNS[c].name, .dtype = COLUMNS[c].dtype, .rank = 1, .dims = {file->particles}};
    json_t *metadata = json_pack("{s:o, s:o}", "format_version", json_sprintf("%d", FORMAT_VERSION), "events",
                                 json_sprintf("%" PRId64, file->events));
    ptk_status status = ptk_safetensors_write_header(file->output, tensors, COLUMN_COUNT, metadata);
    json_decref(metadata);
    for (int c = 0; c < COLUMN_COUNT && status == PTK_OK; c++)
        status = copy_column(file, COLUMNS[c].offset);
    return status;
}

ptk_status ptk_particles_file_finish(ptk_particles_file *file, ptk_status status)
{
    if (file->spool) {
        if (status == PTK_OK)
            status = write_tensors(file);
        fclose(file->spool);
    }
    status = ptk_output_finish(file->output, status);
    free(file->path);
    free(file);
    return status;
}
