#include "io/hdf5.h"

#include "base/library.h"
#include "io/file.h"
#include "io/hdf5_abi.h"

#include <pthread.h>
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
static struct {
    PTK_HDF5_FUNCTIONS(DECLARE)
    const ptk_h5_id *native_float, *native_int32;
    bool is_loaded;
} h5;

/* Few builds of the library are thread-safe. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static ptk_status load(void)
{
#define LIST(result, name, ...) {#name, &h5.name},
    static const ptk_symbol SYMBOLS[] = {PTK_HDF5_FUNCTIONS(LIST){"H5T_NATIVE_FLOAT_g", &h5.native_float},
                                         {"H5T_NATIVE_INT32_g", &h5.native_int32},
                                         {0}};
    static const char *const FILES[] = {"libhdf5.so",     "libhdf5_serial.so",     "libhdf5.so.320",
                                        "libhdf5.so.310", "libhdf5_serial.so.310", "libhdf5.so.200",
                                        "libhdf5.so.103", "libhdf5_serial.so.103", NULL};
    unsigned major = 0, minor = 0, release = 0;
    if (h5.is_loaded)
        return PTK_OK;
    if (ptk_load_library(FILES, SYMBOLS) != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "HDF5 files need libhdf5. Install it (Debian: libhdf5-dev), or add "
                                                    "its folder to LD_LIBRARY_PATH");
    if (h5.H5get_libversion(&major, &minor, &release) < 0 || (major == 1 && minor < 10) || h5.H5open() < 0)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "libhdf5 %u.%u cannot be used. Install 1.10 or later", major, minor);
    h5.is_loaded = true;
    return PTK_OK;
}

ptk_status ptk_hdf5_load(void)
{
    pthread_mutex_lock(&lock);
    const ptk_status status = load();
    pthread_mutex_unlock(&lock);
    return status;
}

/* Each is negative until it is open. */
typedef struct dataset {
    const char *path, *name;
    ptk_h5_id file, id, space;
} dataset;

static bool holds_numbers(ptk_h5_id id)
{
    const ptk_h5_id type = h5.H5Dget_type(id);
    const int kind = type < 0 ? -1 : h5.H5Tget_class(type);
    if (type >= 0)
        h5.H5Tclose(type);
    return kind == PTK_H5_INTEGER || kind == PTK_H5_FLOAT;
}

/* Takes the lock. Close it also if this fails. */
static ptk_status open_dataset(dataset *d, const char *path, const char *name, ptk_hdf5_shape *shape)
{
    *d = (dataset){path, name, -1, -1, -1};
    pthread_mutex_lock(&lock);
    if (access(path, R_OK) != 0)
        return ptk_fail_errno(PTK_ERR_INPUT, "read", path);
    if (load() != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "%s", path);
    h5.H5Eset_auto2(PTK_H5_DEFAULT, NULL, NULL); /* it would print, and a thread-safe build asks each thread */
    if ((d->file = h5.H5Fopen(path, PTK_H5_READ_ONLY, PTK_H5_DEFAULT)) < 0)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s is no HDF5 file, is cut short, or is being written. Where the file system has no locks, "
                        "set HDF5_USE_FILE_LOCKING=FALSE",
                        path);
    if ((d->id = h5.H5Dopen2(d->file, name, PTK_H5_DEFAULT)) < 0 || (d->space = h5.H5Dget_space(d->id)) < 0)
        return ptk_fail(PTK_ERR_INPUT, "%s has no dataset '%s'", path, name);
    ptk_h5_size dims[PTK_H5_MOST_DIMENSIONS];
    shape->rank = h5.H5Sget_simple_extent_dims(d->space, dims, NULL);
    if (!holds_numbers(d->id) || shape->rank < 1 || shape->rank > PTK_HDF5_MAX_RANK)
        return ptk_fail(PTK_ERR_INPUT, "%s: the dataset '%s' is no array of numbers", path, name);
    for (int axis = 0; axis < shape->rank; axis++)
        shape->dims[axis] = dims[axis] > INT64_MAX ? INT64_MAX : (int64_t)dims[axis];
    return PTK_OK;
}

