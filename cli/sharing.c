#include "cli/sharing.h"

#include "cli/output.h"

#include <inttypes.h>
#include <stdio.h>

const option sharing_options[] = {
    {"--accumulate", "K", "passes that a rank's part of the batch is cut into, to save memory",
     .setting = "accumulation_steps"},
    {"--shard-optimizer", NULL, "each rank keeps and updates only its part of the optimiser's state",
     .setting = "shard_optimizer"},
    {"--compression", "C", "of gradients between ranks: none (the default), bf16, fp16 or zfp",
     .setting = "compression"},
    {"--hierarchical", NULL, "always reduce within each node first, and then between nodes", .setting = "hierarchical"},
    {"--adasum", NULL, "merge the ranks' gradients with Adasum, not by their sum", .setting = "adasum"},
    {"--bucket-bytes", "N", "gradients that are reduced at once, such as 4M", .setting = "bucket_bytes",
     .is_in_bytes = true},
    {0},
};

const option role_options[] = {
    {"--rule", "R", "allreduce (the default); or downpour, easgd or gem, with rank 0 as the master of the others",
     .setting = "rule"},
    {"--sync-every", "N", "batches that a worker takes between two exchanges with the master", .setting = "sync_every"},
    {"--worker-ranks", "G", "ranks that allreduce and act as one worker", .setting = "worker_ranks"},
    {"--synchronous", NULL, "under downpour, the master steps once for all workers", .setting = "synchronous"},
    {"--fixed-order", NULL, "the master serves the workers in turn, so that a run repeats", .setting = "fixed_order"},
    {"--master-optimizer", "O", "under downpour: adamw (the default), lamb or sgd", .setting = "master_optimizer"},
    {"--master-lr", "X", "the master's rate: 0.001 under downpour and 0.01 under gem by default",
     .setting = "master_lr"},
    {.more = sharing_options},
};

void tell_roles(const ptk_roles *roles, int ranks)
{
    if (roles->rule == PTK_ALLREDUCE_RULE)
        return;
    tell("rule: %s%s; workers: %" PRId64 ", %s; ranks in a worker: %" PRId64 "; batches in an exchange: %" PRId64,
         roles->synchronous ? "synchronous " : "", ptk_rule_names[roles->rule], (ranks - 1) / roles->worker_ranks,
         roles->fixed_order ? "served in turn" : "served as they come", roles->worker_ranks, roles->sync_every);
    if (roles->rule != PTK_EASGD)
        tell("the master: %s at %g", roles->rule == PTK_GEM ? "gem" : ptk_optimiser_names[roles->master_optimizer],
             ptk_master_rate(roles));
}

void tell_sharing(const ptk_sharing *sharing, int ranks)
{
    char flags[256];
    int length = 0;
    if (sharing->accumulation_steps > 1)
        length = snprintf(flags, sizeof flags, " --accumulate %" PRId64, sharing->accumulation_steps);
    if (ranks > 1 && sharing->bucket_bytes)
        length +=
            snprintf(flags + length, sizeof flags - (size_t)length, " --bucket-bytes %" PRId64, sharing->bucket_bytes);
    if (ranks > 1 && sharing->compression)
        length += snprintf(flags + length, sizeof flags - (size_t)length, " --compression %s",
                           ptk_compression_names[sharing->compression]);
    if (ranks > 1)
        length += snprintf(flags + length, sizeof flags - (size_t)length, "%s%s%s",
                           sharing->shard_optimizer ? " --shard-optimizer" : "",
                           sharing->hierarchical ? " --hierarchical" : "", sharing->adasum ? " --adasum" : "");
    if (length > 0)
        tell("sharing:%s", flags);
}

/* From this part of a step, a wait for input is worth a remark. */
static const double NOTABLE_INPUT = 0.1;

void tell_pace(const ptk_pace_summary *pace, int ranks)
{
    static const char *const NAMES[PTK_PHASE_COUNT] = {"input",    "compute",    "waiting",
                                                       "transfer", "validation", "checkpoints"};
    if (pace->steps == 0)
        return;
    char parts[256];
    double total = 0;
    for (int phase = 0, length = 0; phase < PTK_PHASE_COUNT; phase++) {
        total += pace->seconds[phase];
        if (ranks > 1 || pace->seconds[phase] > 0 || (phase != PTK_PHASE_WAITING && phase != PTK_PHASE_TRANSFER))
            length += snprintf(parts + length, sizeof parts - (size_t)length, "%s%s %.2f", length ? ", " : "",
                               NAMES[phase], 1e3 * pace->seconds[phase]);
    }
    tell("a step took %.2f ms: %s", 1e3 * total, parts);
    if (ranks > 1)
        tell("the slowest was rank %d, with %.2f ms of compute", pace->slowest_rank, 1e3 * pace->slowest_compute);
    if (ranks > 1 && pace->seconds[PTK_PHASE_INPUT] > NOTABLE_INPUT * total)
        tell("the slowest to read was rank %d, with %.2f ms for a step's events", pace->slowest_reader,
             1e3 * pace->slowest_reading);
}
