/* Computing and judging a reference case, of any workload. */
#pragma once

#include "calorimeter/verify.h"
#include "cli/context.h"
#include "jedinet/verify.h"
#include "mlperf/verify/verify.h"
#include "mlpf/verify/verify.h"

/* Ended by NULL. */
extern const char *const verified_workloads[];

/* Start from all zeros. */
typedef struct verification {
    const ptk_safetensors *reference;
    ptk_mlpf_verification mlpf;
    ptk_digis digis; /* has a kind if the workload is a fit */
    bool is_jedinet;
    int mlperf_kind;             /* or -1 */
    ptk_tensor_list own_results; /* of all but MLPF */

    const ptk_tensor_list *results;
    ptk_verdict verdicts[PTK_MAX_FIT_VERDICTS];
    int verdict_count;
} verification;

ptk_status compute_case(const context *c, const char *workload, const ptk_safetensors *reference, verification *v);
ptk_status compare_case(verification *v);
/* The first result that is not finite although it should be, or NULL. */
const char *find_broken_result(const verification *v);
void release_verification(verification *v);
