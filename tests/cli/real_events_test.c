/* Two simulated CLD events in upstream's format, as tracks and clusters and as hits. */
#include "particles.h"
#include "workspace.h"

static void link_events(const char *kind)
{
    link_here(test_shared_path(test_text("data/mlpf-formats/array_record/cld_edm_sample_%s/1/3.2.0", kind)), kind);
}

static void assert_inspects(const char *kind)
{
    ptk_safetensors *copy;
    assert_ok(ptk_safetensors_open(test_shared_path(test_text("data/mlpf/cld_2events_%s.safetensors", kind)), &copy));
    const ptk_stored_tensor *events[] = {ptk_safetensors_find(copy, "1.X"), ptk_safetensors_find(copy, "0.X")};
    const int64_t cols = events[0]->dims[1];
    json_t *census = RUN_FOR_JSON("inspect %s", kind), *sums = json_object_get(census, "feature_sums");
    assert_int_equal(test_number(census, "events"), 2);
    assert_int_equal(test_number(census, "elements"), events[0]->dims[0] + events[1]->dims[0]);
    assert_int_equal(json_array_size(sums), cols);
    for (int64_t c = 0; c < cols; c++) {
        double sum = 0;
        for (int e = 0; e < PTK_COUNT(events); e++)
            for (int64_t row = 0; row < events[e]->dims[0]; row++)
                sum += ((const float *)events[e]->data)[row * cols + c];
        assert_near(json_number_value(json_array_get(sums, (size_t)c)), sum, 1e-14 * fabs(sum));
    }
    json_decref(census);
    ptk_safetensors_close(copy);
}

/* Each batch holds both events, so the losses of all steps compare. */
static void assert_learns_and_infers(const char *kind, const char *preset, int steps, const char *dtype)
{
    assert_succeeds("train mlpf --data %s --preset %s --batch 2 --steps %d --dtype %s --out run --force " SMALL_MODEL,
                    kind, preset, steps, dtype);
    assert_true(test_logged("run", steps, "loss") < test_logged("run", 1, "loss"));
    json_t *summary = RUN_FOR_JSON("infer --model run --data %s --dtype %s --out particles.csv --force", kind, dtype);
    const particle_list particles = read_particles("particles.csv");
    assert_true(test_number(summary, "events") == 2 && test_number(summary, "particles") == particles.count);
    for (const ptk_particle *p = particles.items; p < particles.items + particles.count; p++)
        assert_true(p->cls_id > 0 && p->pt >= 0 && isfinite(p->pt + p->eta + p->phi + p->energy));
    free(particles.items);
    json_decref(summary);
}

static void tracks_and_clusters(void **state)
{
    (void)state;
    link_events("pf");
    assert_inspects("pf");
    assert_learns_and_infers("pf", "clic", 30, "fp32");
    assert_succeeds("infer --model run --data pf --split test --out particles.safetensors");
    assert_same_particles("particles.csv", "particles.safetensors", 0);
}

static void hits(void **state)
{
    (void)state;
    link_events("hits");
    link_events("pf");
    assert_inspects("hits");
    assert_learns_and_infers("hits", "clic-gnn", 2, "fp32");
    assert_refused("run does not fit pf", "infer --model run --data pf --out other.csv");
}

static float find_largest_feature(const char *kind)
{
    ptk_safetensors *copy;
    assert_ok(ptk_safetensors_open(test_shared_path(test_text("data/mlpf/cld_2events_%s.safetensors", kind)), &copy));
    const ptk_stored_tensor *x = ptk_safetensors_find(copy, "0.X");
    float largest = 0;
    for (int64_t i = 0; i < ptk_stored_count(x); i++)
        largest = fmaxf(largest, fabsf(((const float *)x->data)[i]));
    ptk_safetensors_close(copy);
    return largest;
}

/* Decoding hides what is not finite, so the loss is the witness: it must also be close to that in fp32. */
static void fp16_stays_finite_on_hits_beyond_its_range(void **state)
{
    (void)state;
    assert_true(find_largest_feature("hits") > 65504);
    link_events("hits");
    /* A head of 16 takes a GPU's tensor cores. */
    test_write_text("small.json", "{\"embedding_dim\": 16, \"width\": 16, \"num_heads\": 1, \"num_convs\": 1,"
                                  " \"task_queries\": false, \"lr\": 0.01}");
    for (const char *const *preset = (const char *const[]){"hits", "clic-gnn", NULL}; *preset; preset++) {
        assert_succeeds("train mlpf --data hits --preset %s --batch 2 --steps 1 --out fp32 --force " SMALL_MODEL,
                        *preset);
        assert_learns_and_infers("hits", *preset, 2, "fp16");
        assert_near(test_logged("run", 1, "loss") / test_logged("fp32", 1, "loss"), 1, 1e-2);
        assert_int_equal(test_logged("run", 2, "skipped_steps"), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {WORKSPACE_TEST(tracks_and_clusters), WORKSPACE_TEST(hits),
                                       WORKSPACE_TEST(fp16_stays_finite_on_hits_beyond_its_range)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
