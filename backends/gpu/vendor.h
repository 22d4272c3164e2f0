/* What differs between CUDA and HIP. backends/cuda/vendor.c or backends/hip/vendor.c defines it. */
#pragma once

#include "backends/gpu/driver.h"
#include "backends/simt/launch/library.h"

/* As a compiler spells it, and the preset that builds for it. That is NULL if there is none. */
typedef struct ptk_architecture {
    char name[32];
    const char *preset;
} ptk_architecture;

/* The functions return the driver's error code. */
typedef struct ptk_vendor {
    const char *maker, *interface;
    const char *const *driver_files, *const *collectives_files;
    const char *driver_remedy, *visibility_variable;
    const ptk_symbol *symbols; /* which fill ptk_vendor_driver and the vendor's own pointers */

    int multiprocessors, shared_per_group, shared_per_multiprocessor; /* device attributes */
    size_t extra_end;                                                 /* ends a launch's list of extras */

    const char *(*explain)(int code);
    int (*find_architecture)(int device, ptk_architecture *out);
    int (*context_open)(int device, void **context);
    int (*context_enter)(int device, void *context); /* on this thread */
    void (*context_close)(int device);               /* optional */
    int (*check_graphs)(const char **why_not);       /* optional; leaves NULL where they work */
    int (*count_tracks)(void);                       /* optional: the default for ptk_device_info */
    /* Optional: lets a function have more shared memory than a launch gets unasked. */
    int (*allow_shared)(void *function, int bytes);
    /* Optional, where the driver allows it: a launch whose kernel may start early, and waits in ptk_await_turn. */
    int (*check_early_launch)(bool *is_allowed);
    int (*launch_early)(void *function, unsigned groups, unsigned threads, unsigned shared_bytes, void *stream,
                        void **extra);

    /* Optional. *out is NULL unless the user asked for the library. */
    ptk_status (*library_open)(ptk_queue *queue, void *stream, ptk_library_products **out);
    void (*library_close)(ptk_library_products *library);
} ptk_vendor;

extern const ptk_vendor ptk_gpu_vendor;
extern const char ptk_collectives_name[];
extern ptk_driver ptk_vendor_driver;
