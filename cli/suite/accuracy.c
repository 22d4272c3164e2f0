#include "cli/suite/accuracy.h"

#include "base/arithmetic.h"
#include "build_facts.h"
#include "cli/bench/figures.h"
#include "cli/verification.h"
#include "io/file.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EMBED(name)                                                                                                 \
    __asm__(".pushsection .rodata\ncase_" #name ":\n.incbin \"" PTK_CASES "/" #name ".safetensors\"\nend_of_" #name \
            ":\n.popsection");                                                                                      \
    extern const char case_##name[] __attribute__((visibility("hidden"))),                                          \
        end_of_##name[] __attribute__((visibility("hidden")))
EMBED(mlpf_attention);
EMBED(mlpf_gnn_lsh);
EMBED(ecal);
EMBED(hcal);
EMBED(jedinet);

typedef struct carried_case {
    const char *name, *workload, *begin, *end;
} carried_case;

static const carried_case CASES[] = {
    {"attention", "mlpf", case_mlpf_attention, end_of_mlpf_attention},
    {"gnn_lsh", "mlpf", case_mlpf_gnn_lsh, end_of_mlpf_gnn_lsh},
    {"ecal", "ecal", case_ecal, end_of_ecal},
    {"hcal", "hcal", case_hcal, end_of_hcal},
    {"jedinet", "jedinet", case_jedinet, end_of_jedinet},
};

/* The reader takes only files. */
static ptk_status open_case(const carried_case *own, ptk_safetensors **out)
{
    const int file = memfd_create(own->name, MFD_CLOEXEC);
    const size_t bytes = (uintptr_t)own->end - (uintptr_t)own->begin;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    const ptk_status status = file >= 0 && write(file, own->begin, bytes) == (ssize_t)bytes
                                  ? ptk_safetensors_open(path, out)
                                  : ptk_fail_errno(PTK_ERR_SYSTEM, "make a file in memory for", own->name);
    if (file >= 0)
        close(file);
    return status;
}

static ptk_status judge(const char *name, const verification *outcome, json_t **entries)
{
    for (const ptk_verdict *v = outcome->verdicts; v < outcome->verdicts + outcome->verdict_count; v++) {
        if (!(v->error <= v->limit))
            return ptk_fail(PTK_ERR_NUMERIC, "%s of the case %s is off by %.3g, more than %g. See `partikern verify`",
                            v->worst, name, v->error, v->limit);
        const bool is_telling = outcome->digis.kind
                                    ? v->limit > 0 && strncmp(v->group, "hlt", 3) == 0 && strchr(v->group, '%')
                                    : v->tensors && strcmp(v->group, "input") != 0;
        if (entries && is_telling)
            ptk_json_append(entries, json_pack("{s:s, s:s, s:o, s:o}", "case", name, "group", v->group, "error",
                                               rounded(v->error), "limit", ptk_json_number(v->limit)));
    }
    return PTK_OK;
}

static ptk_status run_case(const context *c, const carried_case *own, json_t **entries)
{
    ptk_safetensors *reference = NULL;
    verification v = {0};
    PTK_TRY(open_case(own, &reference));
    ptk_status status = compute_case(c, own->workload, reference, &v);
    if (status == PTK_OK)
        status = compare_case(&v);
    if (status == PTK_OK)
        status = judge(own->name, &v, entries);
    release_verification(&v);
    ptk_safetensors_close(reference);
    return status;
}

ptk_status check_carried_case(const context *c, const char *workload)
{
    for (const carried_case *own = CASES; own < CASES + PTK_COUNT(CASES); own++)
        if (strcmp(own->workload, workload) == 0)
            PTK_TRY(run_case(c, own, NULL));
    return PTK_OK;
}

ptk_status measure_accuracy(const context *c, json_t **out)
{
    *out = json_array();
    for (const carried_case *own = CASES; own < CASES + PTK_COUNT(CASES); own++)
        PTK_TRY(run_case(c, own, out));
    return PTK_OK;
}
