/* Copies samples into a folder, and unpacks archives of them, on several threads. */
#pragma once

#include "mlperf/data/listing.h"

#include <stdatomic.h>

/* The entries begin, begin + step, ... of a listing, short of `end`. */
typedef struct ptk_copy_order {
    const ptk_listing *from;
    int64_t begin, end, step;
    ptk_mlperf_kind kind;
    bool is_validation;
    const atomic_int *stop; /* optional */
} ptk_copy_order;

/* What they will take. */
ptk_status ptk_measure_order(ptk_copy_order order, double *bytes);
/* Samples keep only the last part of their name, so none can land elsewhere. Two of one name are refused. */
ptk_status ptk_fulfil_order(ptk_copy_order order, const char *folder, int threads);
/* If the folder was filled by an order, adds to the current message where its sample came from. */
void ptk_name_origin(const char *folder, const char *sample);
