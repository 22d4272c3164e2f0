#include "cli/bench/bench.h"
#include "cli/suite/rows.h"
#include "mlpf/presets.h"

#include <string.h>

static ptk_status time_models(const context *c, const suite_size *size, const word_list *presets, const char *only,
                              json_t **rows)
{
    suite_model named[MAX_WORDS + 1] = {0};
    for (int p = 0; p < presets->count; p++) {
        const ptk_mlpf_preset *preset;
        model_task task;
        if (strcmp(presets->words[p], "tiny") != 0 && describe_jedinet_task(presets->words[p], 1, &task) == PTK_OK) {
            named[p] = (suite_model){presets->words[p], size == &suite_sizes[FULL_SIZE] ? 100 : 2, task.jedinet.slots,
                                     0, true};
            continue;
        }
        PTK_TRY(ptk_mlpf_find_preset(presets->words[p], &preset));
        const bool is_full = size == &suite_sizes[FULL_SIZE];
        named[p] = (suite_model){preset->name, is_full ? preset->batch : size->models->events,
                                 is_full ? preset->elements : size->models->elements, 0, false};
    }
    examiner e;
    ptk_status status = begin_timing(c, size, &e);
    for (const suite_model *model = presets->count ? named : size->models; model->preset && status == PTK_OK; model++)
        status = time_operators(c, &e, model, only, rows);
    release_examiner(&e);
    PTK_TRY(status);
    if (!*rows)
        return ptk_fail(PTK_ERR_MEMORY, "cannot hold the results");
    if (json_array_size(*rows) == 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "these models have no operator '%s'. Without --op, all are listed", only);
    return print_rows(c, *rows, "operator");
}

ptk_status bench_ops(context *c)
{
    word_list presets = {0};
    const char *only = NULL;
    int size = FULL_SIZE;
    const option options[] = {
        {"--preset", "P...", "the models whose operators are timed; by default those of `bench suite`",
         .words = &presets},
        {"--op", "NAME", "only this operator, such as linear or attention", .text = &only},
        SIZE_OPTION(&size),
        {0},
    };
    PTK_TRY(start_command(c, options, "--preset cms --op attention --dtype bf16"));
    if (!c->device)
        return PTK_OK;
    json_t *rows = json_array();
    const ptk_status status = time_models(c, &suite_sizes[size], &presets, only, &rows);
    json_decref(rows);
    return status;
}