static ptk_status close_dataset(const dataset *d, ptk_status status)
{
    if (d->space >= 0)
        h5.H5Sclose(d->space);
    if (d->id >= 0)
        h5.H5Dclose(d->id);
    if (d->file >= 0)
        h5.H5Fclose(d->file);
    pthread_mutex_unlock(&lock);
    return status;
}

ptk_status ptk_hdf5_describe(const char *path, const char *name, ptk_hdf5_shape *shape)
{
    dataset d;
    return close_dataset(&d, open_dataset(&d, path, name, shape));
}

static ptk_status read_box(const dataset *d, const ptk_hdf5_shape *whole, const int64_t *corner,
                           const ptk_hdf5_shape *box, float *values)
{
    ptk_h5_size start[PTK_HDF5_MAX_RANK], count[PTK_HDF5_MAX_RANK];
    for (int axis = 0; axis < box->rank; axis++) {
        if (whole->rank != box->rank || corner[axis] + box->dims[axis] > whole->dims[axis])
            return ptk_fail(PTK_ERR_INPUT, "%s: the dataset '%s' has changed its shape", d->path, d->name);
        start[axis] = (ptk_h5_size)corner[axis];
        count[axis] = (ptk_h5_size)box->dims[axis];
    }
    const ptk_h5_id memory = h5.H5Screate_simple(box->rank, count, NULL);
    const bool is_read = memory >= 0 &&
                         h5.H5Sselect_hyperslab(d->space, PTK_H5_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                         h5.H5Dread(d->id, *h5.native_float, memory, d->space, PTK_H5_DEFAULT, values) >= 0;
    if (memory >= 0)
        h5.H5Sclose(memory);
    if (is_read)
        return PTK_OK;
    return ptk_fail(PTK_ERR_INPUT, "%s: the dataset '%s' is damaged, or has a compression that libhdf5 lacks", d->path,
                    d->name);
}

ptk_status ptk_hdf5_read(const char *path, const char *name, const int64_t *corner, const ptk_hdf5_shape *box,
                         float *values)
{
    dataset d;
    ptk_hdf5_shape whole;
    const ptk_status status = open_dataset(&d, path, name, &whole);
    return close_dataset(&d, status == PTK_OK ? read_box(&d, &whole, corner, box, values) : status);
}

static bool write_array(ptk_h5_id file, const ptk_hdf5_array *array)
{
    ptk_h5_size dims[PTK_HDF5_MAX_RANK];
    for (int axis = 0; axis < array->shape.rank; axis++)
        dims[axis] = (ptk_h5_size)array->shape.dims[axis];
    const ptk_h5_id type = array->are_integers ? *h5.native_int32 : *h5.native_float;
    const ptk_h5_id space = h5.H5Screate_simple(array->shape.rank, dims, NULL);
    const ptk_h5_id id = h5.H5Dcreate2(file, array->name, type, space, PTK_H5_DEFAULT, PTK_H5_DEFAULT, PTK_H5_DEFAULT);
    const bool is_written = h5.H5Dwrite(id, type, PTK_H5_ALL, PTK_H5_ALL, PTK_H5_DEFAULT, array->values) >= 0;
    h5.H5Sclose(space);
    return h5.H5Dclose(id) >= 0 && is_written;
}

/* The library refuses the negative numbers of what has failed before. */
static ptk_status write_file(const char *path, const char *group, const ptk_hdf5_array *arrays, int count)
{
    PTK_TRY(load());
    h5.H5Eset_auto2(PTK_H5_DEFAULT, NULL, NULL);
    const ptk_h5_id file = h5.H5Fcreate(path, PTK_H5_EXCLUSIVE, PTK_H5_DEFAULT, PTK_H5_DEFAULT);
    if (file < 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "create", path);
    bool is_written = h5.H5Gclose(h5.H5Gcreate2(file, group, PTK_H5_DEFAULT, PTK_H5_DEFAULT, PTK_H5_DEFAULT)) >= 0;
    for (int a = 0; a < count && is_written; a++)
        is_written = write_array(file, &arrays[a]);
    return h5.H5Fclose(file) >= 0 && is_written ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "write", path);
}

ptk_status ptk_hdf5_write(const char *path, const char *group, const ptk_hdf5_array *arrays, int count)
{
    pthread_mutex_lock(&lock);
    const ptk_status status = write_file(path, group, arrays, count);
    pthread_mutex_unlock(&lock);
    return status;
}
