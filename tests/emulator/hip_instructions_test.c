/* The models of AMD's instructions, against the Matrix Instruction Calculator's "Matrix element to register mapping".
 */
#include "product_check.h"

static int32_t type;

static holder a_of_mfma(int product, int i, int k)
{
    (void)product;
    return type == PTK_F32 ? (holder){16 * k + i, 0} : (holder){16 * (k / 4) + i, k % 4};
}

static holder b_of_mfma(int product, int k, int j)
{
    return a_of_mfma(product, j, k);
}

static holder c_of_mfma(int product, int i, int j)
{
    (void)product;
    return (holder){16 * (i / 4) + j, i % 4};
}

TEST_KERNEL(execute_mfma)
{
    struct lane_registers *own = &registers[ptk_lane()];
    if (ptk_subgroup() == 0 && type == PTK_F32)
        amd_mfma_16x16x4_f32(own->c, ptk_float_of(own->a[0]), ptk_float_of(own->b[0]));
    else if (ptk_subgroup() == 0)
        amd_mfma_16x16x16(type, own->c, own->a, own->b);
}

static void mfma_multiplies_in_every_type(void **state)
{
    (void)state;
    static const emu_instruction COUNTED_AS[] = {
        [PTK_F32] = EMU_MFMA_16X16X4_F32, [PTK_BF16] = EMU_MFMA_16X16X16_BF16, [PTK_F16] = EMU_MFMA_16X16X16_F16};
    for (type = 0; type < PTK_COUNT(COUNTED_AS); type++)
        check_product((instruction_shape){1, 16, 16, type == PTK_F32 ? 4 : 16, type, a_of_mfma, b_of_mfma, c_of_mfma},
                      execute_mfma, COUNTED_AS[type]);
}

static float multiply_alone(float a, float b, bool flushes_subnormals)
{
    memset(registers, 0, sizeof registers);
    set_element(registers[0].a, type, 0, a);
    set_element(registers[0].b, type, 0, b);
    emu_run_grid(&(emu_grid){.run_thread = execute_mfma, .groups = 1, .flushes_subnormals = flushes_subnormals});
    return registers[0].c[0];
}

static void only_cdna_2_flushes_subnormal_operands(void **state)
{
    (void)state;
    for (int is_bf16 = 0; is_bf16 < 2; is_bf16++) {
        type = is_bf16 ? PTK_BF16 : PTK_F16;
        const float least_normal = is_bf16 ? 0x1p-126f : 0x1p-14f;
        assert_near(multiply_alone(least_normal / 2, 4, false), 2 * least_normal, 0);
        assert_near(multiply_alone(least_normal / 2, 4, true), 0, 0);
        assert_near(multiply_alone(4, least_normal / 2, true), 0, 0);
        assert_near(multiply_alone(least_normal, 4, true), 4 * least_normal, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mfma_multiplies_in_every_type),
        cmocka_unit_test(only_cdna_2_flushes_subnormal_operands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
