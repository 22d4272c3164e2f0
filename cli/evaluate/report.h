/* The forms of a report. All are made from its JSON, which docs/evaluation.md describes. */
#pragma once

#include "io/buffer.h"
#include "io/json.h"

#include <stdbool.h>

/* Sentences on what could mislead a reader. NULL without memory. */
json_t *list_warnings(const json_t *results, bool same_events);

void render_page(ptk_byte_buffer *out, const json_t *report);
void render_csv(ptk_byte_buffer *out, const json_t *report);
/* On standard output: a table, or a line of JSON for each result. */
ptk_status print_summary(const json_t *report, bool as_json);

/* The same for JEDI-net. */
void render_tagging_page(ptk_byte_buffer *out, const json_t *report);
void render_tagging_csv(ptk_byte_buffer *out, const json_t *report);
ptk_status print_tagging_summary(const json_t *report, bool as_json);

/* Every page begins with the warnings, and ends with the training curves. */
void begin_report(ptk_byte_buffer *out, const char *title, const json_t *report);
void end_report(ptk_byte_buffer *out, const json_t *report);
