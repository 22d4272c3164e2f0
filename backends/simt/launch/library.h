/* A vendor's library as a rival for plain products: one pair of matrices, and no epilogue.
 *
 * The host does not know how many rows are live, so the library computes all of them. Which of the two runs depends on
 * a measurement, so results can differ in rounding from run to run. That is why the user has to ask for it. */
#pragma once

#include "backends/simt/launch/product.h"

enum { PTK_MAX_RACES = 256 };

/* A backend sets the first three members, and zeroes the rest. */
struct ptk_library_products {
    void *handle;
    ptk_status (*multiply)(void *handle, const ptk_ready_product *product);
    bool is_forced; /* it takes every plain product, without a race */

    int race_count;
    struct ptk_race {
        int64_t shape[6];
        bool library_won;
    } races[PTK_MAX_RACES];
};

/* The first time that it meets the shape of a plain product, it waits for the device and times both. */
ptk_status ptk_start_fastest_product(ptk_simt *simt, const ptk_ready_product *product);
