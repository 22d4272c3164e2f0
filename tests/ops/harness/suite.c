#include "conformance/harness/suite.h"

#include "base/memory.h"
#include "conformance/harness/checks.h"
#include "conformance/harness/reduce.h"
#include "conformance/harness/run.h"
#include "operators.h"
#include "support/testing.h"

#include <string.h>

enum { QUICK_RANDOM_CASES = 24, FULL_RANDOM_CASES = 200 };

/* The state of one test. */
typedef struct subject {
    const test_target *targets;
    int target_count;
    const ptk_op *op;
    int index; /* of a case, or of a target */
} subject;

/* For slow emulators: only the small cases of the list, and each once. */
static bool is_brief(void)
{
    const char *value = getenv("PTK_TEST_BRIEF");
    return value && strcmp(value, "1") == 0;
}

static bool is_left_out(const ptk_op *op, int index)
{
    if (!is_brief())
        return false;
    problem *p = draw_listed_problem(op, index);
    const bool is_large = !is_small(p);
    free_problem(p);
    return is_large;
}

static void check_on_all_targets(const subject *s, problem *p, bool every_variant)
{
    for (int t = 0; t < s->target_count; t++) {
        const test_target *target = &s->targets[t];
        matrix_units units = target->units;
        units.round_operands |=
            target->has_bf16_attention && s->op == &ptk_op_attention && p->call.in[1].type == PTK_BF16;
        if (t == 0 || memcmp(&units, &p->call.units, sizeof units) != 0) {
            p->call.units = units;
            solve(p);
        }
        if (is_open(target) && is_brief())
            check_once(p, target);
        else if (is_open(target))
            check_conformance(p, target, every_variant);
    }
    free_problem(p);
}

static void listed_case_conforms(void **state)
{
    const subject *s = *state;
    problem *p = draw_listed_problem(s->op, s->index);
    check_on_all_targets(s, p, is_small(p) || test_is_full());
}

static void random_cases_conform(void **state)
{
    const subject *s = *state;
    const uint64_t count = test_is_full() ? FULL_RANDOM_CASES : QUICK_RANDOM_CASES;
    for (uint64_t seed = 0; seed < count; seed++) {
        ptk_random random = ptk_random_stream(seed, ptk_mix_text(1, s->op->name));
        op_case spec = find_cases(s->op)->random(&random);
        spec.purpose = test_text("random case %d", (int)seed);
        check_on_all_targets(s, draw_problem(&spec, seed), test_is_full());
    }
}

void run_small_cases(ptk_queue *queue)
{
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++) {
        for (int index = 0; index < find_cases(OPERATORS[i])->count; index++) {
            problem *p = draw_listed_problem(OPERATORS[i], index);
            if (is_small(p)) {
                run_result result = run_problem(p, queue, (run_options){.training = p->trains});
                free_result(&result);
            }
            free_problem(p);
        }
    }
}

static void cases_launch_every_kernel(void **state)
{
    const subject *s = *state;
    const test_target *t = &s->targets[s->index];
    if (!is_open(t))
        skip();
    assert_string_equal(ptk_device_describe(ptk_queue_device(t->queues[ONE_THREAD]))->kernels, t->kernels);
    run_small_cases(t->queues[ONE_THREAD]);
    if (find_unlaunched_kernel(t))
        test_fail("no small case launches the kernel %s", find_unlaunched_kernel(t));
}

static void reductions_have_the_references_bits(void **state)
{
    const subject *s = *state;
    ptk_queue *queue = s->targets[s->index].queues[TWO_THREADS];
    check_combine(queue, test_is_full());
    check_scaled_coding(queue, test_is_full());
}

typedef struct test_list {
    struct CMUnitTest *tests;
    subject *subjects;
    size_t count;
} test_list;

static void add_test(test_list *list, CMUnitTestFunction function, subject s, const char *name)
{
    list->subjects[list->count] = s;
    list->tests[list->count] =
        (struct CMUnitTest){.name = name, .test_func = function, .initial_state = &list->subjects[list->count]};
    list->count++;
}

static void add_operator_tests(test_list *list, subject s)
{
    const case_list *cases = find_cases(s.op);
    for (s.index = 0; s.index < cases->count; s.index++)
        if (!is_left_out(s.op, s.index))
            add_test(list, listed_case_conforms, s, test_text("%s: %s", s.op->name, cases->listed(s.index).purpose));
    if (!is_brief())
        add_test(list, random_cases_conform, s, test_text("%s: random cases", s.op->name));
}

int run_conformance_suite(const test_target *targets, int target_count, const char *pattern)
{
    int capacity = 2 * target_count;
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++)
        capacity += find_cases(OPERATORS[i])->count + 1;
    test_list list = {0};
    assert_ok(PTK_ALLOCATE(list.tests, capacity));
    assert_ok(PTK_ALLOCATE(list.subjects, capacity));

    bool any_open = false;
    for (int t = 0; t < target_count; t++) {
        any_open |= is_open(&targets[t]);
        add_test(&list, cases_launch_every_kernel, (subject){targets, target_count, NULL, t},
                 test_text("kernels: %s", targets[t].kernels));
        if (is_open(&targets[t]))
            add_test(&list, reductions_have_the_references_bits, (subject){targets, target_count, NULL, t},
                     test_text("reduce: %s", targets[t].kernels));
    }
    for (int i = 0; i < PTK_COUNT(OPERATORS) && any_open; i++)
        add_operator_tests(&list, (subject){targets, target_count, OPERATORS[i], 0});

    if (pattern)
        cmocka_set_test_filter(pattern);
    /* cmocka's macro takes only arrays of a fixed size. */
    const int failures = _cmocka_run_group_tests("conformance", list.tests, list.count, NULL, NULL);
    free(list.tests);
    free(list.subjects);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
