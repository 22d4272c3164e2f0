/* The float features of a serialised tf.train.Example. */
#pragma once

#include "base/status.h"
#include "io/bytes.h"

typedef struct ptk_float_list {
    bool is_present;
    int64_t count;
    ptk_bytes encoded; /* borrowed from the example */
} ptk_float_list;

/* An absent key gives an empty list. The message of a failure does not say where the example came from. */
ptk_status ptk_example_find_floats(ptk_bytes example, const char *key, ptk_float_list *list);
/* Writes list->count values. */
void ptk_float_list_copy(const ptk_float_list *list, float *values);
