/* The list of a dataset's splits, which each format fills in before it chooses one. */
#pragma once

#include "mlpf/data/dataset.h"

/* Messages refer to the dataset by its name, so set that first. */
ptk_status ptk_dataset_add_split(ptk_dataset *dataset, const char *split);
/* Sets dataset->split. NULL means train, else the only one. */
ptk_status ptk_dataset_choose_split(ptk_dataset *dataset, const char *split);
