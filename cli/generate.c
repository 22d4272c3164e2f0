/* Writes toy samples in the formats of the benchmarks' own datasets. */
#include "base/memory.h"
#include "cli/context.h"
#include "cli/output.h"
#include "mlperf/data/files.h"
#include "mlperf/data/toy.h"
#include "mlperf/method.h"
#include "train/run.h"

#include <inttypes.h>

typedef struct request {
    const char *workload, *preset, *folder;
    int64_t samples[2];
    bool with_gzip;
} request;

static ptk_status write_split(const request *asked, const ptk_mlperf_config *config, bool is_validation, void *memory)
{
    const ptk_path folder = ptk_run_path(asked->folder, ptk_split_names[is_validation]);
    const ptk_stored_sample sample = ptk_view_sample(config, memory);
    PTK_TRY(ptk_make_folder(folder.text));
    for (int64_t index = 0; index < asked->samples[is_validation]; index++) {
        ptk_draw_toy_sample(config, is_validation, index, sample);
        PTK_TRY(ptk_write_sample(folder.text, index, config, sample, asked->with_gzip));
    }
    return PTK_OK;
}

static ptk_status write_dataset(const request *asked, const ptk_mlperf_config *config, void *memory)
{
    float range[2 * PTK_MOST_IMAGE_CHANNELS];
    PTK_TRY(write_split(asked, config, false, memory));
    PTK_TRY(write_split(asked, config, true, memory));
    ptk_toy_range(config, range);
    if (config->kind == PTK_DEEPCAM)
        PTK_TRY(ptk_write_range(asked->folder, config, range));
    tell("wrote %" PRId64 " toy samples to train on and %" PRId64 " to validate in %s", asked->samples[0],
         asked->samples[1], asked->folder);
    return PTK_OK;
}

static ptk_status generate(const context *c, const request *asked)
{
    ptk_mlperf_config config;
    PTK_TRY(check_workload(asked->workload, ptk_mlperf_names));
    PTK_TRY(ptk_mlperf_preset((ptk_mlperf_kind)ptk_find_mlperf_kind(asked->workload), asked->preset, &config));
    ptk_settings_read(ptk_mlperf_model_settings(config.kind), c->settings, &config);
    PTK_TRY(ptk_mlperf_check_config(&config));
    if (asked->with_gzip && config.kind != PTK_COSMOFLOW)
        return ptk_fail(PTK_ERR_ARGUMENT, "--gzip is for CosmoFlow's files alone");
    if (ptk_path_exists(asked->folder) && !ptk_is_empty_folder(asked->folder))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s exists. Choose another --out", asked->folder);
    void *memory = ptk_allocate(1, ptk_stored_sample_bytes(&config));
    const ptk_status status = memory ? write_dataset(asked, &config, memory) : PTK_ERR_MEMORY;
    free(memory);
    return status;
}

ptk_status run_generate(context *c)
{
    request asked = {.preset = "tiny", .samples = {1024, 128}};
    const option options[] = {
        {"WORKLOAD", NULL, "cosmoflow or deepcam", true, .text = &asked.workload, .choices = ptk_mlperf_names},
        {"--out", "DIR", "a new folder", true, .text = &asked.folder},
        {"--preset", "P", "whose size the samples have; tiny by default", .text = &asked.preset},
        {"--set", "KEY=VALUE", "another size: extents=[64,96], or channels=8", .assigns = true},
        {"--samples", "N", "to train on; 1024 by default", .integer = &asked.samples[0], .min = 1, .max = 1e8},
        {"--validation-samples", "N", "128 by default", .integer = &asked.samples[1], .max = 1e8},
        {"--gzip", NULL, "pack each of CosmoFlow's files, as the later dataset does", .flag = &asked.with_gzip},
        {0},
    };
    bool helped;
    c->setting_tables = (const ptk_setting *const[]){ptk_cosmoflow_settings, ptk_deepcam_settings, NULL};
    PTK_TRY(parse_options(c, (const option *const[3]){options}, "cosmoflow --out toy-cubes", &helped));
    return helped ? PTK_OK : generate(c, &asked);
}
