#include "calorimeter/hits.h"

#include "base/arithmetic.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct member {
    const char *name;
    size_t offset;
    const ptk_calorimeter_kind *only_of;
} member;

#define MEMBER(name, only_of)                               \
    {                                                       \
#name, offsetof(ptk_calorimeter_hit, name), only_of \
    }
enum { PATH, AMPLITUDE_ERROR = 2, AMPLITUDES = 6 };
static const member MEMBERS[] = {
    [PATH] = MEMBER(path, NULL),
    MEMBER(amplitude, NULL),
    [AMPLITUDE_ERROR] = MEMBER(amplitude_error, &ptk_ecal),
    MEMBER(energy, &ptk_hcal),
    MEMBER(time, &ptk_hcal),
    MEMBER(chi2, NULL),
    [AMPLITUDES] = MEMBER(amplitudes, NULL),
};

static int width_of(const member *own, const ptk_calorimeter_kind *kind)
{
    return own == &MEMBERS[AMPLITUDES] ? kind->samples : 1;
}

static const float *values_of(const member *own, const ptk_calorimeter_hit *hit)
{
    return (const float *)((const char *)hit + own->offset);
}

ptk_status ptk_list_hit_member(ptk_tensor_list *list, const char *prefix, const char *name,
                               const ptk_calorimeter_kind *kind, const ptk_calorimeter_hit *hits, int64_t count)
{
    const member *own = MEMBERS;
    while (strcmp(own->name, name) != 0)
        own++;
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s%s", prefix, name);
    const int width = width_of(own, kind);
    const bool is_path = own == &MEMBERS[PATH];
    void *data;
    PTK_TRY(ptk_tensor_list_append(
        list, &(ptk_stored_tensor){full_name, is_path ? "U8" : "F32", width > 1 ? 2 : 1, .dims = {count, width}},
        &data));
    for (int64_t h = 0; h < count; h++) {
        if (is_path)
            ((uint8_t *)data)[h] = (uint8_t)hits[h].path;
        else
            memcpy((float *)data + h * width, values_of(own, &hits[h]), (size_t)width * sizeof(float));
    }
    return PTK_OK;
}

static bool is_stored(const member *own, const ptk_hits *hits)
{
    return own == &MEMBERS[AMPLITUDE_ERROR] ? hits->has_errors : !own->only_of || own->only_of == hits->digis->kind;
}

static ptk_status list_tensors(ptk_tensor_list *list, const ptk_hits *hits)
{
    const ptk_digis *d = hits->digis;
    const int64_t begin = ptk_event_start(d, hits->first_event);
    const int64_t count = ptk_event_start(d, hits->first_event + hits->events) - begin;
    void *data;
    if (d->offsets) {
        PTK_TRY(ptk_tensor_list_append(
            list, &(ptk_stored_tensor){"event_offsets", "I64", 1, .dims = {hits->events + 1}}, &data));
        for (int64_t e = 0; e <= hits->events; e++)
            ((int64_t *)data)[e] = d->offsets[hits->first_event + e] - begin;
    }
    PTK_TRY(ptk_tensor_list_append(list, &(ptk_stored_tensor){"channel", "I32", 1, .dims = {count}}, &data));
    memcpy(data, d->channels + begin, (size_t)count * sizeof *d->channels);
    for (const member *own = MEMBERS; own < MEMBERS + PTK_COUNT(MEMBERS); own++)
        if (is_stored(own, hits))
            PTK_TRY(ptk_list_hit_member(list, "", own->name, d->kind, hits->values, count));
    return PTK_OK;
}

static ptk_status save_tensors(const char *path, const ptk_hits *hits)
{
    json_t *metadata = json_pack("{s:o, s:s, s:s, s:s*, s:o}", "format_version", json_sprintf("%d", PTK_HITS_FORMAT),
                                 "detector", hits->digis->kind->name, "configuration", hits->configuration, "data",
                                 ptk_safetensors_metadata(hits->digis->file, "data"), "first_event",
                                 json_sprintf("%" PRId64, hits->events_before + hits->first_event));
    ptk_tensor_list list = {0};
    ptk_status status = metadata ? list_tensors(&list, hits) : ptk_fail(PTK_ERR_MEMORY, "cannot describe %s", path);
    if (status == PTK_OK)
        status = ptk_safetensors_save(path, list.tensors, list.count, metadata);
    ptk_tensor_list_release(&list);
    json_decref(metadata);
    return status;
}

typedef struct line {
    char text[512];
    int length;
} line;

#define ADD(to, ...) \
    ((to).length += snprintf((to).text + (to).length, sizeof(to).text - (size_t)(to).length, __VA_ARGS__))

static ptk_status write_heading(ptk_output *output, const ptk_hits *hits)
{
    const ptk_calorimeter_kind *kind = hits->digis->kind;
    line heading = {.length = 0};
    ADD(heading, "%schannel", hits->digis->offsets ? "event," : "");
    for (const member *own = MEMBERS; own < &MEMBERS[AMPLITUDES]; own++)
        if (is_stored(own, hits))
            ADD(heading, ",%s", own->name);
    for (int pulse = 0; pulse < kind->samples; pulse++)
        ADD(heading, ",bx%+d", pulse - kind->in_time);
    ADD(heading, "\n");
    return ptk_output_write(output, heading.text, (size_t)heading.length);
}

static ptk_status write_rows(ptk_output *output, const ptk_hits *hits)
{
    const ptk_digis *d = hits->digis;
    const ptk_calorimeter_hit *hit = hits->values;
    PTK_TRY(write_heading(output, hits));
    for (int64_t event = hits->first_event; event < hits->first_event + hits->events; event++) {
        for (int64_t digi = ptk_event_start(d, event); digi < ptk_event_start(d, event + 1); digi++, hit++) {
            line row = {.length = 0};
            if (d->offsets)
                ADD(row, "%" PRId64 ",", hits->events_before + event);
            ADD(row, "%" PRId32 ",%" PRId32, d->channels[digi], hit->path);
            for (const member *own = &MEMBERS[PATH + 1]; own < MEMBERS + PTK_COUNT(MEMBERS); own++)
                for (int v = 0; is_stored(own, hits) && v < width_of(own, d->kind); v++)
                    ADD(row, ",%.9g",
                        isnan(values_of(own, hit)[v]) ? NAN : values_of(own, hit)[v]); /* without a sign */
            ADD(row, "\n");
            PTK_TRY(ptk_output_write(output, row.text, (size_t)row.length));
        }
    }
    return PTK_OK;
}

ptk_status ptk_check_hits_path(const char *path)
{
    if (ptk_path_ends_with(path, ".safetensors") || ptk_path_ends_with(path, ".csv"))
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT, "cannot tell the format of %s. End its name with .safetensors or .csv", path);
}

ptk_status ptk_save_hits(const char *path, const ptk_hits *hits)
{
    if (!ptk_path_ends_with(path, ".csv"))
        return save_tensors(path, hits);
    ptk_output *output;
    PTK_TRY(ptk_output_open(path, &output));
    return ptk_output_finish(output, write_rows(output, hits));
}
