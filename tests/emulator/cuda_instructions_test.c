/* The models of NVIDIA's instructions, against the figures of the PTX ISA. */
#include "product_check.h"

/* Figures 46 to 52. Lanes 4 p on hold the first four rows of A and C or columns of B, and lanes 16 + 4 p on the rest.
 */
static int first_lane(int product, int line)
{
    return 4 * product + line / 4 * 16;
}

static holder a_row_major(int product, int row, int k)
{
    return (holder){first_lane(product, row) + row % 4, k};
}

static holder a_column_major(int product, int row, int k)
{
    return (holder){first_lane(product, row) + k, row % 4};
}

static holder b_row_major(int product, int k, int col)
{
    return a_column_major(product, col, k);
}

static holder b_column_major(int product, int k, int col)
{
    return a_row_major(product, col, k);
}

static holder c_of_m8n8k4(int product, int row, int col)
{
    static const int LANES[4][4] = {{0, 0, 2, 2}, {1, 1, 3, 3}, {0, 0, 2, 2}, {1, 1, 3, 3}};
    static const int ELEMENTS[2][8] = {{0, 1, 0, 1, 4, 5, 4, 5}, {2, 3, 2, 3, 6, 7, 6, 7}};
    return (holder){first_lane(product, row) + LANES[row % 4][col % 4], ELEMENTS[row % 4 / 2][col]};
}

static int a_across, b_across;

TEST_KERNEL(execute_m8n8k4)
{
    struct lane_registers *own = &registers[ptk_lane()];
    if (ptk_subgroup() == 0)
        ptx_mma_m8n8k4(own->c, own->a, a_across, own->b, b_across);
}

static void m8n8k4_multiplies_in_all_four_layouts(void **state)
{
    (void)state;
    for (a_across = 0; a_across < 2; a_across++)
        for (b_across = 0; b_across < 2; b_across++)
            check_product((instruction_shape){4, 8, 8, 4, PTK_F16, a_across ? a_column_major : a_row_major,
                                              b_across ? b_row_major : b_column_major, c_of_m8n8k4},
                          execute_m8n8k4, EMU_MMA_M8N8K4);
}

#ifdef PTK_ASYNC_COPIES
/* Figures 79, 81 and 83. A register holds a pair from an 8 x 8 quarter, and the quarters go down before across. */
static holder a_or_c_of_m16n8k16(int product, int row, int col)
{
    (void)product;
    return (holder){row % 8 * 4 + col % 8 / 2, 2 * (row / 8 + col / 8 * 2) + col % 2};
}

static holder b_of_m16n8k16(int product, int k, int col)
{
    (void)product;
    return (holder){col * 4 + k % 8 / 2, 2 * (k / 8) + k % 2};
}

static int32_t type;

TEST_KERNEL(execute_m16n8k16)
{
    struct lane_registers *own = &registers[ptk_lane()];
    if (ptk_subgroup() == 0)
        ptx_mma_m16n8k16(type, own->c, own->a, own->b);
}

static void m16n8k16_multiplies_in_both_types(void **state)
{
    (void)state;
    for (int is_bf16 = 0; is_bf16 < 2; is_bf16++) {
        type = is_bf16 ? PTK_BF16 : PTK_F16;
        check_product((instruction_shape){1, 16, 8, 16, type, a_or_c_of_m16n8k16, b_of_m16n8k16, a_or_c_of_m16n8k16},
                      execute_m16n8k16, is_bf16 ? EMU_MMA_M16N8K16_BF16 : EMU_MMA_M16N8K16_F16);
    }
}

enum { ROW_BYTES = 16, MATRICES_BYTES = PTK_LANES * ROW_BYTES };
static int is_transposed, byte_shift;

/* Each element is its own index, and the lanes name the rows from the last to the first. */
TEST_KERNEL(load_matrices)
{
    uint16_t *shared = emu_shared();
    for (int i = ptk_thread(); i < MATRICES_BYTES / 2; i += PTK_GROUP_SIZE)
        shared[i] = (uint16_t)i;
    ptk_barrier();
    if (ptk_subgroup() == 0)
        ptx_ldmatrix_x4(registers[ptk_lane()].a, (char *)shared + (PTK_LANES - 1 - ptk_lane()) * ROW_BYTES + byte_shift,
                        is_transposed);
}

static void ldmatrix_deals_out_rows_or_columns(void **state)
{
    (void)state;
    byte_shift = 0;
    for (is_transposed = 0; is_transposed < 2; is_transposed++) {
        assert_runs(load_matrices, 1, MATRICES_BYTES);
        for (int line = 0; line < PTK_LANES; line++)
            for (int col = 0; col < 8; col++) {
                const holder at =
                    is_transposed ? b_of_m16n8k16(0, line % 8, col) : a_or_c_of_m16n8k16(0, line % 8, col);
                assert_int_equal(emu_element(&registers[at.lane].a[line / 8], at.element),
                                 (PTK_LANES - 1 - line) * 8 + col);
            }
    }
}

static void ldmatrix_refuses_bad_addresses(void **state)
{
    (void)state;
    byte_shift = -8;
    assert_stops(load_matrices, 1, MATRICES_BYTES, "not aligned to 16 bytes");
    byte_shift = ROW_BYTES;
    assert_stops(load_matrices, 1, MATRICES_BYTES, "outside its 512 bytes of shared memory");
}

static _Alignas(16) const float SOURCE[8] = {7, 7, 7, 7, 7, 7, 7, 7};
static float seen[3][3];

/* Two committed copies, of which the second fills with zeros, and one that is not committed. */
TEST_KERNEL(watch_copies)
{
    float(*chunks)[4] = emu_shared();
    if (ptk_thread() > 0)
        return;
    for (int c = 0; c < 3; c++) {
        chunks[c][0] = 1.0f;
        ptk_copy_async(chunks[c], SOURCE, c != 1);
        if (c < 2)
            ptk_copies_commit();
    }
    for (int pending = 2; pending >= 0; pending--) {
        ptk_copies_wait(pending);
        for (int c = 0; c < 3; c++)
            seen[pending][c] = chunks[c][0];
    }
}

static void a_copy_lands_only_at_the_wait_that_covers_it(void **state)
{
    (void)state;
    assert_runs(watch_copies, 1, sizeof(float[3][4]));
    assert_true(isnan(seen[2][0]) && isnan(seen[2][1]));
    assert_true(seen[1][0] == 7.0f && isnan(seen[1][1]));
    assert_true(seen[0][0] == 7.0f && seen[0][1] == 0.0f && isnan(seen[0][2]));
}

TEST_KERNEL(copy_from_odd_address)
{
    ptk_copy_async(emu_shared(), SOURCE + 1, true);
}

TEST_KERNEL(copy_to_global_memory)
{
    ptk_copy_async(registers, SOURCE, true);
}

static void a_copy_refuses_bad_addresses(void **state)
{
    (void)state;
    assert_stops(copy_from_odd_address, 1, ROW_BYTES, "a source that is not aligned");
    assert_stops(copy_to_global_memory, 1, ROW_BYTES, "gives cp.async an address outside");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(m8n8k4_multiplies_in_all_four_layouts),
#ifdef PTK_ASYNC_COPIES
        cmocka_unit_test(m16n8k16_multiplies_in_both_types),
        cmocka_unit_test(ldmatrix_deals_out_rows_or_columns),
        cmocka_unit_test(ldmatrix_refuses_bad_addresses),
        cmocka_unit_test(a_copy_lands_only_at_the_wait_that_covers_it),
        cmocka_unit_test(a_copy_refuses_bad_addresses),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
