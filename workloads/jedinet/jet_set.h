/* One split of a dataset of labelled jets. Files are decoded a part at a time, and the latest parts are kept. */
#pragma once

#include "io/window_order.h"
#include "jedinet/batch.h"
#include "jedinet/jet_file.h"

#define PTK_TOY_JETS "toy:jets"

typedef struct ptk_jet_set {
    char name[128];
    const char *split;
    const char *held_out; /* another split for validation, or NULL */
    bool is_toy;
    int64_t count, slots, features, classes; /* as in ptk_jet_file, over all files */
    uint64_t fingerprint;

    ptk_jet_file *files;
    int file_count;
    struct ptk_jet_part *parts;
    int64_t *part_starts, part_count;
    ptk_window_order order;
    size_t cached_bytes, cache_limit;
    int64_t cached_parts, reads;
    float *toy_particles;
} ptk_jet_set;

/* Whether `location` can only mean jets. */
bool ptk_is_jets_location(const char *location);
/* `location` is toy, a file, a folder of HDF5 files, or a folder of such folders named train, val and test. Without a
 * `split` it takes train, else the only one. Close it also if this fails. */
ptk_status ptk_jet_set_open(ptk_jet_set *jets, const char *location, const char *split);
/* Accepts all zeros. */
void ptk_jet_set_close(ptk_jet_set *jets);
/* Fails unless the model can take them. */
ptk_status ptk_jet_set_check_model(const ptk_jet_set *jets, const ptk_jedinet_config *config);

/* One thread at a time. The jet lasts until the next call. */
ptk_status ptk_jet_set_read(ptk_jet_set *jets, int64_t index, ptk_labelled_jet *jet);
/* Entry `position` of an order that decodes each part once. */
int64_t ptk_jet_set_shuffle(ptk_jet_set *jets, uint64_t key, int64_t position);
