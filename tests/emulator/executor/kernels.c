/* One image's entry points, each behind a function that unpacks a block of parameters. */
#include "emulator/executor/kernels.h"

#include "backends/simt/image.c" /* NOLINT(bugprone-suspicious-include): its entry points are static here */

#if defined(PTK_IMAGE_items)
#define KERNELS PTK_KERNELS
#define IS_ITEM_KERNEL true
#define LAST_ARGUMENTS block->args, block->items, block->step
#else
#ifdef PTK_IMAGE_groups
#define KERNELS PTK_GROUP_KERNELS
#else
#define KERNELS PTK_TILE_KERNELS
#endif
#define IS_ITEM_KERNEL false
#define LAST_ARGUMENTS block->args
#endif

#define BUFFER_IN_BLOCK(index) block->buffers[index]
#define DEFINE_UNPACKING(name, count, args_type)                             \
    static void unpack_##name(const void *parameters)                        \
    {                                                                        \
        const struct {                                                       \
            void *buffers[count];                                            \
            args_type args;                                                  \
            ptk_index items, step;                                           \
        } *block = parameters;                                               \
        ENTRY_NAME(name)(PTK_EACH_##count(BUFFER_IN_BLOCK), LAST_ARGUMENTS); \
    }
KERNELS(DEFINE_UNPACKING)

#define EXPAND_AND_QUOTE(text) EMU_QUOTE(text)
#define LIST_KERNEL(name, count, args_type) \
    {EXPAND_AND_QUOTE(ENTRY_NAME(name)), unpack_##name, sizeof(args_type), count, IS_ITEM_KERNEL},
const emu_kernel EXPAND_AND_JOIN(emu_kernels_of_, PTK_IMAGE)[] = {KERNELS(LIST_KERNEL){0}};
