#include "jedinet/roc.h"
#include "jedinet/verify.h"
#include "targets.h"

/* A file's sizes bound the work, but for the slots, which its metadata alone gives. */
static bool is_small_case(const ptk_safetensors *file)
{
    json_t *settings;
    ptk_jedinet_config c = {0};
    if (ptk_jedinet_read_metadata(file, &settings) == PTK_OK)
        ptk_settings_read(ptk_jedinet_settings, settings, &c);
    json_decref(settings);
    return c.slots <= 12 && c.features * c.hidden <= 1024 && c.node_width <= 64;
}

static ptk_status run_case(const char *path)
{
    static ptk_device *device;
    ptk_safetensors *file;
    ptk_tensor_list results = {0};
    ptk_verdict verdicts[PTK_JEDINET_VERDICTS];
    if (!device)
        PTK_TRY(ptk_device_select("cpu", &device));
    PTK_TRY(ptk_safetensors_open(path, &file));
    ptk_status status = is_small_case(file) ? ptk_jedinet_verify_compute(file, device, &results) : PTK_ERR_INPUT;
    if (status == PTK_OK && ptk_jedinet_verify_compare(file, &results, verdicts) != PTK_OK)
        status = PTK_ERR_INPUT;
    ptk_tensor_list_release(&results);
    ptk_safetensors_close(file);
    return status;
}

ptk_status fuzz_jets(ptk_bytes input)
{
    const char *path = fuzz_as_file(input);
    ptk_jet_scores scores;
    ptk_roc roc;
    const ptk_status status =
        ptk_jet_scores_load(path, &scores) == PTK_OK ? ptk_measure_roc(&scores, 0, &roc) : run_case(path);
    ptk_jet_scores_release(&scores);
    return status;
}
