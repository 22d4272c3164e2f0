/* The benchmarks' own formats, with one sample in each file: TFRecord for CosmoFlow, and HDF5 for DeepCAM. */
#pragma once

#include "mlperf/data/sample.h"

#define PTK_RANGE_FILE "stats.h5"

enum { PTK_SPLITS = 2 };

/* The folders of a dataset, ended by NULL. The second is for validation. */
extern const char *const ptk_split_names[];

/* Whether a file of that name, without its folder, is a sample. */
bool ptk_is_sample_name(ptk_mlperf_kind kind, const char *name);

/* Fails, naming the file, unless it is intact, has the config's shape, and holds only values that can be used. */
ptk_status ptk_read_sample(const char *path, const ptk_mlperf_config *config, ptk_stored_sample sample);
/* Into `folder`, under a name with that number. Only TFRecord can be packed. */
ptk_status ptk_write_sample(const char *folder, int64_t number, const ptk_mlperf_config *config,
                            ptk_stored_sample sample, bool with_gzip);

/* DeepCAM's least and then largest value of each channel, in the dataset's folder. */
ptk_status ptk_read_range(const char *folder, const ptk_mlperf_config *config, float *range);
ptk_status ptk_write_range(const char *folder, const ptk_mlperf_config *config, const float *range);
