/* Reading arrays of numbers from HDF5 files, through libhdf5 1.10 or later, which is loaded when it is first used.
 * Any thread may call. Messages name the file and the dataset. */
#pragma once

#include "base/status.h"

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
