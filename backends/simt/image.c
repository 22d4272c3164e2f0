/* The entry points of one device image, in any dialect. The build compiles this file once for each of PTK_IMAGES, with
 * PTK_IMAGE set to its name. The entry point of a kernel is ptk_<image>_<kernel>. It takes the kernel's buffers and its
 * arguments; that of an item kernel also takes the number of items. */
#include "backends/simt/kernels.h"
#include "backends/simt/language.h"

#define JOIN(a, b) a##b
#define EXPAND_AND_JOIN(a, b) JOIN(a, b)
#define ENTRY_NAME(name) EXPAND_AND_JOIN(EXPAND_AND_JOIN(ptk_, PTK_IMAGE), _##name)
#define BUFFER_PARAMETER(index) PTK_GLOBAL void *buffer##index /* NOLINT(bugprone-macro-parentheses): a declaration */

#ifdef __cplusplus
/* The lists of kernels do not give the buffers' types, and C++ does not convert a void pointer unasked. */
struct untyped_buffer {
    void *address;
    template <typename element> __attribute__((device)) operator element *() const
    {
        return static_cast<element *>(address);
    }
};
#define BUFFER_ARGUMENT(index) (untyped_buffer{buffer##index})
#else
#define BUFFER_ARGUMENT(index) buffer##index
#endif

/* A grid of any size covers all items, so the host may cap it. */
#define DEFINE_ITEM_ENTRY(name, buffers, args_type)                                                           \
    PTK_ENTRY_POINT_FOR(1)                                                                                    \
    ENTRY_NAME(name)                                                                                          \
    (PTK_EACH_##buffers(BUFFER_PARAMETER), const args_type args, const ptk_index items, const ptk_index step) \
    {                                                                                                         \
        ptk_await_turn();                                                                                     \
        for (ptk_index item = ptk_global_thread(); item < items; item += step)                                \
            ptk_item_##name(item, PTK_EACH_##buffers(BUFFER_ARGUMENT), args);                                 \
    }

#define DEFINE_GROUP_ENTRY(name, buffers, args_type)                                                  \
    PTK_ENTRY_POINT_FOR(ptk_residents_##name)                                                         \
    ENTRY_NAME(name)(PTK_EACH_##buffers(BUFFER_PARAMETER), const args_type args PTK_SHARED_PARAMETER) \
    {                                                                                                 \
        PTK_DECLARE_SHARED;                                                                           \
        ptk_await_turn();                                                                             \
        ptk_group_##name(ptk_shared, PTK_EACH_##buffers(BUFFER_ARGUMENT), args);                      \
    }

#if defined(PTK_IMAGE_items)
PTK_KERNELS(DEFINE_ITEM_ENTRY)

#elif defined(PTK_IMAGE_groups)
#include "backends/simt/kernels/adjacency.h"
#include "backends/simt/kernels/binning.h"
#include "backends/simt/kernels/depthwise.h"
#include "backends/simt/kernels/edges.h"
#include "backends/simt/kernels/entrywise.h"
#include "backends/simt/kernels/norm.h"
#include "backends/simt/kernels/optimiser.h"
#include "backends/simt/kernels/patches.h"
#include "backends/simt/kernels/softmax.h"
#include "backends/simt/kernels/sums.h"
PTK_GROUP_KERNELS(DEFINE_GROUP_ENTRY)

#else
#include "backends/simt/kernels/attention_backward.h"
#include "backends/simt/kernels/attention_forward.h"
#include "backends/simt/kernels/product.h"
PTK_TILE_KERNELS(DEFINE_GROUP_ENTRY)
#endif
