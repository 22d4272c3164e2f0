/* Arrays of numbers in HDF5 files, through libhdf5 1.10 or later, which is loaded when it is first used.
 * Any thread may call. Messages name the file and the dataset. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>

enum { PTK_HDF5_MAX_RANK = 8 };

typedef struct ptk_hdf5_shape {
    int rank;
    int64_t dims[PTK_HDF5_MAX_RANK];
} ptk_hdf5_shape;

/* Fails with PTK_ERR_UNSUPPORTED, naming the package, if the library is missing. */
ptk_status ptk_hdf5_load(void);
/* Fails unless the file has such a dataset, of floats or integers. */
ptk_status ptk_hdf5_describe(const char *path, const char *name, ptk_hdf5_shape *shape);
/* Reads a box of it as floats. `box` has the dataset's rank, and `corner` as many entries. */
ptk_status ptk_hdf5_read(const char *path, const char *name, const int64_t *corner, const ptk_hdf5_shape *box,
                         float *values);

typedef struct ptk_hdf5_array {
    const char *name; /* with its group's */
    ptk_hdf5_shape shape;
    const void *values;
    bool are_integers; /* int32; otherwise floats */
} ptk_hdf5_array;

/* A file that must not exist, with one group. */
ptk_status ptk_hdf5_write(const char *path, const char *group, const ptk_hdf5_array *arrays, int count);
