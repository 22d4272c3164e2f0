/* What the commands that read events share. */
#pragma once

#include "cli/options.h"
#include "mlpf/data/dataset.h"

#define DATA_HELP "a dataset's folder, file or name/config:version, toy:clic, toy:cms or toy:jets"

/* Entries for a table of options. They fill in a ptk_dataset_options. */
// clang-format off
#define DATA_OPTIONS(options)                                                                               \
    {"--data-dir", "DIR", "where to look for a dataset such as cld_edm_ttbar_pf/1:3.2.0",                   \
     .text = &(options)->data_dir},                                                                         \
    {"--partial", NULL, "leave out the shards that are missing or cut short", .flag = &(options)->partial}
// clang-format on

/* Warns if shards were left out. Accepts NULL. */
void tell_left_out(const ptk_dataset *data);
