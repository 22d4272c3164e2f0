/* What predictions were made from. Our files note it in their footer, and upstream's do not. */
#pragma once

#include "io/json.h"
#include "io/parquet/reader.h"
#include "mlpf/data/dataset.h"

/* A name that is not known is empty. */
typedef struct ptk_provenance {
    ptk_detector detector;
    char dataset[sizeof((ptk_dataset){0}).name], split[PTK_SPLIT_NAME_SIZE];
    char weights[64], step[24];               /* their checksum, and after which step of training */
    char int8[sizeof((ptk_dataset){0}).name]; /* the dataset that it was calibrated on */
} ptk_provenance;

/* The detector is the model's, since a dataset's may be a guess. */
void ptk_provenance_set_data(ptk_provenance *provenance, const ptk_dataset *data, ptk_detector detector);
/* Adds to the metadata of a Parquet file. */
ptk_status ptk_provenance_note(const ptk_provenance *provenance, json_t *metadata);
ptk_provenance ptk_provenance_read(const ptk_parquet_file *file);
/* Whether a dataset of that name is one of our generators. A run may have several, between commas. */
bool ptk_is_toy_name(const char *dataset);
