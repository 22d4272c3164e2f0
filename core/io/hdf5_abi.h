/* The part of libhdf5's interface that we use, which has stayed the same since 1.10. Its own header is left alone,
 * since a parallel build's needs MPI's. A test holds the two together. */
#pragma once

#include <stdint.h>

typedef int64_t ptk_h5_id;
typedef unsigned long long ptk_h5_size;

enum {
    PTK_H5_DEFAULT = 0,
    PTK_H5_READ_ONLY = 0,
    PTK_H5_EXCLUSIVE = 4,
    PTK_H5_ALL = 0,
    PTK_H5_SELECT_SET = 0,
    PTK_H5_INTEGER = 0,
    PTK_H5_FLOAT = 1
};

/* X(result, name, parameters...) */
#define PTK_HDF5_FUNCTIONS(X)                                                                                       \
    X(int, H5open, void)                                                                                            \
    X(int, H5get_libversion, unsigned *, unsigned *, unsigned *)                                                    \
    X(int, H5Eset_auto2, ptk_h5_id, int (*)(ptk_h5_id, void *), void *)                                             \
    X(ptk_h5_id, H5Fopen, const char *, unsigned, ptk_h5_id)                                                        \
    X(ptk_h5_id, H5Fcreate, const char *, unsigned, ptk_h5_id, ptk_h5_id)                                           \
    X(ptk_h5_id, H5Gcreate2, ptk_h5_id, const char *, ptk_h5_id, ptk_h5_id, ptk_h5_id)                              \
    X(int, H5Gclose, ptk_h5_id)                                                                                     \
    X(ptk_h5_id, H5Dcreate2, ptk_h5_id, const char *, ptk_h5_id, ptk_h5_id, ptk_h5_id, ptk_h5_id, ptk_h5_id)        \
    X(int, H5Dwrite, ptk_h5_id, ptk_h5_id, ptk_h5_id, ptk_h5_id, ptk_h5_id, const void *)                           \
    X(int, H5Fclose, ptk_h5_id)                                                                                     \
    X(ptk_h5_id, H5Dopen2, ptk_h5_id, const char *, ptk_h5_id)                                                      \
    X(ptk_h5_id, H5Dget_space, ptk_h5_id)                                                                           \
    X(ptk_h5_id, H5Dget_type, ptk_h5_id)                                                                            \
    X(int, H5Dread, ptk_h5_id, ptk_h5_id, ptk_h5_id, ptk_h5_id, ptk_h5_id, void *)                                  \
    X(int, H5Dclose, ptk_h5_id)                                                                                     \
    X(int, H5Tget_class, ptk_h5_id)                                                                                 \
    X(int, H5Tclose, ptk_h5_id)                                                                                     \
    X(ptk_h5_id, H5Screate_simple, int, const ptk_h5_size *, const ptk_h5_size *)                                   \
    X(int, H5Sget_simple_extent_dims, ptk_h5_id, ptk_h5_size *, ptk_h5_size *)                                      \
    X(int, H5Sselect_hyperslab, ptk_h5_id, unsigned, const ptk_h5_size *, const ptk_h5_size *, const ptk_h5_size *, \
      const ptk_h5_size *)                                                                                          \
    X(int, H5Sclose, ptk_h5_id)

enum { PTK_H5_MOST_DIMENSIONS = 32 };
