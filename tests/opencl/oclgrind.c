#include "oclgrind.h"

#include "conformance/harness/checks.h"
#include "operators.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static test_target target;

int open_oclgrind(void **state)
{
    (void)state;
    assert_ok(open_target(&target, &opencl_backend, ptk_kernel_set_names[PTK_GROUP_SET]));
    assert_contains(ptk_device_describe(ptk_queue_device(oclgrind_queue()))->name, "Oclgrind");
    target.units.round_operands = true;
    return 0;
}

int close_oclgrind(void **state)
{
    (void)state;
    close_target(&target);
    return 0;
}

const test_target *oclgrind_target(void)
{
    return &target;
}

ptk_queue *oclgrind_queue(void)
{
    return target.queues[ONE_THREAD];
}

const char *take_oclgrind_reports(void)
{
    static char reports[4096];
    static long taken;
    const char *path = getenv("OCLGRIND_LOG");
    FILE *log = path ? fopen(path, "r") : NULL;
    if (!log)
        test_fail("there is no log of Oclgrind's. Run this test through ci/oclgrind");
    assert_int_equal(fseek(log, taken, SEEK_SET), 0);
    reports[fread(reports, 1, sizeof reports - 1, log)] = '\0';
    assert_int_equal(fseek(log, 0, SEEK_END), 0);
    taken = ftell(log);
    fclose(log);
    return reports;
}

void check_under_oclgrind(problem *p, ptk_kernel_set set)
{
    choose_opencl_kernels(oclgrind_queue(), set);
    p->call.units = target.units;
    solve(p);
    check_once(p, &target);
    const char *reports = take_oclgrind_reports();
    if (*reports)
        test_fail("%s, %s: Oclgrind reports%s", p->spec.op->name, p->spec.purpose, reports);
    free_problem(p);
}

/* Wrong results end a test before it reads the log, which may hold their cause. */
static int show_unread_reports(void **state)
{
    (void)state;
    fputs(take_oclgrind_reports(), stderr);
    return 0;
}

struct CMUnitTest oclgrind_test(const char *name, CMUnitTestFunction function, const void *state)
{
    return (struct CMUnitTest){name, function, NULL, show_unread_reports, (void *)state};
}

problem *draw_named_problem(const char *op, const char *purpose)
{
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++) {
        const case_list *cases = find_cases(OPERATORS[i]);
        for (int index = 0; index < cases->count && strcmp(OPERATORS[i]->name, op) == 0; index++)
            if (strcmp(cases->listed(index).purpose, purpose) == 0)
                return draw_listed_problem(OPERATORS[i], index);
    }
    test_fail("%s has no case called '%s'", op, purpose);
}
