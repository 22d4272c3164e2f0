/* Copies samples into a folder, and unpacks archives of them, on several threads. */
#pragma once

#include "mlperf/data/listing.h"

typedef struct ptk_copier ptk_copier;

/* The entries begin, begin + step, ... of a listing, short of `end`. */
typedef struct ptk_copy_order {
    const ptk_listing *from;
    int64_t begin, end, step;
    ptk_mlperf_kind kind;
    bool is_validation;
} ptk_copy_order;

/* Adds what an entry will take. */
ptk_status ptk_measure_entry(const ptk_listing *from, int64_t index, double *bytes);
/* Fills the splits' folders within `area` in the background, by one order for each split. Samples keep only the last
 * part of their name, so none can land elsewhere. Two of one name are refused. Destroy it also if this fails. */
ptk_status ptk_copier_start(const ptk_copy_order *orders, const char *area, int threads, ptk_copier **out);
/* Returns once all is done or a copy has failed, or else after a span of `seconds` in which it got further. */
ptk_status ptk_copier_await(ptk_copier *copier, double seconds, bool *is_done);
/* Abandons what is left to do. Accepts NULL. */
void ptk_copier_destroy(ptk_copier *copier);

/* If the folder was filled by an order, adds to the current message where its sample came from. */
void ptk_name_origin(const char *folder, const char *sample);
