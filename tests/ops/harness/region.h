/* A buffer on the device that is watched: guard bands, the live values, and the dead rows after them. Whatever holds no
 * value holds poison, which is NaN in every float type. */
#pragma once

#include "conformance/reference/reference.h"

typedef struct region {
    ptk_buffer *buffer;
    size_t guard, live, bytes; /* the last counts the dead rows, but no guard */
    unsigned char *mirror;     /* of the whole buffer, as last seen */
} region;

typedef struct region_options {
    size_t guard, live, bytes;
    const tensor *contents; /* or NULL */
    bool is_input;
} region_options;

region create_region(ptk_queue *queue, region_options options);
/* Accepts one that is all zero. */
void destroy_region(region *r);
ptk_view region_view(const region *r);
void poison_region(ptk_queue *queue, region *r);

/* Downloads the buffer. Returns false if it changed where it must not, and then *offset, counted from the first value,
 * says where. */
bool refresh_region(ptk_queue *queue, region *r, bool may_write_live, ptrdiff_t *offset);

/* A copy of the live values. Release it with free(). */
void *copy_live_values(const region *r);
double decode_value(const void *values, ptk_dtype type, int64_t place);
