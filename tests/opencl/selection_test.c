/* A few small cases, which between them start every group kernel and every tile kernel on several groups. */
#include "oclgrind.h"

#include "support/testing.h"

typedef struct selected_case {
    const char *op, *purpose;
    ptk_kernel_set set;
} selected_case;

static const selected_case SELECTION[] = {
    {"attention", "short segments with heads of 32 in fp32", PTK_GROUP_SET},
    {"attention", "scores that overflow within a block", PTK_GROUP_SET},
    {"attention", "scores far below zero on tiles in bf16", PTK_GROUP_SET},
    {"attention", "dropout with heads of 16 in bf16", PTK_GROUP_SET},
    {"attention", "dropout with heads of 32 in fp32", PTK_GROUP_SET},
    {"linear", "column blocks", PTK_TINY_SET},
    {"linear", "a matrix for each segment", PTK_SMALL_SET},
    {"linear", "bf16 with even depths", PTK_SMALL_SET},
    {"linear", "a matrix for each segment in fp16", PTK_LARGE_SET},
    {"convolution", "a cube", PTK_SMALL_SET},
    {"pooled_convolution", "a halo for two taps, in bf16", PTK_LARGE_SET},
    {"depthwise", "a stride", PTK_GROUP_SET},
    {"bin_adjacency", "just past a wide tile", PTK_GROUP_SET},
    {"bin_attention", "below every tile", PTK_GROUP_SET},
    {"edges", "rows that stand for several", PTK_GROUP_SET},
    {"signed_argmax", "unused columns overwritten", PTK_GROUP_SET},
    {"segment_sort", "many ties", PTK_GROUP_SET},
    {"segment_softmax", "short and empty segments", PTK_GROUP_SET},
    {"norm", "one narrow vector", PTK_GROUP_SET},
    {"norm", "a pair of wide vectors", PTK_GROUP_SET},
    {"permute", "the inverse, of one wide vector", PTK_GROUP_SET},
    {"lamb", "one range", PTK_GROUP_SET},
};

static ptk_status (*backend_start)(ptk_queue *queue, const ptk_grid *grid);
static bool had_several_groups[PTK_IMAGE_COUNT][PTK_MAX_IMAGE_KERNELS];

static ptk_status note_and_start(ptk_queue *queue, const ptk_grid *grid)
{
    const bool never_has_more = grid->image == PTK_IMAGE_OF_groups && grid->kernel == PTK_GROUP_KERNEL_take_rows;
    had_several_groups[grid->image][grid->kernel] |= grid->groups > 1 || never_has_more;
    return backend_start(queue, grid);
}

static int open_and_watch(void **state)
{
    const int result = open_oclgrind(state);
    backend_start = opencl_simt(oclgrind_queue())->start;
    opencl_simt(oclgrind_queue())->start = note_and_start;
    return result;
}

static void case_is_clean(void **state)
{
    const selected_case *c = *state;
    check_under_oclgrind(draw_named_problem(c->op, c->purpose), c->set);
}

/* In at least one of the images from `first` to `last`. */
static void assert_covered(ptk_image first, ptk_image last)
{
    for (int kernel = 0; kernel < ptk_count_entries(first); kernel++) {
        bool is_covered = false;
        for (ptk_image image = first; image <= last; image++)
            is_covered |= had_several_groups[image][kernel];
        if (!is_covered)
            test_fail("add a case to SELECTION that starts %s on several groups", ptk_name_entry(first, kernel).text);
    }
}

static void every_kernel_has_run_on_several_groups(void **state)
{
    (void)state;
    assert_covered(PTK_IMAGE_OF_groups, PTK_IMAGE_OF_groups);
    assert_covered(PTK_IMAGE_OF_fp32, PTK_IMAGE_OF_fp16);
}

/* usage: test_opencl_selection [PATTERN] */
int main(int argc, char **argv)
{
    struct CMUnitTest tests[PTK_COUNT(SELECTION) + 1];
    for (int c = 0; c < PTK_COUNT(SELECTION); c++)
        tests[c] =
            oclgrind_test(test_text("%s: %s", SELECTION[c].op, SELECTION[c].purpose), case_is_clean, &SELECTION[c]);
    tests[PTK_COUNT(SELECTION)] = (struct CMUnitTest)cmocka_unit_test(every_kernel_has_run_on_several_groups);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, open_and_watch, close_oclgrind);
}
