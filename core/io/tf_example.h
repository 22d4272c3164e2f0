/* The features of a serialised tf.train.Example. */
#pragma once

#include "io/buffer.h"

typedef struct ptk_float_list {
    bool is_present;
    int64_t count;
    ptk_bytes encoded; /* borrowed from the example */
} ptk_float_list;

/* An absent key gives an empty list. The message of a failure does not say where the example came from. */
ptk_status ptk_example_find_floats(ptk_bytes example, const char *key, ptk_float_list *list);
/* Writes list->count values. */
void ptk_float_list_copy(const ptk_float_list *list, float *values);
/* The last string of a list of them, borrowed. An absent key gives none. */
ptk_status ptk_example_find_bytes(ptk_bytes example, const char *key, ptk_bytes *bytes);

typedef struct ptk_example_feature {
    const char *key;
    ptk_bytes values;
    bool are_floats; /* otherwise they are one string */
} ptk_example_feature;

void ptk_example_append(ptk_byte_buffer *out, const ptk_example_feature *features, int count);
