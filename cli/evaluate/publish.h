/* What `evaluate` does alike for every workload: labels, training curves, and the report's files. */
#pragma once

#include "cli/reconstruction.h"
#include "io/buffer.h"

enum { REPORT_FORMAT_VERSION = 1, MAX_SOURCES = MAX_WORDS, MAX_LABEL_BYTES = 255 };

/* Its sources are the models and then the predictions. */
typedef struct evaluation_request {
    word_list models, predictions, labels, runs;
    reconstruction_request work;
    int detector;
    const char *out;
    bool force;
} evaluation_request;

ptk_status evaluate_jets(context *c, const evaluation_request *asked);

int count_sources(const evaluation_request *asked);
const char *path_of_source(const evaluation_request *asked, int index);
/* `usual` is for a source that stands alone. */
json_t *label_source(const evaluation_request *asked, int index, const char *usual);

/* What can fail on the first rank alone, before the long work. It appends the curves of the runs that the models'
 * `weights` lie in, and of the further runs. */
ptk_status prepare_report(const evaluation_request *asked, const char *const *weights, const char *usual_label,
                          json_t **training);

typedef struct report_forms {
    void (*render_page)(ptk_byte_buffer *out, const json_t *report);
    void (*render_csv)(ptk_byte_buffer *out, const json_t *report);
    ptk_status (*print_summary)(const json_t *report, bool as_json);
} report_forms;

/* Takes over `report`, which is NULL if it could not be built. */
ptk_status publish(const context *c, const char *folder, report_forms forms, json_t *report);
