/* The SIMT executor: runs a kernel that was compiled for the host as a GPU would, with groups of PTK_SUBGROUPS
 * subgroups of PTK_LANES threads. */
#pragma once

#include "backends/simt/arguments.h"

#include <stdbool.h>
#include <stddef.h>

enum { EMU_GROUP_SIZE = PTK_SUBGROUPS * PTK_LANES, EMU_MAX_HOST_THREADS = 64 };

/* What the lanes of a subgroup execute together, as X(identifier, name). */
#define EMU_INSTRUCTIONS(X)                             \
    X(SHUFFLE, "shuffle")                               \
    X(LDMATRIX, "ldmatrix.x4")                          \
    X(LDMATRIX_TRANSPOSED, "ldmatrix.x4.trans")         \
    X(MMA_M8N8K4, "mma.m8n8k4.f16")                     \
    X(MMA_M16N8K16_F16, "mma.m16n8k16.f16")             \
    X(MMA_M16N8K16_BF16, "mma.m16n8k16.bf16")           \
    X(MFMA_16X16X16_F16, "v_mfma_f32_16x16x16f16")      \
    X(MFMA_16X16X16_BF16, "v_mfma_f32_16x16x16bf16_1k") \
    X(MFMA_16X16X4_F32, "v_mfma_f32_16x16x4f32")

#define EMU_INSTRUCTION_ID(identifier, name) EMU_##identifier,
typedef enum emu_instruction { EMU_INSTRUCTIONS(EMU_INSTRUCTION_ID) EMU_INSTRUCTION_COUNT } emu_instruction;

typedef struct emu_grid {
    void (*run_thread)(const void *parameters);
    const void *parameters;
    int64_t groups;
    size_t shared_bytes;
    bool is_item_kernel;     /* its threads never meet, so each can run to its end */
    bool flushes_subnormals; /* in 16-bit matrix instructions */
    int host_threads;
} emu_grid;

typedef struct emu_outcome {
    char fault[512]; /* empty, or why the kernel was stopped */
    int64_t executions[EMU_INSTRUCTION_COUNT];
} emu_outcome;

/* One call at a time. */
emu_outcome emu_run_grid(const emu_grid *grid);
