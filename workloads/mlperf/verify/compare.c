#include "base/arithmetic.h"
#include "mlperf/verify/verify.h"

#include <fnmatch.h>

/* What an error is divided by. */
typedef enum measure { BY_LARGEST, BY_EACH, ABSOLUTE } measure;

typedef struct group {
    const char *name, *patterns[3];
    double limit;
    measure measure;
} group;

/* TensorFlow's pooling gives the gradient to every near tie, so its norms are held to less than those of float64. */
static const group OF_COSMOFLOW[] = {
    {"act", {"act.*"}, 2e-5, BY_LARGEST},
    {"output", {"output", "f64.output"}, 2e-5, BY_LARGEST},
    {"loss", {"loss", "f64.loss", "m[sa]e"}, 2e-5, BY_LARGEST},
    {"grad", {"grad.*"}, 2e-5, BY_LARGEST},
    {"sgd", {"sgd.loss", "sgd.param.*"}, 2e-5, BY_LARGEST},
    {"param_norm", {"param_norm"}, 1e-6, BY_EACH},
    {"grad_norm", {"f64.grad_norm"}, 2e-3, BY_EACH},
    {"tf_norm", {"grad_norm"}, 2e-2, BY_EACH},
    {0},
};

/* In so small a field the batch norms amplify rounding. These are the limits that PyTorch meets in float32. */
static const group OF_DEEPCAM[] = {
    {"output", {"*.output"}, 1e-4, BY_LARGEST},
    {"grad", {"*.grad.*", "*.grad_input", "*.grad_logits"}, 1e-4, BY_LARGEST},
    {"logits", {"logits"}, 1e-2, ABSOLUTE},
    {"loss", {"loss", "loss.value"}, 1e-4, ABSOLUTE},
    {"iou", {"iou", "loss.iou_per_sample"}, 1e-3, ABSOLUTE},
    {"act_norm", {"act_norm"}, 1e-4, BY_EACH},
    {"param_norm", {"param_norm"}, 1e-6, BY_EACH},
    {"grad_norm", {"grad_norm"}, 3e-2, BY_EACH},
    {"running", {"*.running_*"}, 1e-5, BY_LARGEST},
    {"eval", {"eval.logits"}, 1e-4, ABSOLUTE},
    {0},
};
_Static_assert(PTK_COUNT(OF_DEEPCAM) <= PTK_MLPERF_VERDICTS, "each has a verdict");

static bool is_in_group(const group *g, const char *name)
{
    for (int p = 0; p < PTK_COUNT(g->patterns) && g->patterns[p]; p++)
        if (fnmatch(g->patterns[p], name, 0) == 0)
            return true;
    return false;
}

/* Below this, a value of float64 is zero but for rounding. */
static double or_one(double scale)
{
    return scale > 1e-12 ? scale : 1;
}

static double measure_error(const ptk_stored_tensor *got, const ptk_stored_tensor *want, measure how)
{
    double worst = 0, largest = 0;
    for (int64_t i = 0; i < ptk_stored_count(want); i++) {
        const double wanted = ptk_stored_value(want, i), error = fabs(ptk_stored_value(got, i) - wanted);
        if (!isfinite(error))
            return INFINITY;
        worst = fmax(worst, how == BY_EACH ? error / or_one(fabs(wanted)) : error);
        largest = fmax(largest, fabs(wanted));
    }
    return how == BY_LARGEST ? worst / or_one(largest) : worst;
}

ptk_status ptk_mlperf_verify_compare(ptk_mlperf_kind kind, const ptk_safetensors *reference,
                                     const ptk_tensor_list *results, ptk_verdict verdicts[PTK_MLPERF_VERDICTS],
                                     int *count)
{
    *count = 0;
    for (const group *g = kind == PTK_COSMOFLOW ? OF_COSMOFLOW : OF_DEEPCAM; g->name; g++) {
        ptk_verdict *verdict = &verdicts[(*count)++];
        *verdict = (ptk_verdict){.group = g->name, .limit = g->limit};
        for (int t = 0; t < ptk_safetensors_count(reference); t++) {
            const ptk_stored_tensor *want = ptk_safetensors_at(reference, t), *got;
            if (!is_in_group(g, want->name))
                continue;
            PTK_TRY(ptk_tensor_list_match(results, reference, want, &got));
            ptk_verdict_add(verdict, want->name, measure_error(got, want, g->measure));
        }
    }
    return PTK_OK;
}
