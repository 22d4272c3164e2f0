/* Safetensors files: the length of a JSON header, the header, and the tensors end to end. */
#pragma once

#include "io/file.h"
#include "io/json.h"

#include <stdint.h>

enum { PTK_STORED_MAX_RANK = 8 };

typedef struct ptk_stored_tensor {
    const char *name;
    const char *dtype; /* "F32", "I32", "U8" ... */
    int rank;
    int64_t dims[PTK_STORED_MAX_RANK];
    const void *data; /* row-major */
} ptk_stored_tensor;

int64_t ptk_stored_count(const ptk_stored_tensor *tensor);
size_t ptk_stored_bytes(const ptk_stored_tensor *tensor);
/* NaN unless its type is F32, F64, I32 or I64. */
double ptk_stored_value(const ptk_stored_tensor *tensor, int64_t index);

typedef struct ptk_checksum {
    char text[17];
} ptk_checksum;

/* A whole file in memory. What its functions return lives until it is closed. */
typedef struct ptk_safetensors ptk_safetensors;

/* Verifies the layout, and the checksum where there is one. Every tensor is aligned for its type. The header may have
 * PTK_JSON_MAX_BYTES. On failure *out is NULL. */
ptk_status ptk_safetensors_open(const char *path, ptk_safetensors **out);
/* The same from tensors in memory, with `path` for messages. Names must differ. On success it owns the array, and each
 * name and data, all of which are to be freed. `metadata` is an object of strings, and is shared. */
ptk_status ptk_safetensors_adopt(const char *path, ptk_stored_tensor *tensors, int count, json_t *metadata,
                                 ptk_safetensors **out);
/* Accepts NULL. */
void ptk_safetensors_close(ptk_safetensors *file);

const char *ptk_safetensors_path(const ptk_safetensors *file);
int ptk_safetensors_count(const ptk_safetensors *file);
/* Tensors are numbered in the order of their data. */
const ptk_stored_tensor *ptk_safetensors_at(const ptk_safetensors *file, int index);
/* NULL if absent. */
const ptk_stored_tensor *ptk_safetensors_find(const ptk_safetensors *file, const char *name);
/* NULL if absent. */
const char *ptk_safetensors_metadata(const ptk_safetensors *file, const char *key);
/* Of the tensors alone, whether the file has one or not. */
ptk_checksum ptk_safetensors_checksum(const ptk_safetensors *file);

/* Atomic, and the same input gives the same bytes. `metadata` is an object of strings, or NULL. Adds the entry
 * "partikern_checksum", which covers names, types, shapes, data and the other metadata. */
ptk_status ptk_safetensors_save(const char *path, const ptk_stored_tensor *tensors, int count, const json_t *metadata);
/* For writers that then append the tensors' data in order. Ignores the `data` members, and stores no checksum. */
ptk_status ptk_safetensors_write_header(ptk_output *output, const ptk_stored_tensor *tensors, int count,
                                        const json_t *metadata);
