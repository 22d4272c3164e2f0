#include "cli/suite/accuracy.h"

#include "base/arithmetic.h"
#include "build_facts.h"
#include "cli/bench/figures.h"
#include "io/file.h"
#include "mlpf/verify/verify.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EMBED(name)                                                                      \
    __asm__(".pushsection .rodata\ncase_" #name ":\n.incbin \"" PTK_CASES "/mlpf_" #name \
            ".safetensors\"\nend_of_" #name ":\n.popsection");                           \
    extern const char case_##name[] __attribute__((visibility("hidden"))),               \
        end_of_##name[] __attribute__((visibility("hidden")))
EMBED(attention);
EMBED(gnn_lsh);

typedef struct carried_case {
    const char *name, *begin, *end;
} carried_case;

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

static ptk_status judge(const char *name, const ptk_verdict verdicts[PTK_VERIFY_GROUPS], json_t **entries)
{
    for (const ptk_verdict *v = verdicts; v < verdicts + PTK_VERIFY_GROUPS; v++) {
        if (!(v->error <= v->limit))
            return ptk_fail(PTK_ERR_NUMERIC, "%s of the case %s is off by %.3g, more than %g. See `partikern verify`",
                            v->worst, name, v->error, v->limit);
        if (v->tensors && strcmp(v->group, "input") != 0)
            ptk_json_append(entries, json_pack("{s:s, s:s, s:o, s:o}", "case", name, "group", v->group, "error",
                                               rounded(v->error), "limit", ptk_json_number(v->limit)));
    }
    return PTK_OK;
}

static ptk_status run_case(const context *c, const carried_case *own, json_t **entries)
{
    ptk_safetensors *reference = NULL;
    ptk_mlpf_verification verification = {0};
    ptk_verdict verdicts[PTK_VERIFY_GROUPS];
    PTK_TRY(open_case(own, &reference));
    ptk_status status = ptk_mlpf_verify_compute(&verification, reference, c->settings, c->device);
    if (status == PTK_OK)
        status = ptk_mlpf_verify_compare(&verification, reference, verdicts);
    if (status == PTK_OK)
        status = judge(own->name, verdicts, entries);
    ptk_mlpf_verification_release(&verification);
    ptk_safetensors_close(reference);
    return status;
}

ptk_status measure_accuracy(const context *c, json_t **out)
{
    const carried_case cases[] = {{"attention", case_attention, end_of_attention},
                                  {"gnn_lsh", case_gnn_lsh, end_of_gnn_lsh}};
    *out = json_array();
    for (int i = 0; i < PTK_COUNT(cases); i++)
        PTK_TRY(run_case(c, &cases[i], out));
    return PTK_OK;
}
