#include "fixture.h"

#include <string.h>

static ptk_digis read_digis(const ptk_calorimeter_kind *kind, const ptk_safetensors *file)
{
    ptk_digis d;
    assert_ok(ptk_read_digis(file, kind, &d));
    return d;
}

ptk_digis make_toy(const ptk_calorimeter_kind *kind, int64_t channels, double pileup, int64_t seed)
{
    ptk_safetensors *file;
    assert_ok(ptk_make_toy_digis(kind, &(ptk_toy_calorimeter){seed, channels, 0, 1, 1, pileup}, &file));
    return read_digis(kind, file);
}

ptk_digis open_digis(const ptk_calorimeter_kind *kind, const char *path)
{
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(path, &file));
    return read_digis(kind, file);
}

void close_digis(const ptk_digis *d)
{
    ptk_safetensors_close((ptk_safetensors *)d->file);
}

const char *shared_case_path(const ptk_calorimeter_kind *kind)
{
    return test_shared_path(kind == &ptk_ecal ? "reference/ecal/multifit.safetensors"
                                              : "reference/hcal/mahi.safetensors");
}

reference_hit fit_in_float64(const ptk_digis *d, const char *configuration, int64_t digi)
{
    const uint16_t *words = d->words + digi * d->kind->samples;
    return d->kind == &ptk_ecal ? reference_ecal(&d->conditions.ecal, configuration, d->channels[digi], words)
                                : reference_hcal(&d->conditions.hcal, configuration, d->channels[digi], words);
}

/* A tensor with a row for each digi, which is added when it is first asked for. */
static void *row_of(ptk_tensor_list *list, const char *name, const char *type, int64_t rows, int64_t width, int64_t row)
{
    const ptk_stored_tensor like = {name, type, width > 1 ? 2 : 1, .dims = {rows, width}};
    void *data;
    if (row == 0)
        assert_ok(ptk_tensor_list_append(list, &like, &data));
    return (char *)ptk_tensor_list_find(list, name)->data + ptk_stored_bytes(&like) / (size_t)rows * (size_t)row;
}

static void add_expected(ptk_tensor_list *list, const ptk_digis *d, int64_t digi, int64_t rows, int64_t row)
{
    const ptk_calorimeter_kind *kind = d->kind;
    const reference_hit hlt = fit_in_float64(d, "hlt", digi), prefit = fit_in_float64(d, "prefit", digi);
    const reference_hit cctime = kind == &ptk_hcal ? fit_in_float64(d, "cctime", digi) : hlt;
    const struct {
        const char *name;
        const double *values;
        int width;
        const ptk_calorimeter_kind *of;
    } tensors[] = {
        {"hlt.amplitudes", hlt.amplitudes, kind->samples, kind},
        {"prefit.amplitudes", prefit.amplitudes, kind->samples, kind},
        {"hlt.chi2", &hlt.chi2, 1, kind},
        {"prefit.chi2", &prefit.chi2, 1, kind},
        {"hlt.amplitude_error", &hlt.amplitude_error, 1, &ptk_ecal},
        {"hlt.energy", &hlt.energy, 1, &ptk_hcal},
        {"prefit.energy", &prefit.energy, 1, &ptk_hcal},
        {"prefit.time", &prefit.time, 1, &ptk_hcal},
        {"cctime.time", &cctime.time, 1, &ptk_hcal},
        {"charge", hlt.charge, kind->samples, &ptk_hcal},
        {"variance", hlt.variance, kind->samples, &ptk_hcal},
    };
    for (int t = 0; t < PTK_COUNT(tensors); t++) {
        if (tensors[t].of != kind)
            continue;
        float *values = row_of(list, tensors[t].name, "F32", rows, tensors[t].width, row);
        for (int v = 0; v < tensors[t].width; v++)
            values[v] = (float)tensors[t].values[v];
    }
    *(uint8_t *)row_of(list, "hlt.path", "U8", rows, 1, row) = (uint8_t)hlt.path;
    *(uint8_t *)row_of(list, "prefit.path", "U8", rows, 1, row) = (uint8_t)prefit.path;
}

void save_case(const char *path, const ptk_digis *d, const int64_t *chosen, int64_t count)
{
    ptk_tensor_list list = {0};
    for (const ptk_condition_array *array = d->kind->arrays; array->name; array++) {
        const ptk_stored_tensor like = ptk_describe_array(array, &d->conditions);
        void *data;
        assert_ok(ptk_tensor_list_append(&list, &like, &data));
        memcpy(data, like.data, ptk_stored_bytes(&like));
    }
    const int samples = d->kind->samples;
    for (int64_t row = 0; row < count; row++) {
        const int64_t digi = chosen ? chosen[row] : row;
        memcpy(row_of(&list, "digi", "U16", count, samples, row), d->words + digi * samples,
               (size_t)samples * sizeof *d->words);
        *(int32_t *)row_of(&list, "channel", "I32", count, 1, row) = d->channels[digi];
        add_expected(&list, d, digi, count, row);
    }
    json_t *metadata = json_pack("{s:s, s:s}", "data", "toy", "format_version", "1");
    assert_ok(ptk_safetensors_save(path, list.tensors, list.count, metadata));
    json_decref(metadata);
    ptk_tensor_list_release(&list);
}
