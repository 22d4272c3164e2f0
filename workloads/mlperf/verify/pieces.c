/* Parts of DeepCAM, each as a graph of its own. The input is its first parameter, so that it gets a gradient. */
#include "base/arithmetic.h"
#include "mlperf/models/deepcam.h"
#include "mlperf/verify/case.h"
#include "ops/linear/linear.h"

#include <stdio.h>
#include <string.h>

enum { ENTRY, MIDDLE, LAST, SEPARABLE, PYRAMID, UPSAMPLING, LOSS, PIECES };
static const char *const NAMES[PIECES] = {"entry", "middle", "block20", "sep_d2", "aspp", "up", "loss"};

typedef struct piece {
    ptk_image_case *c;
    int kind;
    ptk_queue *queue;
    ptk_parameters parameters;
    ptk_image_network network;
    ptk_plan *plan;
    const ptk_stored_tensor *input;
    char name[PTK_NAME_SIZE];
} piece;

/* It lasts until the next. */
static const char *name_of(piece *p, const char *ending)
{
    snprintf(p->name, sizeof p->name, "%s.%s", NAMES[p->kind], ending);
    return p->name;
}

static void put_channels_last(float *to, const ptk_stored_tensor *fields)
{
    ptk_transpose_each(to, fields->data, fields->dims[0], fields->dims[1], fields->dims[2] * fields->dims[3]);
}

static ptk_status start_graph(piece *p, const char *input, ptk_tensor **x)
{
    PTK_TRY(ptk_case_find(p->c, name_of(p, input), "F32", 4, &p->input));
    const int64_t *dims = p->input->dims;
    const ptk_parameter own = {"input", .shape = {PTK_F32, 5, {dims[0], 1, dims[2], dims[3], dims[1]}}};
    p->network.config = &p->c->config;
    ptk_graph_start(&p->network.graph, &p->parameters, true);
    *x = ptk_graph_parameter(&p->network.graph, &own);
    return PTK_OK;
}

