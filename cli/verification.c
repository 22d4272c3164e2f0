#include "cli/verification.h"

#include <string.h>

_Static_assert((int)PTK_VERIFY_GROUPS <= (int)PTK_MAX_FIT_VERDICTS &&
                   (int)PTK_MLPERF_VERDICTS <= (int)PTK_MAX_FIT_VERDICTS,
               "there is room for every workload's verdicts");

const char *const verified_workloads[] = {"mlpf", "ecal", "hcal", "jedinet", "cosmoflow", "deepcam", NULL};

ptk_status compute_case(const context *c, const char *workload, const ptk_safetensors *reference, verification *v)
{
    const ptk_calorimeter_kind *kind = ptk_find_calorimeter(workload);
    v->reference = reference;
    v->is_jedinet = strcmp(workload, "jedinet") == 0;
    v->mlperf_kind = ptk_find_mlperf_kind(workload);
    v->results = strcmp(workload, "mlpf") == 0 ? &v->mlpf.results : &v->own_results;
    if (v->mlperf_kind >= 0)
        return ptk_mlperf_verify_compute((ptk_mlperf_kind)v->mlperf_kind, reference, c->device, &v->own_results);
    if (v->is_jedinet)
        return ptk_jedinet_verify_compute(reference, c->device, &v->own_results);
    if (!kind)
        return ptk_mlpf_verify_compute(&v->mlpf, reference, c->settings, c->device);
    PTK_TRY(ptk_read_digis(reference, kind, &v->digis));
    return ptk_calorimeter_verify_compute(&v->digis, c->device, &v->own_results);
}

ptk_status compare_case(verification *v)
{
    if (v->digis.kind)
        return ptk_calorimeter_verify_compare(&v->digis, &v->own_results, v->verdicts, &v->verdict_count);
    if (v->mlperf_kind >= 0)
        return ptk_mlperf_verify_compare((ptk_mlperf_kind)v->mlperf_kind, v->reference, v->results, v->verdicts,
                                         &v->verdict_count);
    v->verdict_count = v->is_jedinet ? PTK_JEDINET_VERDICTS : PTK_VERIFY_GROUPS;
    if (v->is_jedinet)
        return ptk_jedinet_verify_compare(v->reference, v->results, v->verdicts);
    return ptk_mlpf_verify_compare(&v->mlpf, v->reference, v->verdicts);
}

const char *find_broken_result(const verification *v)
{
    for (const ptk_stored_tensor *own = v->results->tensors; own < v->results->tensors + v->results->count; own++)
        if (strcmp(own->name, "hlt.amplitude_error") != 0 && ptk_find_non_finite(own, 1))
            return own->name;
    return NULL;
}

void release_verification(verification *v)
{
    ptk_mlpf_verification_release(&v->mlpf);
    ptk_tensor_list_release(&v->own_results);
}
