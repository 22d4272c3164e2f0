#include "mlperf/data/files.h"

#include "base/arithmetic.h"
#include "io/hdf5.h"
#include "io/protobuf_write.h"
#include "io/stream.h"
#include "io/tf_example.h"
#include "io/tfrecord.h"
#include "train/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define GROUP "/climate"
#define FIELDS GROUP "/data"
#define LABELS GROUP "/labels_0"
static const char *const RANGE_NAMES[] = {GROUP "/minval", GROUP "/maxval"};
static const char *const ENDINGS[PTK_MLPERF_KINDS] = {".tfrecord", ".h5"};
const char *const ptk_split_names[] = {"train", "validation", NULL};

bool ptk_is_sample_name(ptk_mlperf_kind kind, const char *name)
{
    return *name != '.' && ptk_path_ends_with(name, ENDINGS[kind]) && strcmp(name, PTK_RANGE_FILE) != 0;
}

static int64_t count_values(const ptk_mlperf_config *config)
{
    return ptk_mlperf_pixels(config) * config->channels;
}

static ptk_status take_cube(ptk_bytes record, const ptk_mlperf_config *config, ptk_stored_sample sample)
{
    const int64_t count = count_values(config), *extents = config->extents.values;
    ptk_float_list targets;
    ptk_bytes counts;
    PTK_TRY(ptk_example_find_bytes(record, "x", &counts));
    PTK_TRY(ptk_example_find_floats(record, "y", &targets));
    if (counts.size != (size_t)count * sizeof(int16_t) || targets.count != PTK_COSMOLOGICAL_PARAMETERS)
        return ptk_fail(PTK_ERR_INPUT,
                        "x has %zu bytes and y %" PRId64 " values, but the model takes %" PRId64 " x %" PRId64
                        " x %" PRId64 " x %" PRId64 " int16 and 4 values. Check --preset, or set extents",
                        counts.size, targets.count, extents[0], extents[1], extents[2], config->channels);
    memcpy(sample.counts, counts.data, counts.size);
    ptk_float_list_copy(&targets, sample.parameters);
    int signs = 0;
    for (int64_t i = 0; i < count; i++)
        signs |= sample.counts[i];
    for (int t = 0; t < PTK_COSMOLOGICAL_PARAMETERS; t++)
        signs |= isfinite(sample.parameters[t]) ? 0 : -1;
    return signs < 0 ? ptk_fail(PTK_ERR_INPUT, "a count is negative, or a target is not finite") : PTK_OK;
}

static ptk_status read_cube(const char *path, const ptk_mlperf_config *config, ptk_stored_sample sample)
{
    ptk_byte_buffer file = {0};
    ptk_bytes record;
    ptk_status status = ptk_stream_whole(path, "one sample", PTK_TFRECORD_MAX_BYTES, &file);
    if (status == PTK_OK)
        status = ptk_tfrecord_take_only(path, (ptk_bytes){file.data, file.size}, &record);
    if (status == PTK_OK && (status = take_cube(record, config, sample)) != PTK_OK)
        status = ptk_fail_within(status, "%s", path);
    ptk_byte_buffer_release(&file);
    return status;
}

static void show_shape(const ptk_hdf5_shape *shape, char *text, size_t size)
{
    for (int axis = 0, length = 0; axis < shape->rank; axis++)
        length += snprintf(text + length, size - (size_t)length, "%s%" PRId64, axis ? " x " : "", shape->dims[axis]);
}

static ptk_status read_array(const char *path, const char *name, ptk_hdf5_shape wanted, float *values)
{
    ptk_hdf5_shape found;
    char texts[2][24 * PTK_HDF5_MAX_RANK];
    PTK_TRY(ptk_hdf5_describe(path, name, &found));
    show_shape(&found, texts[0], sizeof texts[0]);
    show_shape(&wanted, texts[1], sizeof texts[1]);
    if (strcmp(texts[0], texts[1]) != 0)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s: %s is %s, but the model takes %s. Check --preset, or set extents and channels", path, name,
                        texts[0], texts[1]);
    return ptk_hdf5_read(path, name, (int64_t[PTK_HDF5_MAX_RANK]){0}, &wanted, values);
}

static ptk_hdf5_shape shape_of_fields(const ptk_mlperf_config *config, int rank)
{
    return (ptk_hdf5_shape){rank, {config->extents.values[0], config->extents.values[1], config->channels}};
}