static ptk_status start_plan(piece *p, const ptk_tensor *objective)
{
    if (ptk_graph_status(&p->network.graph) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s: %s", ptk_safetensors_path(p->c->reference), NAMES[p->kind]);
    PTK_TRY(ptk_parameters_place(&p->parameters, p->c->device));
    PTK_TRY(ptk_case_reserve(p->c, p->parameters.total_floats));
    ptk_parameters others = p->parameters;
    others.list++;
    others.count--;
    PTK_TRY(ptk_weights_read(p->c->reference, &others, p->c->host, false, name_of(p, "param.")));
    put_channels_last(p->c->host + p->parameters.list->offset, p->input);
    PTK_TRY(ptk_parameters_upload(&p->parameters, p->queue, p->c->host));
    PTK_TRY(ptk_plan_create(&p->network.graph, objective, p->queue, &p->plan));
    return ptk_plan_open_inputs(p->plan);
}

static ptk_status list_gradients(piece *p, const char *of_input)
{
    ptk_parameters others = p->parameters;
    const ptk_parameter *input = others.list++;
    others.count--;
    PTK_TRY(ptk_case_reserve(p->c, others.trainable_floats));
    PTK_TRY(ptk_download(p->queue, p->c->host, (ptk_view){others.gradients, 0},
                         (size_t)others.trainable_floats * sizeof(float)));
    PTK_TRY(ptk_weights_list(p->c->results, &others, p->c->host, false, name_of(p, "grad.")));
    return ptk_case_list_fields(p->c, name_of(p, of_input), &input->shape, p->c->host + input->offset);
}

static ptk_tensor *build_layers(piece *p, ptk_tensor *x, int64_t outputs)
{
    static const ptk_block_kind BLOCKS[] = {PTK_ENTRY_BLOCK, PTK_MIDDLE_BLOCK, PTK_LAST_BLOCK};
    const ptk_scope s = {.network = &p->network};
    if (p->kind <= LAST)
        return ptk_xception_block(s, BLOCKS[p->kind], x, outputs);
    if (p->kind == SEPARABLE)
        return ptk_separable(s, x, outputs, 1, 2);
    return p->kind == PYRAMID ? ptk_spatial_pyramid(s, x, outputs) : ptk_upsample(s, x, outputs, PTK_F32);
}

/* The objective is each sample's output times its given gradient: a linear layer with a matrix for each. */
static ptk_status run_layers(piece *p)
{
    ptk_graph *graph = &p->network.graph;
    const ptk_stored_tensor *given;
    ptk_tensor *x;
    PTK_TRY(ptk_case_find(p->c, name_of(p, "grad_output"), "F32", 4, &given));
    PTK_TRY(start_graph(p, "input", &x));
    const int64_t samples = x->shape.dims[0];
    ptk_tensor *y = ptk_tensor_keep(build_layers(p, x, given->dims[1]), "output");
    if (graph->status == PTK_OK && ptk_stored_count(given) != ptk_shape_count(&y->shape))
        return ptk_fail(PTK_ERR_INPUT, "%s: %s is not shaped like the output", ptk_safetensors_path(p->c->reference),
                        given->name);
    ptk_tensor *each = ptk_graph_input(graph, ptk_matrix(PTK_I32, samples + 1, 1), NULL);
    ptk_tensor *dy = ptk_graph_input(graph, y->shape, NULL);
    const ptk_linear_attributes dots = {.groups = (int)samples, .by_segment = true};
    PTK_TRY(start_plan(p, PTK_APPLY(graph, ptk_op_linear, &dots, each, y, dy)));
    int32_t *offsets = ptk_plan_input(p->plan, each);
    for (int32_t sample = 0; sample <= samples; sample++)
        offsets[sample] = sample;
    put_channels_last(ptk_plan_input(p->plan, dy), given);
    PTK_TRY(ptk_plan_run(p->plan, NULL));
    PTK_TRY(ptk_case_read(p->c, p->plan, y));
    PTK_TRY(ptk_case_list_fields(p->c, name_of(p, "output"), &y->shape, p->c->host));
    return list_gradients(p, "grad_input");
}

static ptk_status list_loss(piece *p)
{
    const ptk_image_network *n = &p->network;
    const int64_t samples = n->losses->shape.dims[0], cells = ptk_shape_cols(&n->confusion->shape);
    double loss = 0;
    void *qualities;
    PTK_TRY(ptk_case_read(p->c, p->plan, n->losses));
    for (int64_t i = 0; i < ptk_shape_count(&n->losses->shape); i++)
        loss += p->c->host[i];
    PTK_TRY(ptk_case_list_numbers(p->c, "loss.value", "F64", false, &loss, 1));
    PTK_TRY(ptk_case_read(p->c, p->plan, n->confusion));
    PTK_TRY(ptk_tensor_list_add(p->c->results, &(ptk_shape){PTK_F32, 1, {samples}}, &qualities, "loss.iou_per_sample"));
    for (int64_t s = 0; s < samples; s++)
        ((float *)qualities)[s] =
            (float)ptk_intersection_over_union((const int32_t *)(void *)p->c->host + s * cells, cells);
    return list_gradients(p, "grad_logits");
}

static ptk_status run_loss(piece *p)
{
    ptk_image_network *n = &p->network;
    const ptk_stored_tensor *labels, *weights;
    ptk_tensor *logits;
    PTK_TRY(ptk_case_find(p->c, "loss.labels", "I32", 3, &labels));
    PTK_TRY(ptk_case_find(p->c, "loss.class_weights", "F32", 1, &weights));
    const int64_t count = ptk_stored_count(labels);
    bool is_usable = weights->dims[0] == PTK_WEATHER_CLASSES;
    for (int64_t i = 0; i < count; i++)
        is_usable &= ((const uint32_t *)labels->data)[i] < PTK_WEATHER_CLASSES;
    if (!is_usable)
        return ptk_fail(PTK_ERR_INPUT, "%s: the loss needs 3 classes", ptk_safetensors_path(p->c->reference));
    PTK_TRY(start_graph(p, "logits", &logits));
    n->targets = ptk_graph_input(&n->graph, ptk_matrix(PTK_I32, labels->dims[0], count / labels->dims[0]), NULL);
    n->loss_scale = ptk_graph_input(&n->graph, ptk_matrix(PTK_F32, 1, 1), NULL);
    ptk_add_segmentation_loss(n, logits);
    PTK_TRY(start_plan(p, n->objective));
    memcpy(ptk_plan_input(p->plan, n->targets), labels->data, ptk_stored_bytes(labels));
    memcpy(ptk_plan_input(p->plan, n->class_weights), weights->data, ptk_stored_bytes(weights));
    *(float *)ptk_plan_input(p->plan, n->loss_scale) = (float)(1 / (double)count);
    PTK_TRY(ptk_plan_run(p->plan, NULL));
    return list_loss(p);
}

/* A case may leave pieces out. */
static ptk_status run_piece(piece *p)
{
    if (!ptk_safetensors_find(p->c->reference, name_of(p, p->kind == LOSS ? "logits" : "input")))
        return PTK_OK;
    PTK_TRY(ptk_queue_create(p->c->device, &p->queue));
    return p->kind == LOSS ? run_loss(p) : run_layers(p);
}

ptk_status ptk_run_deepcam_pieces(ptk_image_case *c)
{
    for (int kind = 0; kind < PIECES; kind++) {
        piece p = {c, .kind = kind};
        const ptk_status status = run_piece(&p);
        ptk_plan_destroy(p.plan);
        ptk_graph_release(&p.network.graph);
        ptk_parameters_release(&p.parameters);
        ptk_queue_destroy(p.queue);
        PTK_TRY(status);
    }
    if (c->results->count == 0)
        return ptk_fail(PTK_ERR_INPUT, "%s has no piece of DeepCAM, such as entry.input",
                        ptk_safetensors_path(c->reference));
    return PTK_OK;
}
