#include "random_case.h"

#include "base/random.h"
#include "reference.h"
#include "support/testing.h"

static float *add_floats(ptk_tensor_list *tensors, ptk_stored_tensor like)
{
    void *data;
    assert_ok(ptk_tensor_list_append(tensors, &like, &data));
    return data;
}

/* `gain` keeps the sums over senders and over nodes from growing. */
static void draw_perceptron(ptk_tensor_list *tensors, const char *name, const int64_t widths[4], double gain,
                            ptk_random *random)
{
    for (int l = 1; l < 4; l++, gain = 1) {
        float *weight = add_floats(tensors, (ptk_stored_tensor){test_text("w.%s%d.weight", name, l), "F32", 2,
                                                                .dims = {widths[l], widths[l - 1]}});
        float *bias =
            add_floats(tensors, (ptk_stored_tensor){test_text("w.%s%d.bias", name, l), "F32", 1, .dims = {widths[l]}});
        for (int64_t i = 0; i < widths[l] * widths[l - 1]; i++)
            weight[i] = (float)(gain * ptk_random_normal(random) / sqrt((double)widths[l - 1]));
        for (int64_t i = 0; i < widths[l]; i++)
            bias[i] = (float)(0.3 * ptk_random_normal(random));
    }
}

static void draw_jets(ptk_tensor_list *tensors, const ptk_jedinet_config *c, int64_t jets, ptk_random *random)
{
    const int64_t lengths[] = {c->slots, c->slots - 1, 1, 0, c->slots};
    float *x = add_floats(tensors, (ptk_stored_tensor){"x", "F32", 3, .dims = {jets, c->features, c->slots}});
    void *labels;
    assert_ok(ptk_tensor_list_append(tensors, &(ptk_stored_tensor){"label", "I32", 1, .dims = {jets}}, &labels));
    for (int64_t jet = 0; jet < jets; jet++) {
        const int64_t length =
            jet < PTK_COUNT(lengths) ? lengths[jet] : (int64_t)ptk_random_below(random, (uint64_t)c->slots);
        ((int32_t *)labels)[jet] = (int32_t)ptk_random_below(random, (uint64_t)c->classes);
        for (int64_t f = 0; f < c->features; f++)
            for (int64_t slot = 0; slot < c->slots; slot++)
                *x++ = slot < length && !(jet == 4 && slot == 1) ? (float)ptk_random_normal(random) : 0;
    }
}

void save_random_case(const char *path, const ptk_jedinet_config *config, int64_t jets, uint64_t seed)
{
    const ptk_jedinet_config c = *config;
    const int64_t wide = c.hidden, narrow = wide / 2, of_jet = c.node_width * (c.sums_nodes ? 1 : c.slots);
    ptk_random random = ptk_random_stream(seed, 0);
    ptk_tensor_list tensors = {0};
    json_t *metadata;
    draw_perceptron(&tensors, "fr", (int64_t[]){2 * c.features, wide, narrow, c.edge_width}, 1, &random);
    draw_perceptron(&tensors, "fo", (int64_t[]){c.features + c.edge_width, wide, narrow, c.node_width},
                    2 / (double)c.slots, &random);
    draw_perceptron(&tensors, "fc", (int64_t[]){of_jet, wide, narrow, c.classes},
                    c.sums_nodes ? 2 / (double)c.slots : 1, &random);
    draw_jets(&tensors, config, jets, &random);
    solve_in_float64(config, &tensors);
    assert_ok(ptk_jedinet_write_metadata(config, &metadata));
    assert_ok(ptk_safetensors_save(path, tensors.tensors, tensors.count, metadata));
    json_decref(metadata);
    ptk_tensor_list_release(&tensors);
}
