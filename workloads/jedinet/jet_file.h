/* One file of labelled jets: HDF5 as in the HLS4ML dataset, or safetensors with `x` [jets, features, slots] and
 * `label` [jets]. */
#pragma once

#include "jedinet/config.h"

typedef struct ptk_jet_file {
    char *path;
    int64_t jets, slots, features, classes; /* the last is the least that a model needs */
    int64_t label_column;                   /* of HDF5 */
    const ptk_safetensors *tensors;         /* NULL for HDF5 */
    ptk_safetensors *owned;
} ptk_jet_file;

bool ptk_is_hdf5_name(const char *path);
/* Close it also if this fails. */
ptk_status ptk_jet_file_open(ptk_jet_file *file, const char *path);
/* The same for tensors that outlive it. */
ptk_status ptk_jet_file_borrow(ptk_jet_file *file, const ptk_safetensors *tensors);
void ptk_jet_file_close(ptk_jet_file *file);
/* Fills values [count, slots, features], which are finite, and labels [count]. */
ptk_status ptk_jet_file_read(const ptk_jet_file *file, int64_t first, int64_t count, float *values, int32_t *labels);
/* Of one jet's values: the slots up to the last that is not empty. */
int32_t ptk_count_particles(const ptk_jet_file *file, const float *values);
