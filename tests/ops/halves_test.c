/* Rounding is monotonic, so the results on both sides of every tie settle those of all floats. */
#include "conformance/harness/region.h"
#include "conformance/reference/real.h"
#include "support/testing.h"

enum { SIGN = 0x8000, INFINITE = 0x7c00 };

static double value_of(int code)
{
    return decode_value(&(uint16_t){(uint16_t)code}, PTK_F16, 0);
}

static void assert_narrows_to(float value, int code)
{
    assert_int_equal(ptk_to_f16(value), code);
    assert_int_equal(ptk_to_f16(-value), code | SIGN);
    assert_true(stored_as(PTK_F16, exact(value)).value == value_of(code));
}

static void every_fp16_widens_exactly(void **state)
{
    (void)state;
    for (int code = 0; code <= UINT16_MAX; code++) {
        const float wide = ptk_from_f16((uint16_t)code);
        if (isnan(value_of(code)))
            assert_true(isnan(wide));
        else
            assert_int_equal(ptk_bits_of(wide), ptk_bits_of((float)value_of(code)));
    }
}

static void floats_narrow_to_the_nearest_fp16_and_ties_to_the_even_one(void **state)
{
    (void)state;
    for (int code = 0; code < INFINITE; code++) {
        const double next = code + 1 < INFINITE ? value_of(code + 1) : 65536.0;
        const float tie = (float)((value_of(code) + next) / 2);
        assert_narrows_to((float)value_of(code), code);
        assert_narrows_to(nextafterf(tie, 0), code);
        assert_narrows_to(tie, code + code % 2);
        assert_narrows_to(nextafterf(tie, INFINITY), code + 1);
    }
}

static void the_ends_of_float32_narrow_to_zero_and_infinity(void **state)
{
    (void)state;
    for (int exponent = -149; exponent < -25; exponent++)
        assert_narrows_to(ldexpf(1, exponent), 0);
    for (int exponent = 16; exponent < 128; exponent++)
        assert_narrows_to(ldexpf(1.5f, exponent), INFINITE);
    assert_narrows_to(INFINITY, INFINITE);
}

static void every_nan_stays_nan(void **state)
{
    (void)state;
    for (uint32_t bits = ptk_bits_of(INFINITY) + 1; bits <= INT32_MAX; bits++)
        for (int type = PTK_BF16; type <= PTK_F16; type++)
            if (!isnan(ptk_round_to(type, ptk_float_of(bits))) || !isnan(ptk_round_to(type, -ptk_float_of(bits))))
                test_fail("%#x became a number in type %d", bits, type);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fp16_widens_exactly),
        cmocka_unit_test(floats_narrow_to_the_nearest_fp16_and_ties_to_the_even_one),
        cmocka_unit_test(the_ends_of_float32_narrow_to_zero_and_infinity),
        cmocka_unit_test(every_nan_stays_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
