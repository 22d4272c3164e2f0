/* Every kernel as a target region. The build leaves out their versions for the host, so none can fall back to it. */
#include "backends/openmp/regions.h"

#include "backends/openmp/kernels/attention.h"
#include "backends/openmp/kernels/patches.h"
#include "backends/openmp/kernels/product.h"

#include <omp.h>

/* A GPU's runtime picks its own grid. The host's would start one team, on every core, and deal the items in halves. */
#ifdef PTK_OFFLOADS_TO_HOST
#define OFFLOADED_LOOP \
    _Pragma("omp target parallel for device(device) firstprivate(own) num_threads(threads) schedule(dynamic, grain)")
#else
#define OFFLOADED_LOOP _Pragma("omp target teams distribute parallel for device(device) firstprivate(own)")
#endif

/* Addresses inside a struct reach the device as they are, and in the same transfer as the arguments. */
#define BUFFER(index) own.buffers[index]
#define DEFINE_REGION(name, buffer_count, args_type)                           \
    static void ptk_region_##name(const ptk_region_launch *launch)             \
    {                                                                          \
        struct {                                                               \
            void *buffers[buffer_count];                                       \
            args_type args;                                                    \
        } own = {.args = *(const args_type *)launch->args};                    \
        memcpy(own.buffers, launch->buffers, sizeof own.buffers);              \
        const int device = launch->device, threads = launch->threads;          \
        const int64_t first = launch->first, end = launch->end;                \
        const int64_t grain = ptk_ceil_div(end - first, 8 * (int64_t)threads); \
        (void)grain;                                                           \
        OFFLOADED_LOOP                                                         \
        for (ptk_index item = first; item < end; item++)                       \
            ptk_item_##name(item, PTK_EACH_##buffer_count(BUFFER), own.args);  \
    }
PTK_KERNELS(DEFINE_REGION)
PTK_TILED_KERNELS(DEFINE_REGION)

void ptk_run_region(int region, const ptk_region_launch *launch)
{
#define LIST_REGION(name, buffer_count, args_type) ptk_region_##name,
    static void (*const REGIONS[])(const ptk_region_launch *) = {PTK_KERNELS(LIST_REGION)
                                                                     PTK_TILED_KERNELS(LIST_REGION)};
    if (launch->first < launch->end)
        REGIONS[region](launch);
}

int ptk_count_offload_devices(void)
{
    return omp_get_num_devices();
}

void *ptk_offload_allocate(int device, size_t bytes)
{
    return omp_target_alloc(bytes ? bytes : 1, device);
}

void ptk_offload_release(int device, void *address)
{
    omp_target_free(address, device);
}

static int number_of(int device)
{
    return device == PTK_NO_OFFLOAD_DEVICE ? omp_get_initial_device() : device;
}

bool ptk_offload_copy(int to_device, void *to, int from_device, const void *from, size_t bytes)
{
    return bytes == 0 || omp_target_memcpy(to, from, bytes, 0, 0, number_of(to_device), number_of(from_device)) == 0;
}

/* omp_target_memset would send zeros from the host. */
void ptk_offload_clear(int device, void *address, size_t bytes)
{
    enum { PIECE = 64 };
    const struct {
        char *start;
    } own = {address};
    const int threads = 1, grain = 1024;
    (void)threads, (void)grain;
    OFFLOADED_LOOP
    for (size_t at = 0; at < bytes; at += PIECE)
        for (size_t i = at; i < at + PIECE && i < bytes; i++)
            own.start[i] = 0;
}
