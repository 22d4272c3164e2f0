#include "jedinet/verify.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "jedinet/jet_file.h"
#include "jedinet/model.h"
#include "train/weights.h"

#include <inttypes.h>
#include <string.h>

/* Past this many values, the edges are left out of the results. */
enum { MOST_EDGE_VALUES = 1 << 26 };

typedef struct case_run {
    ptk_jedinet *model;
    ptk_jet_file file;
    float *particles, *by_node;
    int32_t *labels;
    ptk_jet_batch batch, pairs;
    ptk_tensor_list *results;
} case_run;

static ptk_status read_jets(case_run *run, const ptk_safetensors *reference)
{
    const ptk_jedinet_config *config = &run->model->config;
    ptk_jet_file *file = &run->file;
    PTK_TRY(ptk_jet_file_borrow(file, reference));
    if (file->jets < 1 || file->features != config->features || file->classes > config->classes)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s: x and label need at least one jet, with %" PRId64 " features and labels below %" PRId64,
                        file->path, config->features, config->classes);
    PTK_TRY(PTK_ALLOCATE(run->particles, file->jets * file->slots * file->features));
    PTK_TRY(PTK_ALLOCATE(run->labels, file->jets));
    PTK_TRY(ptk_jet_file_read(file, 0, file->jets, run->particles, run->labels));
    for (int64_t jet = 0; jet < file->jets; jet++) {
        const float *own = run->particles + jet * file->slots * file->features;
        PTK_TRY(ptk_jet_batch_add(&run->batch,
                                  (ptk_labelled_jet){own, ptk_count_particles(file, own), run->labels[jet]},
                                  config->slots, config->features));
    }
    return PTK_OK;
}

static int64_t node_in_slot(const ptk_jet_batch *batch, int64_t jet, int64_t slot)
{
    return ptk_min((jet ? batch->ends[jet - 1] : 0) + slot, batch->ends[jet] - 1);
}

static ptk_status read_nodes(case_run *run, bool is_training, const ptk_tensor *tensor, int64_t nodes)
{
    free(run->by_node);
    PTK_TRY(PTK_ALLOCATE(run->by_node, nodes * ptk_shape_cols(&tensor->shape)));
    return ptk_plan_read(run->model->plans[is_training], tensor, nodes, run->by_node);
}

static ptk_status list_by_slot(case_run *run, const ptk_tensor *tensor)
{
    const int64_t jets = run->batch.jets, slots = run->model->config.slots, cols = ptk_shape_cols(&tensor->shape);
    void *values;
    PTK_TRY(read_nodes(run, true, tensor, run->batch.nodes));
    PTK_TRY(
        ptk_tensor_list_add(run->results, &(ptk_shape){PTK_F32, 3, {jets, slots, cols}}, &values, "%s", tensor->name));
    for (int64_t row = 0; row < jets * slots; row++)
        memcpy((float *)values + row * cols, run->by_node + node_in_slot(&run->batch, row / slots, row % slots) * cols,
               (size_t)cols * sizeof(float));
    return PTK_OK;
}

/* No kernel stores an edge. But in a jet of two particles, what each receives is the other's edge. */
static ptk_status compute_edges_of(case_run *run, int64_t jet, float *edges)
{
    const ptk_jedinet_config *c = &run->model->config;
    const size_t particle_bytes = (size_t)c->features * sizeof(float),
                 edge_bytes = (size_t)c->edge_width * sizeof(float);
    float pair[2 * PTK_MOST_JET_FEATURES];
    run->pairs.jets = run->pairs.nodes = 0;
    for (int64_t low = 0; low < c->slots; low++) {
        memcpy(pair, run->batch.features + node_in_slot(&run->batch, jet, low) * c->features, particle_bytes);
        for (int64_t high = low + 1; high < c->slots; high++) {
            memcpy(pair + c->features, run->batch.features + node_in_slot(&run->batch, jet, high) * c->features,
                   particle_bytes);
            PTK_TRY(ptk_jet_batch_add(&run->pairs, (ptk_labelled_jet){pair, 2, 0}, 2, c->features));
        }
    }
    PTK_TRY(ptk_jedinet_submit(run->model, &run->pairs, &(ptk_pass){0}));
    PTK_TRY(read_nodes(run, false, run->model->networks[false].messages, run->pairs.nodes));
    const float *next = run->by_node;
    for (int64_t low = 0; low < c->slots; low++) {
        for (int64_t high = low + 1; high < c->slots; high++, next += 2 * c->edge_width) {
            memcpy(edges + (low * (c->slots - 1) + high - 1) * c->edge_width, next, edge_bytes);
            memcpy(edges + (high * (c->slots - 1) + low) * c->edge_width, next + c->edge_width, edge_bytes);
        }
    }
    return PTK_OK;
}

