#include "backends/cpu/isa.h"
#include "backends/registry.h"
#include "cli/build_id.h"
#include "cli/info_job.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/place.h"
#include "io/codec.h"
#include "io/hdf5.h"
#include "mlpf/presets.h"
#include "simulate/scaling/network.h"
#include "train/weights.h"

#include <string.h>

#ifdef PTK_HAS_HWLOC
#define TOPOLOGY_SOURCE "hwloc"
#else
#define TOPOLOGY_SOURCE "affinity mask"
#endif

static json_t *list_cpu_kernels(bool only_usable)
{
    json_t *names = json_array();
    for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name; isa++)
        if (!only_usable || isa->runs_here())
            json_array_append_new(names, json_string(isa->name));
    return names;
}

static json_t *list_dtypes(bool with_bf16)
{
    return with_bf16 ? json_pack("[sss]", "fp32", "bf16", "fp16") : json_pack("[ss]", "fp32", "fp16");
}

static json_t *describe_target(void)
{
    const build_id id = read_build_id();
    return json_pack("{s:s, s:s*, s:s*, s:s, s:s, s:o}", "target", PTK_TARGET, "preset",
                     *PTK_PRESET ? PTK_PRESET : NULL, "architectures", *PTK_ARCHITECTURES ? PTK_ARCHITECTURES : NULL,
                     "compiler", PTK_COMPILER, "id", id.text, "cpu_kernels", list_cpu_kernels(false));
}

/* Each is loaded when it is first needed, so this does not say that it is installed. */
static json_t *list_libraries(void)
{
    json_t *names = json_pack("[s]", "MPI");
#ifdef PTK_HAS_UCX
    json_array_append_new(names, json_string("UCX"));
#endif
#ifdef PTK_HAS_PMIX
    json_array_append_new(names, json_string("PMIx"));
#endif
#ifdef PTK_HAS_ZFP
    json_array_append_new(names, json_string("ZFP"));
#endif
    if (ptk_accelerator_collectives())
        json_array_append_new(names, json_string(ptk_name_accelerator_collectives()));
    return names;
}

static json_t *list_codecs(void)
{
    json_t *names = json_array();
    for (ptk_codec codec = 0; codec < PTK_CODECS; codec++)
        if (ptk_codec_is_built_in(codec))
            json_array_append_new(names, json_string(ptk_codec_name(codec)));
    return names;
}

static json_t *describe_features(void)
{
    json_t *presets = json_array();
    for (const ptk_mlpf_preset *preset = ptk_mlpf_presets; preset->name; preset++)
        json_array_append_new(presets, json_string(preset->name));
    return json_pack("{s:[ssssss], s:o, s:o, s:[sssss*], s:o, s:i, s:o, s:s, s:[ss*]}", "workloads", "mlpf", "ecal",
                     "hcal", "jedinet", "cosmoflow", "deepcam", "mlpf_presets", presets, "dtypes", list_dtypes(true),
                     "datasets", "array_record", "tfrecord", "parquet", "toy",
                     ptk_hdf5_load() == PTK_OK ? "hdf5" : NULL, "codecs", list_codecs(), "run_format", PTK_RUN_FORMAT,
                     "collectives", list_libraries(), "topology", TOPOLOGY_SOURCE, "simulators", "offload",
                     ptk_has_network_simulator() ? "scaling" : NULL);
}

static json_t *describe_device(const ptk_device_info *device)
{
    return json_pack("{s:s, s:s, s:s, s:o*, s:o, s:i, s:I, s:s*}", "backend", device->backend, "name", device->name,
                     "kernels", device->kernels, "usable_kernels",
                     device->is_accelerator ? NULL : list_cpu_kernels(true), "dtypes", list_dtypes(!device->lacks_bf16),
                     "threads", device->threads, "memory_mb", (json_int_t)(device->memory_bytes / 1000000), "note",
                     *device->advice ? device->advice : NULL);
}

/* Takes over `job`, which may be NULL. */
static ptk_status print_info(const context *c, json_t *job)
{
    int gpus;
    if (ptk_count_accelerators(&gpus) != PTK_OK)
        gpus = 0;
    return print_result(c, json_pack("{s:s, s:o, s:o, s:i, s:o, s:o*}", "version", PTK_VERSION, "build",
                                     describe_target(), "features", describe_features(), "gpus", gpus, "device",
                                     describe_device(ptk_device_describe(c->device)), "job", job));
}

static ptk_status print_job(const context *c)
{
    json_t *job;
    PTK_TRY(describe_job(c, &job));
    return print_info(c, job);
}

ptk_status run_info(context *c)
{
    bool variables = false;
    const option options[] = {
        {"--variables", NULL, "instead, the settings, counters and facts of the collectives", .flag = &variables},
        {0},
    };
    PTK_TRY(start_shared_command(c, options, "--json"));
    if (!c->device)
        return PTK_OK;
    if (!variables && !is_launched())
        return print_info(c, NULL);
    if (!c->comm)
        PTK_TRY(join_job(c, ptk_device_describe(c->device)->is_accelerator ? c->device : NULL));
    warn_of_staged_gradients(c, &ptk_default_recipe.sharing);
    if (is_first_rank(c))
        PTK_TRY(variables ? print_variables(c) : print_job(c));
    /* The others stay, so that the first can connect to them. */
    return ptk_barrier(c->comm);
}