/* The labels arrive as floats, in their own place. */
static ptk_status read_fields(const char *path, const ptk_mlperf_config *config, ptk_stored_sample sample)
{
    PTK_TRY(read_array(path, FIELDS, shape_of_fields(config, 3), sample.fields));
    PTK_TRY(read_array(path, LABELS, shape_of_fields(config, 2), sample.parameters));
    for (int64_t i = 0, count = count_values(config); i < count; i++)
        if (!isfinite(sample.fields[i]))
            return ptk_fail(PTK_ERR_INPUT, "%s: " FIELDS " has a value that is not finite", path);
    for (int64_t i = 0, count = ptk_mlperf_pixels(config); i < count; i++) {
        float stored;
        memcpy(&stored, &sample.labels[i], sizeof stored);
        if (stored != 0 && stored != 1 && stored != 2)
            return ptk_fail(PTK_ERR_INPUT, "%s: " LABELS " has %g, expected 0, 1 or 2", path, (double)stored);
        sample.labels[i] = (int32_t)stored;
    }
    return PTK_OK;
}

ptk_status ptk_read_sample(const char *path, const ptk_mlperf_config *config, ptk_stored_sample sample)
{
    return (config->kind == PTK_COSMOFLOW ? read_cube : read_fields)(path, config, sample);
}

static ptk_status write_cube(const char *path, const ptk_mlperf_config *config, ptk_stored_sample sample,
                             bool with_gzip)
{
    const ptk_example_feature features[] = {
        {"x", {(const uint8_t *)sample.counts, (size_t)count_values(config) * sizeof(int16_t)}, false},
        {"y", {(const uint8_t *)sample.parameters, sizeof(float[PTK_COSMOLOGICAL_PARAMETERS])}, true},
    };
    ptk_byte_buffer file = {0};
    const size_t start = ptk_tfrecord_begin(&file);
    ptk_example_append(&file, features, PTK_COUNT(features));
    ptk_tfrecord_end(&file, start);
    const ptk_status status = with_gzip ? ptk_save_with_gzip(&file, path) : ptk_byte_buffer_save(&file, path);
    ptk_byte_buffer_release(&file);
    return status;
}

ptk_status ptk_write_sample(const char *folder, int64_t number, const ptk_mlperf_config *config,
                            ptk_stored_sample sample, bool with_gzip)
{
    char name[64];
    snprintf(name, sizeof name, "data-toy-%08" PRId64 "%s", number, ENDINGS[config->kind]);
    const ptk_path path = ptk_run_path(folder, name);
    if (config->kind == PTK_COSMOFLOW)
        return write_cube(path.text, config, sample, with_gzip);
    const ptk_hdf5_array arrays[] = {{FIELDS, shape_of_fields(config, 3), sample.fields, false},
                                     {LABELS, shape_of_fields(config, 2), sample.labels, true}};
    return ptk_hdf5_write(path.text, GROUP, arrays, PTK_COUNT(arrays));
}

ptk_status ptk_read_range(const char *folder, const ptk_mlperf_config *config, float *range)
{
    const ptk_path path = ptk_run_path(folder, PTK_RANGE_FILE);
    const int64_t channels = config->channels;
    for (int side = 0; side < PTK_COUNT(RANGE_NAMES); side++)
        PTK_TRY(read_array(path.text, RANGE_NAMES[side], (ptk_hdf5_shape){1, {channels}}, range + side * channels));
    for (int64_t c = 0; c < channels; c++)
        if (!(range[c] < range[channels + c]) || !isnormal(1 / (range[channels + c] - range[c])))
            return ptk_fail(PTK_ERR_INPUT, "%s: channel %" PRId64 " goes from %g to %g, which is no range", path.text,
                            c, (double)range[c], (double)range[channels + c]);
    return PTK_OK;
}

ptk_status ptk_write_range(const char *folder, const ptk_mlperf_config *config, const float *range)
{
    const ptk_hdf5_shape shape = {1, {config->channels}};
    const ptk_hdf5_array arrays[] = {{RANGE_NAMES[0], shape, range, false},
                                     {RANGE_NAMES[1], shape, range + config->channels, false}};
    return ptk_hdf5_write(ptk_run_path(folder, PTK_RANGE_FILE).text, GROUP, arrays, PTK_COUNT(arrays));
}
