#include "jedinet/jet_file.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/hdf5.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PARTICLES "jetConstituentList"
#define LABELS "jets"
#define FEATURES_TENSOR "x"
#define LABELS_TENSOR "label"
enum { MOST_FILE_JETS = INT32_MAX };

bool ptk_is_hdf5_name(const char *path)
{
    return ptk_path_ends_with(path, ".h5") || ptk_path_ends_with(path, ".hdf5");
}

static ptk_status refuse_shape(const ptk_jet_file *file, const char *name, int rank, const int64_t *dims,
                               const char *wanted)
{
    char shape[PTK_HDF5_MAX_RANK * 24] = "";
    for (int axis = 0, length = 0; axis < rank; axis++)
        length += snprintf(shape + length, sizeof shape - (size_t)length, "%s%" PRId64, axis ? ", " : "", dims[axis]);
    return ptk_fail(PTK_ERR_INPUT, "%s: the %s '%s' has the shape [%s], expected %s", file->path,
                    file->tensors ? "tensor" : "dataset", name, shape, wanted);
}

static bool has_usable_sizes(const ptk_jet_file *file)
{
    return file->jets <= MOST_FILE_JETS && file->slots >= 1 && file->slots <= PTK_MOST_JET_SLOTS &&
           file->features >= 1 && file->features <= PTK_MOST_JET_FEATURES;
}

/* The label is one-hot, in the columns before the last. */
static ptk_status describe_hdf5(ptk_jet_file *file)
{
    ptk_hdf5_shape particles = {0}, labels = {0};
    PTK_TRY(ptk_hdf5_describe(file->path, PARTICLES, &particles));
    PTK_TRY(ptk_hdf5_describe(file->path, LABELS, &labels));
    file->jets = particles.dims[0];
    file->slots = particles.dims[1];
    file->features = particles.dims[2];
    file->classes = PTK_JET_CLASSES;
    file->label_column = labels.dims[1] - 1 - PTK_JET_CLASSES;
    if (particles.rank != 3 || !has_usable_sizes(file) || file->features != PTK_JET_FEATURES)
        return refuse_shape(file, PARTICLES, particles.rank, particles.dims, "[jets, 1 to 4096 particles, 16]");
    if (labels.rank != 2 || labels.dims[0] != file->jets || file->label_column < 0)
        return refuse_shape(file, LABELS, labels.rank, labels.dims,
                            "a row of 6 or more columns for each jet of '" PARTICLES "'");
    return PTK_OK;
}

static ptk_status describe_tensors(ptk_jet_file *file)
{
    const ptk_stored_tensor *x = ptk_safetensors_find(file->tensors, FEATURES_TENSOR);
    const ptk_stored_tensor *labels = ptk_safetensors_find(file->tensors, LABELS_TENSOR);
    if (!x || strcmp(x->dtype, "F32") != 0)
        return ptk_fail(PTK_ERR_INPUT, "%s holds no jets: it has no F32 tensor '" FEATURES_TENSOR "'", file->path);
    if (!labels || (strcmp(labels->dtype, "I32") != 0 && strcmp(labels->dtype, "I64") != 0))
        return ptk_fail(PTK_ERR_INPUT, "%s has no I32 or I64 tensor '" LABELS_TENSOR "'", file->path);
    file->jets = x->dims[0];
    file->features = x->dims[1];
    file->slots = x->dims[2];
    if (x->rank != 3 || !has_usable_sizes(file))
        return refuse_shape(file, x->name, x->rank, x->dims, "[jets, 1 to 1024 features, 1 to 4096 particles]");
    if (labels->rank != 1 || labels->dims[0] != file->jets)
        return refuse_shape(file, labels->name, labels->rank, labels->dims, "an entry for each jet of 'x'");
    for (int64_t jet = 0; jet < file->jets; jet++) {
        const double label = ptk_stored_value(labels, jet);
        if (label < 0 || label >= PTK_MOST_JET_CLASSES)
            return ptk_fail(PTK_ERR_INPUT, "%s: jet %" PRId64 " has the label %.0f, expected 0 to %d", file->path, jet,
                            label, PTK_MOST_JET_CLASSES - 1);
        file->classes = ptk_max(file->classes, (int64_t)label + 1);
    }
    return PTK_OK;
}

