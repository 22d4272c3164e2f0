#include "calorimeter/digis.h"

#include "base/arithmetic.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct shape_text {
    char text[32 * PTK_STORED_MAX_RANK];
} shape_text;

static shape_text describe_shape(const ptk_stored_tensor *tensor)
{
    shape_text out;
    size_t length = (size_t)snprintf(out.text, sizeof out.text, "%.8s [", tensor->dtype);
    for (int d = 0; d < tensor->rank; d++)
        length +=
            (size_t)snprintf(out.text + length, sizeof out.text - length, "%s%" PRId64, d ? ", " : "", tensor->dims[d]);
    snprintf(out.text + length, sizeof out.text - length, "]");
    return out;
}

static int64_t count_rows(const ptk_safetensors *file, const char *name)
{
    const ptk_stored_tensor *tensor = ptk_safetensors_find(file, name);
    return tensor && tensor->rank > 0 ? tensor->dims[0] : 0;
}

static ptk_status find_like(const ptk_safetensors *file, const ptk_stored_tensor *wanted, const void **data)
{
    const ptk_stored_tensor *found = ptk_safetensors_find(file, wanted->name);
    if (!found)
        return ptk_fail(PTK_ERR_INPUT, "the tensor %s is missing", wanted->name);
    if (strcmp(describe_shape(found).text, describe_shape(wanted).text) != 0)
        return ptk_fail(PTK_ERR_INPUT, "%s is %s, expected %s", wanted->name, describe_shape(found).text,
                        describe_shape(wanted).text);
    *data = found->data;
    return PTK_OK;
}

static ptk_status read_conditions(ptk_digis *d)
{
    const char *longest = "";
    for (const ptk_condition_array *array = d->kind->arrays; array->name; array++) {
        const int64_t rows = count_rows(d->file, array->name);
        if (array->rows == PTK_BY_CHANNEL && rows > d->conditions.any.channels) {
            d->conditions.any.channels = rows;
            longest = array->name;
        } else if (array->rows == PTK_BY_SHAPE) {
            d->conditions.hcal.shapes = rows;
        }
    }
    for (const ptk_condition_array *array = d->kind->arrays; array->name; array++) {
        const ptk_stored_tensor wanted = ptk_describe_array(array, &d->conditions);
        const int64_t rows = count_rows(d->file, array->name);
        if (array->rows == PTK_BY_CHANNEL && rows > 0 && rows < wanted.dims[0])
            return ptk_fail(PTK_ERR_INPUT,
                            "%s is missing from channel %" PRId64 " on, where %s has %" PRId64 " channels", array->name,
                            rows, longest, wanted.dims[0]);
        const void *data;
        PTK_TRY(find_like(d->file, &wanted, &data));
        ptk_set_array(array, &d->conditions, data);
    }
    return ptk_check_conditions(d->kind, &d->conditions);
}

static ptk_status read_events(ptk_digis *d)
{
    static const char NAME[] = "event_offsets";
    d->events = ptk_ceil_div(d->count, PTK_DIGIS_IN_A_PIECE);
    if (!ptk_safetensors_find(d->file, NAME))
        return PTK_OK;
    d->events = ptk_max(1, count_rows(d->file, NAME)) - 1;
    const void *data;
    PTK_TRY(find_like(d->file, &(ptk_stored_tensor){NAME, "I64", 1, .dims = {d->events + 1}}, &data));
    d->offsets = data;
    for (int64_t e = 0; e <= d->events; e++)
        if ((e == 0 ? d->offsets[e] != 0 : d->offsets[e] < d->offsets[e - 1]) ||
            (e == d->events && d->offsets[e] != d->count))
            return ptk_fail(PTK_ERR_INPUT,
                            "%s has %" PRId64 " in entry %" PRId64 ", but must rise from 0 to the %" PRId64 " digis",
                            NAME, d->offsets[e], e, d->count);
    return PTK_OK;
}

static ptk_status read_all(ptk_digis *d)
{
    const void *words, *channels;
    d->count = count_rows(d->file, "digi");
    PTK_TRY(find_like(d->file, &(ptk_stored_tensor){"digi", "U16", 2, .dims = {d->count, d->kind->samples}}, &words));
    PTK_TRY(find_like(d->file, &(ptk_stored_tensor){"channel", "I32", 1, .dims = {d->count}}, &channels));
    d->words = words;
    d->channels = channels;
    PTK_TRY(read_conditions(d));
    PTK_TRY(ptk_check_channels(d->channels, d->count, d->conditions.any.channels));
    return read_events(d);
}

ptk_status ptk_read_digis(const ptk_safetensors *file, const ptk_calorimeter_kind *kind, ptk_digis *out)
{
    *out = (ptk_digis){.file = file, .kind = kind};
    if (read_all(out) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s, read as %s's", ptk_safetensors_path(file), kind->name);
    return PTK_OK;
}

int64_t ptk_event_start(const ptk_digis *d, int64_t event)
{
    return d->offsets ? d->offsets[event] : ptk_min(event * PTK_DIGIS_IN_A_PIECE, d->count);
}
