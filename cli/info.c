#include "backends/cpu/isa.h"
#include "cli/output.h"
#include "mlpf/presets.h"
#include "train/weights.h"

ptk_status run_info(context *c)
{
    PTK_TRY(start_command(c, (option[]){{0}}, "--json"));
    if (!c->device)
        return PTK_OK;
    json_t *built = json_array(), *usable = json_array(), *presets = json_array();
    for (const ptk_cpu_isa *isa = ptk_cpu_isas; isa->name; isa++) {
        json_array_append_new(built, json_string(isa->name));
        if (isa->runs_here())
            json_array_append_new(usable, json_string(isa->name));
    }
    for (const ptk_mlpf_preset *preset = ptk_mlpf_presets; preset->name; preset++)
        json_array_append_new(presets, json_string(preset->name));

    const ptk_device_info *device = ptk_device_describe(c->device);
    json_t *build = json_pack("{s:s, s:s, s:o}", "target", PTK_TARGET, "compiler", PTK_COMPILER, "cpu_kernels", built);
    json_t *features =
        json_pack("{s:[s], s:o, s:[ss], s:[ss], s:i}", "workloads", "mlpf", "mlpf_presets", presets, "dtypes", "fp32",
                  "bf16", "datasets", "array_record", "toy", "run_format", PTK_RUN_FORMAT);
    json_t *chosen = json_pack("{s:s, s:s, s:s, s:o, s:i, s:I}", "backend", device->backend, "name", device->name,
                               "kernels", device->kernels, "usable_kernels", usable, "threads", device->threads,
                               "memory_mb", (json_int_t)(device->memory_bytes / 1000000));
    return print_result(c, json_pack("{s:s, s:o, s:o, s:o}", "version", PTK_VERSION, "build", build, "features",
                                     features, "device", chosen));
}
