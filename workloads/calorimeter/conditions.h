/* What differs between the two detectors, as tables: their arrays of conditions, and their configurations. */
#pragma once

#include "base/status.h"
#include "io/safetensors.h"
#include "ops/calorimeter/layout.h"

#include <partikern/calorimeter.h>

/* Both public structs begin alike. */
typedef union ptk_conditions {
    struct {
        size_t struct_size;
        int64_t channels;
    } any;
    ptk_ecal_conditions ecal;
    ptk_hcal_conditions hcal;
} ptk_conditions;

enum { PTK_MAX_CHANNELS = 1 << 24, PTK_MAX_SHAPES = 256, PTK_SHAPE_BINS = 256 };
/* Within these, decoding a digi of ECAL cannot overflow. */
#define PTK_LARGEST_CONDITION 1e9f
#define PTK_LEAST_POSITIVE 1e-9f

typedef enum ptk_rows_of { PTK_BY_CHANNEL, PTK_BY_SHAPE, PTK_BY_BARREL_AND_ENDCAP } ptk_rows_of;

typedef struct ptk_condition_array {
    const char *name, *dtype; /* as in a file */
    size_t offset;            /* of its pointer in ptk_conditions */
    double least, most;
    int64_t dims[2]; /* of a row; 0 where there are fewer */
    ptk_rows_of rows;
} ptk_condition_array;

#define PTK_ANY_SIGN -PTK_LARGEST_CONDITION, PTK_LARGEST_CONDITION
#define PTK_POSITIVE PTK_LEAST_POSITIVE, PTK_LARGEST_CONDITION

typedef struct ptk_fit_configuration {
    const char *name;
    ptk_fit_args args;
} ptk_fit_configuration;

/* As the kernel reads them. Free both. */
typedef struct ptk_packed_conditions {
    void *rows, *table;
    size_t row_bytes, table_bytes;
} ptk_packed_conditions;

typedef struct ptk_calorimeter_kind {
    const char *name;
    int samples, in_time, kernel;
    const ptk_condition_array *arrays;           /* ended by a NULL name */
    const ptk_fit_configuration *configurations; /* the same, with the default first */
    /* What must hold between values, once each is in its range. */
    ptk_status (*check)(const ptk_conditions *conditions);
    ptk_status (*pack)(const ptk_conditions *conditions, ptk_packed_conditions *out);
} ptk_calorimeter_kind;

extern const ptk_calorimeter_kind ptk_ecal, ptk_hcal;
/* NULL unless it is ecal or hcal. */
const ptk_calorimeter_kind *ptk_find_calorimeter(const char *name);

/* The array with the shape that it must have. */
ptk_stored_tensor ptk_describe_array(const ptk_condition_array *array, const ptk_conditions *conditions);
void ptk_set_array(const ptk_condition_array *array, ptk_conditions *conditions, const void *data);

/* Each names the channel at fault. */
ptk_status ptk_check_conditions(const ptk_calorimeter_kind *kind, const ptk_conditions *conditions);
ptk_status ptk_check_channels(const int32_t *channels, int64_t count, int64_t known);

/* In counts, before the channel's calibration. */
ptk_qie_bin ptk_describe_qie_bin(int code);