ptk_status ptk_jet_file_open(ptk_jet_file *file, const char *path)
{
    *file = (ptk_jet_file){0};
    PTK_TRY(ptk_format(&file->path, "%s", path));
    if (ptk_is_hdf5_name(path))
        return describe_hdf5(file);
    PTK_TRY(ptk_safetensors_open(path, &file->owned));
    file->tensors = file->owned;
    return describe_tensors(file);
}

ptk_status ptk_jet_file_borrow(ptk_jet_file *file, const ptk_safetensors *tensors)
{
    *file = (ptk_jet_file){.tensors = tensors};
    PTK_TRY(ptk_format(&file->path, "%s", ptk_safetensors_path(tensors)));
    return describe_tensors(file);
}

void ptk_jet_file_close(ptk_jet_file *file)
{
    free(file->path);
    ptk_safetensors_close(file->owned);
}

/* -1 unless it is one-hot. */
static int32_t decode_label(const float *columns)
{
    int32_t label = -1, others = 0;
    for (int32_t c = 0; c < PTK_JET_CLASSES; c++) {
        label = columns[c] == 1 ? c : label;
        others += columns[c] == 0;
    }
    return others == PTK_JET_CLASSES - 1 ? label : -1;
}

static ptk_status read_hdf5(const ptk_jet_file *file, int64_t first, int64_t count, float *values, int32_t *labels)
{
    /* The values have room for the labels' columns, until their own turn. */
    PTK_TRY(ptk_hdf5_read(file->path, LABELS, (int64_t[]){first, file->label_column},
                          &(ptk_hdf5_shape){2, {count, PTK_JET_CLASSES}}, values));
    for (int64_t jet = 0; jet < count; jet++)
        if ((labels[jet] = decode_label(values + jet * PTK_JET_CLASSES)) < 0)
            return ptk_fail(PTK_ERR_INPUT,
                            "%s: the dataset '" LABELS "' has no one-hot label for jet %" PRId64
                            " in the five columns before its last",
                            file->path, first + jet);
    return ptk_hdf5_read(file->path, PARTICLES, (int64_t[]){first, 0, 0},
                         &(ptk_hdf5_shape){3, {count, file->slots, file->features}}, values);
}

static void read_tensors(const ptk_jet_file *file, int64_t first, int64_t count, float *values, int32_t *labels)
{
    const float *x = ptk_safetensors_find(file->tensors, FEATURES_TENSOR)->data;
    const ptk_stored_tensor *stored_labels = ptk_safetensors_find(file->tensors, LABELS_TENSOR);
    for (int64_t jet = first; jet < first + count; jet++) {
        *labels++ = (int32_t)ptk_stored_value(stored_labels, jet);
        for (int64_t slot = 0; slot < file->slots; slot++)
            for (int64_t feature = 0; feature < file->features; feature++)
                *values++ = x[(jet * file->features + feature) * file->slots + slot];
    }
}

ptk_status ptk_jet_file_read(const ptk_jet_file *file, int64_t first, int64_t count, float *values, int32_t *labels)
{
    if (file->tensors)
        read_tensors(file, first, count, values, labels);
    else
        PTK_TRY(read_hdf5(file, first, count, values, labels));
    for (int64_t i = 0; i < count * file->slots * file->features; i++)
        if (!isfinite(values[i]))
            return ptk_fail(PTK_ERR_INPUT,
                            "%s: '%s' has NaN or infinity in feature %" PRId64 " of particle %" PRId64
                            " of jet %" PRId64,
                            file->path, file->tensors ? FEATURES_TENSOR : PARTICLES, i % file->features,
                            i / file->features % file->slots, first + i / (file->features * file->slots));
    return PTK_OK;
}

int32_t ptk_count_particles(const ptk_jet_file *file, const float *values)
{
    int64_t end = file->slots * file->features;
    while (end > 0 && values[end - 1] == 0)
        end--;
    return (int32_t)ptk_ceil_div(end, file->features);
}
