/* A file of `bench suite`, checked so that its readers need not. */
#pragma once

#include "io/json.h"

typedef struct result {
    const char *path;
    json_t *all;
    json_t *name; /* for tables and legends */
    const json_t *device, *build, *rows;
} result;

/* Refuses the times of an emulation. Release the result also if this fails. */
ptk_status load_result(const char *path, result *out);
void release_result(result *r);

/* "" and NaN for what is absent. */
const char *text_of(const json_t *object, const char *key);
double number_of(const json_t *object, const char *key);
