/* The references are the judge of every kernel, so they are tested too: their gradients against finite differences, and
 * their tolerances for being tight enough to mean something. */
#include "conformance/harness/problem.h"
#include "operators.h"
#include "support/testing.h"

#include <inttypes.h>

/* How much finer float64 rounds than float32. */
#define FLOAT64_ROUNDING 0x1p-29
#define STEP 0x1p-22

/* dy . y, of which backward gives the gradient, with one input moved along a direction. */
static real moved_objective(problem *p, tensor *input, const real *direction, double distance)
{
    real *original = input->values;
    input->values = new_reals(count_values(input));
    for (int64_t i = 0; i < count_values(input); i++)
        input->values[i] = exact(original[i].value + distance * direction[i].value);
    solve_forward(p);
    free(input->values);
    input->values = original;

    sum objective = {0};
    for (int64_t i = 0; i < count_values(&p->call.dy); i++)
        add(&objective, times(p->call.dy.values[i], p->call.out[0].values[i]));
    return compensated_total(objective);
}

static real central_difference(problem *p, tensor *input, const real *direction, double step)
{
    const real rise = minus(moved_objective(p, input, direction, step), moved_objective(p, input, direction, -step));
    return (real){rise.value / (2.0 * step), FLOAT64_ROUNDING * rise.error / (2.0 * step)};
}

/* The prior gradient serves as a random direction. */
static void check_directional_derivative(problem *p, int input)
{
    const real *direction = p->prior[input].values;
    double derivative = 0.0;
    for (int64_t i = 0; i < count_values(&p->call.in[input]); i++)
        derivative += expected_gradient(p, input, i, false).value * direction[i].value;
    const real fine = central_difference(p, &p->call.in[input], direction, STEP);
    const real coarse = central_difference(p, &p->call.in[input], direction, 2.0 * STEP);
    /* The truncation error is quadratic in the step, so the two differ by three times that of the finer. */
    const double tolerance = fabs(coarse.value - fine.value) + fine.error + coarse.error;
    if (!(fabs(derivative - fine.value) <= tolerance))
        test_fail("%s, %s: along input %d backward gives %.12g, but finite differences %.12g within %.3g",
                  p->spec.op->name, p->spec.purpose, input, derivative, fine.value, tolerance);
}

/* Rounding to 16 bits makes a function a staircase. */
static bool is_differentiable(const problem *p)
{
    bool rounds = ptk_is_16_bit(p->call.out[0].type);
    for (int input = 0; input < PTK_MAX_INPUTS; input++)
        rounds |= ptk_is_16_bit(p->call.in[input].type);
    return p->trains && !rounds;
}

static void gradients_match_finite_differences(void **state)
{
    (void)state;
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++) {
        const ptk_op *op = OPERATORS[i];
        unsigned checked = 0;
        for (int index = 0; op->backward && index < find_cases(op)->count; index++) {
            problem *p = draw_listed_problem(op, index);
            if (is_small(p) && is_differentiable(p)) {
                solve(p);
                for (int input = 0; input < PTK_MAX_INPUTS; input++)
                    if (p->gradients & PTK_BIT(input))
                        check_directional_derivative(p, input);
                checked |= p->live_rows > 0 ? p->gradients : 0;
            }
            free_problem(p);
        }
        if (op->differentiable & ~checked)
            test_fail("%s has no small fp32 case for the gradients %#x", op->name, op->differentiable & ~checked);
    }
}

/* Inputs are of order 1, so a millionth is tight even where the value is zero. */
static bool is_loose(real expected)
{
    return expected.error > fabs(expected.value) / 32.0 + 1e-6;
}

/* Some entries are always ill conditioned, but most of each tensor must not be. */
static void check_mostly_tight(const problem *p, const char *name, int index, int64_t loose, int64_t count)
{
    if (2 * loose > count)
        test_fail("%s, %s: %s %d has a loose tolerance for %" PRId64 " of %" PRId64 " entries", p->spec.op->name,
                  p->spec.purpose, name, index, loose, count);
}

static void check_tolerances(const problem *p)
{
    for (int output = 0; output < PTK_MAX_OUTPUTS; output++) {
        const tensor *t = &p->call.out[output];
        int64_t loose = 0;
        for (int64_t i = 0; i < count_values(t); i++)
            loose += is_loose(t->values[i]);
        check_mostly_tight(p, "output", output, loose, count_values(t));
    }
    for (int input = 0; input < PTK_MAX_INPUTS; input++) {
        const int64_t count = count_values(&p->prior[input]);
        int64_t loose = 0;
        for (int64_t i = 0; i < count; i++)
            loose += is_loose(expected_gradient(p, input, i, false));
        check_mostly_tight(p, "the gradient of input", input, loose, count);
    }
}

static void tolerances_are_small_beside_the_values(void **state)
{
    (void)state;
    for (int i = 0; i < PTK_COUNT(OPERATORS); i++) {
        for (int index = 0; index < find_cases(OPERATORS[i])->count; index++) {
            problem *p = draw_listed_problem(OPERATORS[i], index);
            solve(p);
            check_tolerances(p);
            free_problem(p);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(tolerances_are_small_beside_the_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
