#include "conformance/harness/checks.h"

#include "conformance/harness/region.h"
#include "conformance/harness/run.h"
#include "support/testing.h"

#include <inttypes.h>
#include <string.h>

enum { DEAD_ROWS = 3 };

static bool agrees(double got, real expected)
{
    if (isnan(expected.value))
        return isnan(got);
    if (isinf(expected.value))
        return got == expected.value;
    return isfinite(expected.error) && fabs(got - expected.value) <= expected.error;
}

static void check_value(const run_result *result, const char *name, int index, const tensor *model, const void *values,
                        int64_t place, real expected)
{
    const double got = decode_value(values, model->type, place);
    if (!agrees(got, expected))
        test_fail("%s: entry [%" PRId64 ", %" PRId64 "] of %s %d is %.9g, expected %.9g within %.3g", result->label,
                  place / model->cols, place % model->cols, name, index, got, expected.value, expected.error);
}

static void check_against_reference(const problem *p, const run_result *result)
{
    assert_non_null(result->out[0]);
    for (int output = 0; output < PTK_MAX_OUTPUTS; output++) {
        const tensor *t = &p->call.out[output];
        for (int64_t i = 0; result->out[output] && i < count_values(t); i++)
            check_value(result, "output", output, t, result->out[output], i, t->values[i]);
    }
    for (int input = 0; input < PTK_MAX_INPUTS; input++) {
        const tensor *t = &p->call.in[input];
        const bool accumulate = result->options.accumulate & PTK_BIT(input);
        for (int64_t i = 0; result->gradients[input] && i < count_values(t); i++)
            check_value(result, "the gradient of input", input, t, result->gradients[input], i,
                        expected_gradient(p, input, i, accumulate));
    }
}

static void check_variant(const problem *p, const test_target *t, run_options options)
{
    options.dead_rows = DEAD_ROWS;
    run_result result = run_problem(p, t->queues[ONE_THREAD], options);
    check_against_reference(p, &result);
    free_result(&result);
}

static void check_training_variants(const problem *p, const test_target *t, bool every_variant)
{
    check_variant(p, t, (run_options){.training = false});
    check_variant(p, t, (run_options){.training = true, .accumulate = p->gradients});
    for (int input = 0; input < PTK_MAX_INPUTS && every_variant; input++) {
        const unsigned own = p->gradients & PTK_BIT(input), others = p->gradients & ~own;
        if (!own || !others)
            continue;
        check_variant(p, t, (run_options){.training = true, .accumulate = own});
        check_variant(p, t, (run_options){.training = true, .accumulate = others, .left_out = own});
        check_variant(p, t, (run_options){.training = true, .left_out = others});
    }
}

static bool differ(const tensor *model, const void *a, const void *b)
{
    return a && memcmp(a, b, (size_t)count_values(model) * ptk_dtype_size(model->type)) != 0;
}

static void check_same_bits(const problem *p, const run_result *first, ptk_queue *queue, run_options options,
                            const char *change)
{
    run_result again = run_problem(p, queue, options);
    for (int i = 0; i < PTK_MAX_OUTPUTS; i++)
        if (differ(&p->call.out[i], first->out[i], again.out[i]))
            test_fail("%s: %s changed output %d", again.label, change, i);
    for (int i = 0; i < PTK_MAX_INPUTS; i++)
        if (differ(&p->call.in[i], first->gradients[i], again.gradients[i]))
            test_fail("%s: %s changed the gradient of input %d", again.label, change, i);
    free_result(&again);
}

static void check_reproducible(const problem *p, const test_target *t, const run_result *first)
{
    const run_options same = first->options;
    run_options roomy = same, tight = same, diverged = same;
    roomy.dead_rows = p->live_rows + 100;
    tight.dead_rows = 0;
    tight.unguarded = true;
    diverged.diverged = true;

    check_same_bits(p, first, t->queues[TWO_THREADS], same, "a second thread");
    if (!ptk_device_describe(ptk_queue_device(t->queues[ONE_THREAD]))->is_accelerator)
        check_same_bits(p, first, t->queues[FIVE_THREADS], same, "running on five threads");
    check_same_bits(p, first, t->queues[ONE_THREAD], roomy, "a larger capacity");
    /* This leaves NaN in whatever scratch memory the backend keeps. */
    run_result spoiled = run_problem(p, t->queues[ONE_THREAD], diverged);
    free_result(&spoiled);
    check_same_bits(p, first, t->queues[ONE_THREAD], tight, "a rerun at the least capacity, after a run on NaN,");
}

void check_once(const problem *p, const test_target *t)
{
    check_variant(p, t, (run_options){.training = p->trains});
}

void check_conformance(const problem *p, const test_target *t, bool every_variant)
{
    run_result first =
        run_problem(p, t->queues[ONE_THREAD], (run_options){.training = p->trains, .dead_rows = DEAD_ROWS});
    check_against_reference(p, &first);
    check_reproducible(p, t, &first);
    free_result(&first);
    const tensor *spent = &p->call.in[p->spec.op->overwritable];
    if (p->spec.op->overwritable && spent->values && spent->type == p->call.out[0].type)
        check_variant(p, t, (run_options){.in_place = true});
    if (p->trains)
        check_training_variants(p, t, every_variant);
}
