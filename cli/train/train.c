#include "cli/data_options.h"
#include "cli/job.h"
#include "cli/sharing.h"
#include "cli/train/session.h"
#include "jedinet/config.h"
#include "mlperf/method.h"
#include "train/timeline.h"

#include <string.h>

static const char *const WORKLOADS[] = {"mlpf", "jedinet", "cosmoflow", "deepcam", NULL};

static ptk_status refuse_both(const context *c, bool is_given, const char *flag, const char *key, const char *other)
{
    if (is_given && json_object_get(c->settings, key))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s and %s set the same thing. Give only one", flag, other);
    return PTK_OK;
}

static bool is_named_like_a_run_file(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strcmp(name, PTK_RUN_DESCRIPTION) == 0 || strcmp(name, PTK_RUN_METRICS) == 0 ||
           strcmp(name, PTK_RUN_LOCK) == 0 || ptk_path_ends_with(name, ".safetensors");
}

static ptk_status check_trace(const char *path, ptk_run_mode mode)
{
    if (is_named_like_a_run_file(path))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s is named like a file of a run. Choose another --trace", path);
    if (mode == PTK_RUN_NEW && ptk_path_exists(path))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s exists. Replace it with --force, or choose another --trace", path);
    /* One command line serves a whole chain of jobs, so each may replace the timeline of the one before. */
    if (mode == PTK_RUN_RESUME && ptk_path_exists(path) && !ptk_is_timeline(path))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s exists, and is no timeline. Choose another --trace", path);
    return ptk_check_can_create(path);
}

static ptk_status check_request(const context *c, const ptk_training_job *job, ptk_recipe_shorthand shorthand)
{
    PTK_TRY(refuse_both(c, shorthand.batch_per_rank > 0, "--batch-per-rank", "batch_size", "--batch"));
    PTK_TRY(refuse_both(c, shorthand.epochs > 0, "--epochs", "num_steps", "--steps"));
    PTK_TRY(refuse_both(c, shorthand.warmup_epochs >= 0, "--warmup-epochs", "warmup_steps", "--warmup"));
    return job->trace && is_first_rank(c) ? check_trace(job->trace, job->mode) : PTK_OK;
}

/* Settings are checked as they are parsed, so this looks ahead for the workload. */
static void choose_settings(context *c)
{
    c->more_settings = ptk_jedinet_settings;
    for (int a = 0; a < c->argc; a++) {
        for (const char *const *name = WORKLOADS; *name; name++) {
            if (strcmp(c->argv[a], *name) != 0)
                continue;
            const int kind = ptk_find_mlperf_kind(*name);
            c->setting_tables = kind < 0 ? NULL : ptk_mlperf_settings((ptk_mlperf_kind)kind);
            return;
        }
    }
}

static ptk_status train_workload(context *c, const train_request *asked, const char *workload)
{
    const benchmark_options *own = &asked->benchmark;
    const int kind = ptk_find_mlperf_kind(workload);
    if (kind >= 0)
        return train_mlperf(c, asked, (ptk_mlperf_kind)kind);
    if (own->division || own->stage || own->partition || own->organisation || own->platform || own->target >= 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "--division, --target, --stage, --partition, --organisation and --platform "
                                          "are for cosmoflow and deepcam alone");
    return strcmp(workload, "mlpf") == 0 ? train_mlpf(c, asked) : train_jedinet(c, asked);
}

