/* Finding a TensorFlow Datasets (TFDS) directory at or below a folder. */
#pragma once

#include "base/status.h"

#define PTK_TFDS_INFO_FILE "dataset_info.json"

/* The one folder at or below `location` that holds a dataset, to be freed. If there are several, the message lists
 * them. On failure *out is NULL. */
ptk_status ptk_tfds_find_folder(const char *location, char **out);
