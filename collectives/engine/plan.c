/* Chooses how an operation runs. Whatever shapes a collective's messages goes by what all its ranks know alike. */
#include "collectives/engine/arguments.h"
#include "collectives/engine/stages.h"

#include "base/arithmetic.h"

enum {
    /* Up to here, two copies and no launch beat a device's kernels. */
    SHORT_ON_DEVICE_BYTES = 64 << 10,
    /* From here, MPI's own collectives are worth the barrier that must come before them. */
    NATIVE_BYTES = 64 << 10,
};

static void add_stage(ptk_request *r, const ptk_stage *stage)
{
    const ptk_stage **end = r->stages;
    while (*end)
        end++;
    *end = stage;
}

static int64_t vector_bytes(const ptk_request *r)
{
    return ptk_max(r->input_count, r->output_count) * (int64_t)ptk_type_size(r->operation.type);
}

static ptk_pattern pattern_of(const ptk_request *r)
{
    const ptk_operation *o = &r->operation;
    return (ptk_pattern){.topology = &r->comm->topology,
                         .input_counts = o->input_counts,
                         .output_counts = o->output_counts,
                         .count = o->count,
                         .element_bytes = ptk_type_size(o->type),
                         .kind = o->kind,
                         .root = o->peer};
}

static bool is_one_board(const ptk_comm *comm)
{
    return comm->sharing && comm->topology.nodes == 1;
}

/* Other libraries round 16-bit sums at every step, and have their own ideas of NaN in a minimum. */
static bool keeps_our_arithmetic(const ptk_operation *o)
{
    const bool is_integer = o->type == PTK_INT32 || o->type == PTK_INT64;
    return !ptk_kind_reduces(o->kind) || is_integer || (ptk_wide_type(o->type) == o->type && o->reduction <= PTK_MEAN);
}

static ptk_offload *choose_offload(const ptk_request *r, ptk_algorithm wanted)
{
    const ptk_operation *o = &r->operation;
    ptk_offload *offload = o->on_device ? r->comm->device_offload : r->comm->group->offload;
    const bool is_on_fabric = r->comm->topology.nodes > 1 && !r->comm->world->is_on_tcp;
    const bool pays = o->on_device || (is_on_fabric && vector_bytes(r) >= NATIVE_BYTES);
    if (!offload || !(wanted == PTK_NATIVE || (wanted == PTK_AUTO && pays)))
        return NULL;
    if (o->count == 0 || o->compression || !keeps_our_arithmetic(o))
        return NULL;
    ptk_operation undivided = *o;
    undivided.reduction = o->reduction == PTK_MEAN ? PTK_SUM : o->reduction;
    return offload->takes(offload, &undivided) ? offload : NULL;
}

static ptk_status plan_offload(ptk_request *r)
{
    const ptk_comm *comm = r->comm;
    r->signature.algorithm = PTK_NATIVE;
    add_stage(r, &ptk_stage_stay);
    add_stage(r, is_one_board(comm) ? &ptk_stage_agree_shared : &ptk_stage_agree_schedule);
    if (r->operation.on_device)
        add_stage(r, &ptk_stage_queue_up);
    add_stage(r, &ptk_stage_offload);
    if (r->operation.reduction == PTK_MEAN) {
        add_stage(r, &ptk_stage_divide);
        add_stage(r, r->operation.on_device ? &ptk_stage_drain : NULL);
    }
    const ptk_pattern barrier = {.topology = &comm->topology, .kind = PTK_BARRIER};
    return is_one_board(comm) ? PTK_OK : ptk_schedule_build(&barrier, PTK_DOUBLING, comm->group->rank, &r->schedule);
}

static ptk_status plan_middle(ptk_request *r, ptk_algorithm wanted, bool is_on_host)
{
    const ptk_comm *comm = r->comm;
    const bool leaves_choice = wanted == PTK_AUTO || wanted >= PTK_SHARED;
    if (is_on_host && is_one_board(comm) && leaves_choice && r->operation.kind != PTK_ALLTOALL &&
        !r->operation.compression) {
        r->signature.algorithm = PTK_SHARED;
        add_stage(r, &ptk_stage_shared);
        return PTK_OK;
    }
    ptk_pattern pattern = pattern_of(r);
    const ptk_algorithm algorithm = ptk_choose_algorithm(&pattern, wanted);
    pattern.omits_nodes = algorithm == PTK_HIERARCHY && is_on_host && comm->sharing;
    r->signature.algorithm = (uint8_t)algorithm;
    if (pattern.omits_nodes) {
        r->node_cuts = ptk_hierarchy_cuts(&pattern);
        add_stage(r, &ptk_stage_node_reduce);
        add_stage(r, &ptk_stage_cross_nodes);
        add_stage(r, &ptk_stage_node_spread);
    } else {
        add_stage(r, &ptk_stage_schedule);
    }
    return ptk_schedule_build(&pattern, algorithm, comm->group->rank, &r->schedule);
}

static ptk_status plan_collective(ptk_request *r)
{
    const ptk_operation *o = &r->operation;
    ptk_algorithm wanted = (ptk_algorithm)r->comm->world->variables.settings.algorithm;
    if (o->algorithm)
        PTK_TRY(ptk_parse_algorithm(o->algorithm, &wanted));
    r->offload = choose_offload(r, wanted);
    if (r->offload)
        return plan_offload(r);
    const bool needs_host = o->compression && r->compression.coding == PTK_ZFP;
    const bool visits_host = o->on_device && (needs_host || vector_bytes(r) <= SHORT_ON_DEVICE_BYTES);
    add_stage(r, visits_host ? &ptk_stage_download : &ptk_stage_stay);
    PTK_TRY(plan_middle(r, wanted, visits_host || !o->on_device));
    if (o->on_device)
        add_stage(r, visits_host ? &ptk_stage_upload : &ptk_stage_drain);
    return PTK_OK;
}

ptk_status ptk_plan_request(ptk_request *r, ptk_comm *comm, const ptk_operation *operation, ptk_purpose purpose)
{
    r->comm = comm;
    PTK_TRY(ptk_read_operation(r, operation));
    ptk_operation *o = &r->operation;
    r->signature = (ptk_signature){.count = o->count,
                                   .root = o->peer,
                                   .chunk_bytes = (int32_t)comm->world->variables.settings.chunk_bytes,
                                   .kind = (uint8_t)o->kind,
                                   .purpose = (uint8_t)purpose,
                                   .type = (uint8_t)o->type,
                                   .reduction = (uint8_t)o->reduction,
                                   .coding = (uint8_t)(o->compression ? r->compression.coding + 1 : 0),
                                   .bits = (uint8_t)r->compression.bits,
                                   .on_device = o->on_device};
    if (ptk_kind_is_message(o->kind))
        add_stage(r, &ptk_stage_message);
    else
        PTK_TRY(plan_collective(r));
    r->hash = ptk_signature_hash(&r->signature);
    o->input_counts = o->output_counts = NULL;
    o->algorithm = o->compression = NULL;
    return PTK_OK;
}
