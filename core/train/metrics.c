#include "train/metrics.h"

#include "io/file.h"

#include <stdlib.h>
#include <unistd.h>

/* The bytes up to the first line that has to go. */
static off_t measure_kept_lines(FILE *file, int64_t last_step)
{
    char *text = NULL;
    size_t capacity = 0;
    off_t kept = 0;
    for (int64_t step = 0; step < last_step;) {
        const ssize_t length = getline(&text, &capacity, file);
        if (length <= 0 || text[length - 1] != '\n')
            break;
        json_t *line = json_loads(text, 0, NULL);
        step = json_integer_value(json_object_get(line, "step"));
        json_decref(line);
        kept += step <= last_step ? length : 0;
    }
    free(text);
    return kept;
}

ptk_status ptk_metrics_open(ptk_metrics *metrics, const char *folder, int64_t last_step)
{
    metrics->path = ptk_run_path(folder, PTK_RUN_METRICS);
    metrics->file = fopen(metrics->path.text, "a+e");
    if (!metrics->file)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "open", metrics->path.text);
    const off_t kept = measure_kept_lines(metrics->file, last_step);
    if (ferror(metrics->file) || ftruncate(fileno(metrics->file), kept) != 0 || fseeko(metrics->file, 0, SEEK_END) != 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "continue", metrics->path.text);
    return PTK_OK;
}

void ptk_metrics_close(ptk_metrics *metrics)
{
    if (metrics->file)
        fclose(metrics->file);
    metrics->file = NULL;
}

ptk_status ptk_metrics_append(ptk_metrics *metrics, const json_t *line)
{
    if (json_dumpf(line, metrics->file, JSON_REAL_PRECISION(9)) != 0 || fputc('\n', metrics->file) == EOF ||
        fflush(metrics->file) != 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "write", metrics->path.text);
    return PTK_OK;
}

ptk_status ptk_metrics_sync(ptk_metrics *metrics)
{
    return fsync(fileno(metrics->file)) == 0 ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "write", metrics->path.text);
}