ptk_status run_train(context *c)
{
    const char *workload = NULL;
    bool resume = false, force = false;
    train_request request = {.benchmark.target = -1,
                             .shorthand.warmup_epochs = -1,
                             .job = {.stop_at = -1, .observer.stop = catch_stop_signals()}};
    ptk_recipe_shorthand *shorthand = &request.shorthand;
    ptk_training_job *job = &request.job;
    benchmark_options *benchmark = &request.benchmark;
    choose_settings(c);
    const option options[] = {
        {"WORKLOAD", NULL, "mlpf, jedinet, cosmoflow or deepcam", true, .text = &workload, .choices = WORKLOADS},
        {"--data", "D", DATA_HELP "; or else a recipe's groups", .text = &request.data},
        DATA_OPTIONS(&request.data_options),
        {"--data-config", "LIST", "keep to these configurations of a recipe's samples, such as 1 or 1,2",
         .setting = "data_config"},
        {"--out", "RUN", "the folder for weights, checkpoints and the log", true, .text = &job->folder},
        {"--split", "S", "what to train on; train by default, else the only split", .text = &request.split},
        {"--preset", "P",
         "tiny, hits, cms or clic, the last two also with -calib, -v3, -gnn or -gnn-v3; for jedinet n150_sum, n100, "
         "n50_sum or tiny; for the others their name with -v3 or -v0.7, or tiny",
         .text = &request.preset},
        {"--config", "FILE", "JSON settings, upstream's hyperparameters.json, or a recipe such as pyg-cld-v1",
         .text = &request.config},
        {"--init", "MODEL", "start from the architecture and weights of a run or a file, ours or upstream's",
         .text = &request.start},
        {"--init-optimizer", NULL, "also go on from that model's optimiser, step and schedule",
         .flag = &request.continues_start},
        SET_OPTION,
        {"--steps", "N", "the run's total, and the schedule's horizon", .setting = "num_steps"},
        {"--epochs", "E", "the same, in passes over the data", .real = &shorthand->epochs, .min = 1e-9, .max = 1e9},
        {"--batch", "B", "events in a step, on all ranks together; of the first group, if there are several",
         .setting = "batch_size"},
        {"--batch-per-rank", "B", "the same, for each rank", .integer = &shorthand->batch_per_rank, .min = 1,
         .max = 1 << 24},
        {"--seed", "S", "for the first weights and the order of the events", .setting = "seed"},
        {"--optimizer", "O", "adamw (MLPF's default), lamb or sgd; for cosmoflow and deepcam also adam",
         .setting = "optimizer"},
        {"--lr", "X", "the learning rate", .setting = "lr"},
        {"--schedule", "S",
         "cosinedecay (MLPF's default), constant (JEDI-net's), onecycle or reduce_lr_on_plateau; for cosmoflow and "
         "deepcam stepwise, linear, multistep or cosine_annealing",
         .setting = "lr_schedule"},
        {"--lr-scaling", "S", "how the rate grows with the batch: none (the default but for CosmoFlow), linear or sqrt",
         .setting = "lr_scaling"},
        {"--warmup", "N", "steps in which the rate rises to its full value", .setting = "warmup_steps"},
        {"--warmup-epochs", "E", "the same, in passes over the data", .real = &shorthand->warmup_epochs, .max = 1e9},
        {"--weight-decay", "X", "0.01 by default, or 0 for JEDI-net and CosmoFlow", .setting = "weight_decay"},
        {"--pad-multiple", "M", "give upstream's results for events padded to a multiple of M",
         .setting = "pad_to_multiple_elements"},
        {"--validate-every", "N", "steps between validations on held-out data; 0 for none", .setting = "val_freq"},
        {"--validate-events", "N", "events in a validation, from each sample", .setting = "nvalid"},
        {"--patience", "N", "stop after N validations with no improvement", .setting = "patience"},
        {"--checkpoint-every", "N", "steps between checkpoints; 0 for only the last", .setting = "checkpoint_freq"},
        {"--keep-checkpoints", "N", "how many of the latest to keep, beside the best; 3 by default",
         .setting = "keep_checkpoints"},
        {"--division", "D", "for cosmoflow and deepcam: open (the default), or closed, which keeps to MLPerf's rules",
         .text = &benchmark->division, .choices = ptk_division_names},
        {"--target", "Q", "the quality at which those two stop; the benchmark's by default, and 0 for none",
         .real = &benchmark->target, .max = 1},
        {"--stage", "DIR", "copy or unpack each node's share of their data to there first", .text = &benchmark->stage},
        {"--partition", "DxH", "cut each of CosmoFlow's cubes over so many ranks, such as 2x1",
         .text = &benchmark->partition},
        {"--organisation", "NAME", "for their log", .text = &benchmark->organisation},
        {"--platform", "NAME", "likewise; the device by default", .text = &benchmark->platform},
        {"--trace", "FILE", "write a timeline of all ranks, for Perfetto", .text = &job->trace},
        {"--stop-at", "STEP", "pause after this step, with a checkpoint", .integer = &job->stop_at, .max = 1e9},
        {"--resume", NULL, "go on from the latest checkpoint in RUN", .flag = &resume},
        {"--force", NULL, "replace the run in RUN", .flag = &force},
        {.more = role_options},
    };
    PTK_TRY(start_shared_command(c, options, "mlpf --preset tiny --data toy:clic --out runs/toy"));
    if (!c->device)
        return PTK_OK;
    PTK_TRY(check_workload(workload, WORKLOADS));
    if (resume && force)
        return ptk_fail(PTK_ERR_ARGUMENT, "--resume keeps a run and --force replaces it. Give only one");
    if (request.continues_start && !request.start)
        return ptk_fail(PTK_ERR_ARGUMENT, "--init-optimizer needs the model to take it from. Give --init too");
    job->mode = resume ? PTK_RUN_RESUME : force ? PTK_RUN_REPLACE : PTK_RUN_NEW;
    PTK_TRY(ptk_crew_agree(&c->crew, check_request(c, job, *shorthand)));
    if (shorthand->warmup_epochs == 0)
        json_object_set_new(c->settings, "warmup_steps", json_integer(0));
    return train_workload(c, &request, workload);
}
