#include "cli/output.h"
#include "cli/verification.h"

#include <stdio.h>
#include <string.h>

static void print_verdict(const context *c, const ptk_verdict *verdict, int width, bool passed)
{
    if (c->json) {
        json_t *line = json_pack("{s:s, s:i, s:o, s:o, s:s, s:b}", "group", verdict->group, "tensors", verdict->tensors,
                                 "error", ptk_json_number(verdict->error), "limit", ptk_json_number(verdict->limit),
                                 "worst", verdict->worst, "passed", passed);
        print_json_line(line);
        json_decref(line);
    } else {
        const char *word = !passed ? "FAIL" : isinf(verdict->limit) ? "-" : "ok";
        printf("%-4s %-*s %4d tensors  error %8.2e  limit %8.2e  %s\n", word, width, verdict->group, verdict->tensors,
               verdict->error, verdict->limit, verdict->error > 0 ? verdict->worst : "");
    }
}

static ptk_status judge(context *c, verification *v)
{
    PTK_TRY(compare_case(v));
    int compared = 0, failed = 0;
    for (const ptk_verdict *verdict = v->verdicts; verdict < v->verdicts + v->verdict_count; verdict++) {
        const bool passed = isfinite(verdict->error) && verdict->error <= verdict->limit;
        if (verdict->tensors)
            print_verdict(c, verdict, v->digis.kind ? 22 : 10, passed);
        compared += strcmp(verdict->group, "input") != 0 ? verdict->tensors : 0;
        failed += !passed;
    }
    fflush(stdout);
    const char *broken = find_broken_result(v);
    if (broken)
        tell("%s is not finite", broken);
    failed += broken != NULL;
    if (compared || failed)
        tell("%s: %s", ptk_safetensors_path(v->reference), failed ? "FAILED" : "passed");
    else
        tell("the case holds no expected results, so none were compared");
    c->exit_status = failed ? EXIT_CHECK_FAILED : 0;
    return PTK_OK;
}

static ptk_status verify(context *c, const char *workload, const ptk_safetensors *reference, const char *out,
                         verification *v)
{
    PTK_TRY(compute_case(c, workload, reference, v));
    tell_device(c->device);
    if (out) {
        json_t *metadata = json_pack("{s:s}", "format_version", "1");
        const ptk_status status = ptk_safetensors_save(out, v->results->tensors, v->results->count, metadata);
        json_decref(metadata);
        PTK_TRY(status);
    }
    return judge(c, v);
}

ptk_status run_verify(context *c)
{
    const char *workload = NULL, *path = NULL, *out = NULL;
    bool force = false;
    const option options[] = {
        {"WORKLOAD", NULL, "mlpf, ecal, hcal, jedinet, cosmoflow or deepcam", true, .text = &workload,
         .choices = verified_workloads},
        {"CASE", NULL, "a safetensors file of weights or conditions, inputs and, optionally, expected results", true,
         .text = &path},
        {"--out", "FILE", "write all results there, as safetensors", .text = &out},
        {"--force", NULL, "replace FILE", .flag = &force},
        {0},
    };
    PTK_TRY(start_command(c, options, "mlpf cases/mlpf_attention.safetensors --out results.safetensors"));
    if (!c->device)
        return PTK_OK;
    PTK_TRY(check_workload(workload, verified_workloads));
    if (ptk_find_mlperf_kind(workload) >= 0)
        PTK_TRY(require_fp32(c, "the limits of this case need"));
    else if (strcmp(workload, "mlpf") != 0)
        PTK_TRY(require_fp32(c, ptk_find_calorimeter(workload) ? "the calorimeter fits need" : "JEDI-net needs"));
    if (out)
        PTK_TRY(prepare_output_file(out, force, path));
    ptk_safetensors *reference;
    PTK_TRY(ptk_safetensors_open(path, &reference));
    verification v = {0};
    const ptk_status status = verify(c, workload, reference, out, &v);
    release_verification(&v);
    ptk_safetensors_close(reference);
    return status;
}
