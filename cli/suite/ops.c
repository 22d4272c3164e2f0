#include "cli/bench/bench.h"
#include "cli/suite/rows.h"

static ptk_status time_models(const context *c, const suite_size *size, const word_list *presets, const char *only,
                              json_t **rows)
{
    suite_model named[MAX_WORDS + 1] = {0};
    for (int p = 0; p < presets->count; p++)
        PTK_TRY(find_suite_model(size, presets->words[p], &named[p]));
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