static ptk_status list_edges(case_run *run)
{
    const ptk_jedinet_config *c = &run->model->config;
    const ptk_shape shape = {PTK_F32, 3, {run->batch.jets, c->slots * (c->slots - 1), c->edge_width}};
    void *edges;
    if (ptk_shape_count(&shape) > MOST_EDGE_VALUES)
        return PTK_OK;
    PTK_TRY(ptk_tensor_list_add(run->results, &shape, &edges, "E"));
    for (int64_t jet = 0; jet < run->batch.jets && c->slots > 1; jet++)
        PTK_TRY(compute_edges_of(run, jet, (float *)edges + jet * ptk_shape_cols(&shape)));
    return PTK_OK;
}

static ptk_status compute(case_run *run, const ptk_safetensors *reference, ptk_device *device)
{
    if (!ptk_safetensors_find(reference, "w.fr1.weight"))
        return ptk_fail(PTK_ERR_INPUT, "%s has no tensor w.fr1.weight. A case holds its own weights, as w.<name>",
                        ptk_safetensors_path(reference));
    PTK_TRY(ptk_jedinet_load(reference, "w.", device, &run->model));
    PTK_TRY(read_jets(run, reference));
    ptk_jedinet *model = run->model;
    const ptk_jedinet_network *network = &model->networks[true];
    ptk_loss loss;
    void *values;
    PTK_TRY(ptk_jedinet_submit(model, &run->batch, &(ptk_pass){.is_training = true}));
    PTK_TRY(ptk_jedinet_collect_loss(model, 0, &loss));
    PTK_TRY(list_by_slot(run, network->messages));
    PTK_TRY(list_by_slot(run, network->outputs));
    PTK_TRY(ptk_tensor_list_add(run->results, &network->logits->shape, &values, "logits"));
    PTK_TRY(ptk_plan_read(model->plans[true], network->logits, run->batch.jets, values));
    PTK_TRY(ptk_tensor_list_add(run->results, &(ptk_shape){PTK_F32, 1, {1}}, &values, "loss"));
    *(float *)values = (float)ptk_loss_total(&loss);
    PTK_TRY(ptk_weights_collect(run->results, &model->parameters, model->queue, model->parameters.gradients, "grad."));
    return list_edges(run);
}

ptk_status ptk_jedinet_verify_compute(const ptk_safetensors *reference, ptk_device *device, ptk_tensor_list *results)
{
    case_run run = {.results = results};
    const ptk_status status = compute(&run, reference, device);
    ptk_jedinet_destroy(run.model);
    ptk_jet_file_close(&run.file);
    ptk_jet_batch_release(&run.batch);
    ptk_jet_batch_release(&run.pairs);
    free(run.particles);
    free(run.by_node);
    free(run.labels);
    return status;
}

/* An error is relative to the tensor's largest entry, or to `least_scale` if that is more. */
static const struct group {
    const char *name, *tensors[3]; /* one that ends in a dot is a prefix */
    double limit, least_scale;
} GROUPS[PTK_JEDINET_VERDICTS] = {
    {"nodes", {"E", "Ebar", "O"}, 5e-5, 1},
    {"logits", {"logits"}, 5e-5, 1},
    {"loss", {"loss"}, 2e-5, 1e-30},
    {"grad", {"grad."}, 1e-3, 1e-30},
};

static bool is_in_group(const struct group *group, const char *name)
{
    for (int t = 0; t < PTK_COUNT(group->tensors) && group->tensors[t]; t++) {
        const size_t length = strlen(group->tensors[t]);
        if (strncmp(name, group->tensors[t], group->tensors[t][length - 1] == '.' ? length : length + 1) == 0)
            return true;
    }
    return false;
}

static double measure_error(const ptk_stored_tensor *got, const ptk_stored_tensor *want, double scale)
{
    double largest = 0;
    for (int64_t i = 0; i < ptk_stored_count(want); i++) {
        const double wanted = ptk_stored_value(want, i), error = fabs(ptk_stored_value(got, i) - wanted);
        if (!isfinite(error))
            return INFINITY;
        largest = error > largest ? error : largest;
        scale = fabs(wanted) > scale ? fabs(wanted) : scale;
    }
    return largest / scale;
}

ptk_status ptk_jedinet_verify_compare(const ptk_safetensors *reference, const ptk_tensor_list *results,
                                      ptk_verdict verdicts[PTK_JEDINET_VERDICTS])
{
    for (int g = 0; g < PTK_JEDINET_VERDICTS; g++) {
        verdicts[g] = (ptk_verdict){.group = GROUPS[g].name, .limit = GROUPS[g].limit};
        for (int t = 0; t < ptk_safetensors_count(reference); t++) {
            const ptk_stored_tensor *want = ptk_safetensors_at(reference, t), *got;
            if (!is_in_group(&GROUPS[g], want->name))
                continue;
            PTK_TRY(ptk_tensor_list_match(results, reference, want, &got));
            ptk_verdict_add(&verdicts[g], want->name, measure_error(got, want, GROUPS[g].least_scale));
        }
    }
    return PTK_OK;
}
