/* What coordinate_scale does to a graph network. */
#include "test_model.h"

enum { ELEMENTS = 9, ROW = 4 };

/* How far one element's outputs move when another's energy changes. That other one lies `apart` in eta. */
static double influence(double scale, float apart)
{
    ptk_mlpf_model *model = test_model_open(
        test_text("'conv_type': 'gnn_lsh', 'embedding_dim': 8, 'width': 8, 'num_convs': 1, 'task_queries': false, "
                  "'distance_dim': 8, 'ffn_dist_hidden_dim': 8, 'coordinate_scale': %g",
                  scale),
        NULL, 1);
    test_results results[2];
    for (int r = 0; r < PTK_COUNT(results); r++) {
        ptk_event event = {0};
        assert_ok(test_draw_event(&event, ELEMENTS, 1));
        const float *own = ptk_table_row(&event.x, ROW);
        float *other = ptk_table_row(&event.x, 0);
        other[PTK_X_ETA] = own[PTK_X_ETA] + apart;
        other[PTK_X_SIN_PHI] = own[PTK_X_SIN_PHI];
        other[PTK_X_COS_PHI] = own[PTK_X_COS_PHI];
        other[PTK_X_ENERGY] *= (float)(1 + 9 * r);
        ptk_mlpf_batch batch = {0};
        test_add_event(&batch, model, &event, 0);
        results[r] = test_compute(model, batch);
    }
    const double change =
        test_error(results[0].outputs + ROW * TEST_OUTPUTS, results[1].outputs + ROW * TEST_OUTPUTS, TEST_OUTPUTS);
    for (int r = 0; r < PTK_COUNT(results); r++)
        test_results_release(&results[r]);
    test_model_close(model);
    return change;
}

static void only_neighbours_pass_messages(void **state)
{
    (void)state;
    assert_true(influence(300, 0.01f) > 1e-3);
    assert_true(influence(300, 2.0f) < 1e-6);
    assert_true(influence(0, 2.0f) > 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_neighbours_pass_messages)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
