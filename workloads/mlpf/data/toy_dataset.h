/* Toy events as a dataset, generated when they are read. */
#pragma once

#include "mlpf/data/dataset.h"

bool ptk_is_toy_location(const char *location);
/* Sets *out only on success. */
ptk_status ptk_toy_dataset_open(const char *location, const char *split, ptk_dataset **out);
