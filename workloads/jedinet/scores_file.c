#include "jedinet/scores.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define FORMAT "partikern-jet-scores"
#define FORMAT_VERSION "1"

ptk_status ptk_check_scores_name(const char *path)
{
    if (ptk_path_ends_with(path, ".safetensors") || ptk_path_ends_with(path, ".csv"))
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT, "%s: the scores of jets go to a .safetensors or a .csv file", path);
}

static ptk_status write_csv(const ptk_jet_scores *scores, ptk_output *output)
{
    char line[32 * (PTK_MOST_JET_CLASSES + 2)];
    int length = sprintf(line, "jet,label,predicted");
    for (int c = 0; c < scores->classes; c++)
        length += sprintf(line + length, ",p_%s", ptk_name_jet_class(scores->classes, c).text);
    for (int64_t jet = 0; jet < scores->jets; jet++) {
        PTK_TRY(ptk_output_write(output, line, (size_t)length));
        length = sprintf(line, "\n%" PRId64 ",%d,%d", jet, scores->labels[jet], ptk_predicted_class(scores, jet));
        for (int c = 0; c < scores->classes; c++)
            length += sprintf(line + length, ",%.7g", 1 / (1 + exp(-ptk_jet_log_odds(scores, jet, c))));
    }
    line[length++] = '\n';
    return ptk_output_write(output, line, (size_t)length);
}

ptk_status ptk_jet_scores_save(const ptk_jet_scores *scores, const char *path)
{
    if (ptk_path_ends_with(path, ".csv")) {
        ptk_output *output;
        PTK_TRY(ptk_output_open(path, &output));
        return ptk_output_finish(output, write_csv(scores, output));
    }
    const ptk_stored_tensor tensors[] = {{"logits", "F32", 2, {scores->jets, scores->classes}, scores->logits},
                                         {"label", "I32", 1, {scores->jets}, scores->labels}};
    json_t *metadata = json_pack("{s:s, s:s, s:o, s:s}", "format", FORMAT, "format_version", FORMAT_VERSION, "dataset",
                                 ptk_json_name(scores->dataset), "is_toy", scores->is_toy ? "1" : "0");
    const ptk_status status = metadata ? ptk_safetensors_save(path, tensors, 2, metadata)
                                       : ptk_fail(PTK_ERR_MEMORY, "cannot describe %s", path);
    json_decref(metadata);
    return status;
}

static const char *metadata_or(const ptk_safetensors *file, const char *key, const char *usual)
{
    return ptk_safetensors_metadata(file, key) ? ptk_safetensors_metadata(file, key) : usual;
}

static ptk_status read_scores(const ptk_safetensors *file, ptk_jet_scores *scores)
{
    const char *path = ptk_safetensors_path(file), *version = metadata_or(file, "format_version", FORMAT_VERSION);
    const ptk_stored_tensor *logits = ptk_safetensors_find(file, "logits"),
                            *labels = ptk_safetensors_find(file, "label");
    if (strcmp(version, FORMAT_VERSION) != 0)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has format version %s. Use a newer Partikern", path, version);
    if (!logits || logits->rank != 2 || logits->dims[0] < 1 || logits->dims[1] < 2 ||
        logits->dims[1] > PTK_MOST_JET_CLASSES || !labels || labels->rank != 1 || labels->dims[0] != logits->dims[0])
        return ptk_fail(PTK_ERR_INPUT,
                        "%s holds no scores of jets, which are 'logits' [jets, classes] and 'label' [jets]", path);
    *scores = (ptk_jet_scores){logits->dims[0], logits->dims[1], .is_toy = *metadata_or(file, "is_toy", "0") == '1'};
    snprintf(scores->dataset, sizeof scores->dataset, "%s", metadata_or(file, "dataset", "unknown"));
    PTK_TRY(PTK_ALLOCATE(scores->logits, scores->jets * scores->classes));
    PTK_TRY(PTK_ALLOCATE(scores->labels, scores->jets));
    for (int64_t i = 0; i < scores->jets * scores->classes; i++) {
        const double logit = ptk_stored_value(logits, i), label = ptk_stored_value(labels, i / scores->classes);
        if (!(fabs(logit) <= PTK_FLOAT_MAX && label >= 0 && label < (double)scores->classes))
            return ptk_fail(PTK_ERR_INPUT,
                            "%s: jet %" PRId64 " has a logit that is not finite, or a label that is no class", path,
                            i / scores->classes);
        scores->logits[i] = (float)logit;
        scores->labels[i / scores->classes] = (int32_t)label;
    }
    return PTK_OK;
}

ptk_status ptk_jet_scores_load(const char *path, ptk_jet_scores *scores)
{
    ptk_safetensors *file;
    *scores = (ptk_jet_scores){0};
    PTK_TRY(ptk_safetensors_open(path, &file));
    const ptk_status status = read_scores(file, scores);
    ptk_safetensors_close(file);
    return status;
}

bool ptk_is_jet_scores_path(const char *path)
{
    ptk_safetensors *file;
    if (!ptk_path_ends_with(path, ".safetensors") || ptk_safetensors_open(path, &file) != PTK_OK)
        return false;
    const bool has_logits = ptk_safetensors_find(file, "logits");
    ptk_safetensors_close(file);
    return has_logits;
}
