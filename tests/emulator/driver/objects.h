/* Whatever the driver gives a handle to. An object's memory is never reused, so a stale handle is always recognised. */
#pragma once

#include "emulator/driver/errors.h"

#include <stdbool.h>
#include <stddef.h>

#define EMU_KINDS(X)                      \
    X(CONTEXT, "context")                 \
    X(DEVICE_MEMORY, "device allocation") \
    X(PINNED_MEMORY, "pinned allocation") \
    X(STREAM, "stream")                   \
    X(EVENT, "event")                     \
    X(MODULE, "module")                   \
    X(FUNCTION, "function")               \
    X(GRAPH, "graph")                     \
    X(EXECUTABLE, "executable graph")     \
    X(LIBRARY, "cuBLAS handle")           \
    X(COMMUNICATOR, "NCCL communicator")

#define EMU_KIND_ID(identifier, name) EMU_##identifier,
typedef enum emu_kind { EMU_KINDS(EMU_KIND_ID) EMU_KIND_COUNT } emu_kind;

/* The first member of each. */
typedef struct emu_object {
    struct emu_object *next;
    emu_kind kind;
    int device;
    bool is_alive;
} emu_object;

/* Zeroed, and on the current device. */
void *emu_create_object(emu_kind kind, size_t bytes);
void emu_retire_object(emu_object *object);
/* Complains unless the handle is of a living object of that kind on the current device. */
emu_error emu_check_handle(const void *handle, emu_kind kind);
/* For an object that owns nothing. */
emu_error emu_destroy_object(void *handle, emu_kind kind);

void *emu_first_object(emu_kind kind);
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define EMU_FOR_EACH(type, name, kind) for (type *name = emu_first_object(kind); name; name = (type *)name->object.next)

void emu_report_leaks(void);
