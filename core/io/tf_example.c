#include "io/tf_example.h"

#include "io/protobuf.h"
#include "io/protobuf_write.h"

/* Field numbers, as <message>_<field>. */
enum {
    EXAMPLE_FEATURES = 1,
    FEATURES_ENTRY = 1,
    ENTRY_KEY = 1,
    ENTRY_FEATURE = 2,
    FEATURE_STRINGS = 1,
    FEATURE_FLOATS = 2,
    LIST_VALUES = 1
};

static bool find_feature(ptk_bytes example, const char *wanted, bool *found, ptk_protobuf_field *feature)
{
    ptk_protobuf_field features, entry, key;
    if (!ptk_find_field(example, EXAMPLE_FEATURES, PTK_WIRE_BYTES, &features))
        return false;
    while (features.bytes.size > 0) {
        if (!ptk_take_field(&features.bytes, &entry))
            return false;
        if (entry.number != FEATURES_ENTRY)
            continue;
        if (entry.type != PTK_WIRE_BYTES || !ptk_find_field(entry.bytes, ENTRY_KEY, PTK_WIRE_BYTES, &key))
            return false;
        if (!ptk_bytes_equal_text(key.bytes, wanted))
            continue;
        *found = true;
        if (!ptk_find_field(entry.bytes, ENTRY_FEATURE, PTK_WIRE_BYTES, feature))
            return false;
    }
    return true;
}

/* Counts the values, which may come in several runs or one by one, and copies them if `values` is set.
 * Returns -1 for a malformed list. */
static int64_t unpack(ptk_bytes list, float *values)
{
    size_t count = 0;
    while (list.size > 0) {
        ptk_protobuf_field run;
        if (!ptk_take_field(&list, &run))
            return -1;
        if (run.number != LIST_VALUES)
            continue;
        if ((run.type != PTK_WIRE_BYTES && run.type != PTK_WIRE_FIXED32) || run.bytes.size % sizeof(float) != 0)
            return -1;
        if (values)
            memcpy(values + count, run.bytes.data, run.bytes.size);
        count += run.bytes.size / sizeof(float);
    }
    return (int64_t)count;
}

ptk_status ptk_example_find_floats(ptk_bytes example, const char *key, ptk_float_list *list)
{
    *list = (ptk_float_list){0};
    ptk_protobuf_field feature = {0}, floats;
    if (!find_feature(example, key, &list->is_present, &feature))
        return ptk_fail(PTK_ERR_INPUT, "it is not a tf.train.Example");
    const bool is_list = ptk_find_field(feature.bytes, FEATURE_FLOATS, PTK_WIRE_BYTES, &floats) &&
                         (floats.number == FEATURE_FLOATS || feature.bytes.size == 0);
    const int64_t count = is_list ? unpack(floats.bytes, NULL) : -1;
    if (count < 0)
        return ptk_fail(PTK_ERR_INPUT, "'%s' is not a list of floats", key);
    list->count = count;
    list->encoded = floats.bytes;
    return PTK_OK;
}

void ptk_float_list_copy(const ptk_float_list *list, float *values)
{
    unpack(list->encoded, values);
}

ptk_status ptk_example_find_bytes(ptk_bytes example, const char *key, ptk_bytes *bytes)
{
    ptk_protobuf_field feature = {0}, strings, last;
    if (!find_feature(example, key, &(bool){false}, &feature))
        return ptk_fail(PTK_ERR_INPUT, "it is not a tf.train.Example");
    if (!ptk_find_field(feature.bytes, FEATURE_STRINGS, PTK_WIRE_BYTES, &strings) ||
        !ptk_find_field(strings.bytes, LIST_VALUES, PTK_WIRE_BYTES, &last))
        return ptk_fail(PTK_ERR_INPUT, "'%s' is not a list of strings", key);
    *bytes = last.bytes;
    return PTK_OK;
}

void ptk_example_append(ptk_byte_buffer *out, const ptk_example_feature *features, int count)
{
    const size_t all = ptk_begin_message(out, EXAMPLE_FEATURES);
    for (const ptk_example_feature *own = features; own < features + count; own++) {
        const size_t entry = ptk_begin_message(out, FEATURES_ENTRY);
        ptk_put_text_field(out, ENTRY_KEY, own->key);
        const size_t feature = ptk_begin_message(out, ENTRY_FEATURE);
        const size_t list = ptk_begin_message(out, own->are_floats ? FEATURE_FLOATS : FEATURE_STRINGS);
        ptk_put_bytes_field(out, LIST_VALUES, own->values.data, own->values.size);
        ptk_end_message(out, list);
        ptk_end_message(out, feature);
        ptk_end_message(out, entry);
    }
    ptk_end_message(out, all);
}
