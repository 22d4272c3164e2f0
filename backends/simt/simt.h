/* The host's side of the group kernels. It turns the launch of an item kernel into launches of entry points in the
 * device images, and knows no vendor. */
#pragma once

#include "backends/simt/kernels.h"
#include "hal/hal.h"

#define PTK_IMAGE_ID(name) PTK_IMAGE_OF_##name,
typedef enum ptk_image { PTK_IMAGES(PTK_IMAGE_ID) PTK_IMAGE_COUNT } ptk_image;

#define PTK_GROUP_KERNEL_ID(name, buffers, args_type) PTK_GROUP_KERNEL_##name,
enum { PTK_GROUP_KERNELS(PTK_GROUP_KERNEL_ID) PTK_GROUP_KERNEL_COUNT };
#define PTK_TILE_KERNEL_ID(name, buffers, args_type) PTK_TILE_KERNEL_##name,
enum { PTK_TILE_KERNELS(PTK_TILE_KERNEL_ID) PTK_TILE_KERNEL_COUNT };
enum { PTK_MAX_IMAGE_KERNELS = PTK_KERNEL_COUNT };

const char *ptk_image_name(ptk_image image);
int ptk_count_entries(ptk_image image);

typedef struct ptk_entry_name {
    char text[64];
} ptk_entry_name;

/* `kernel` is its place in the image's list. */
ptk_entry_name ptk_name_entry(ptk_image image, int kernel);

/* PTK_GPU_KERNELS chooses among them. The last three force one size of block on every product. */
typedef enum ptk_kernel_set {
    PTK_GROUP_SET,
    PTK_ITEM_SET,
    PTK_TINY_SET,
    PTK_SMALL_SET,
    PTK_LARGE_SET,
    PTK_SET_COUNT
} ptk_kernel_set;
extern const char *const ptk_kernel_set_names[PTK_SET_COUNT];
ptk_status ptk_choose_kernel_set(ptk_kernel_set *out);

/* What the choice of kernels and tiles depends on. */
typedef struct ptk_simt_device {
    ptk_kernel_set set;
    int lanes, multiprocessors;
    size_t shared_per_group, shared_per_multiprocessor; /* bytes */
    bool has_async_copies, lacks_fp64;
    bool has_few_registers; /* too few for a large block */
    bool has_image[PTK_IMAGE_COUNT];
} ptk_simt_device;

/* One launch of an entry point. A group has PTK_SUBGROUPS * lanes threads. */
typedef struct ptk_grid {
    ptk_image image;
    int kernel;
    int64_t groups;
    size_t shared_bytes;
    int buffer_count;
    const ptk_view *buffers;
    const void *args;
    size_t args_size;
    int64_t items, item_step; /* the last two arguments of an item kernel */
} ptk_grid;

typedef struct ptk_library_products ptk_library_products;

/* There is one for each queue. Its backend sets the first five members, and zeroes the rest. */
typedef struct ptk_simt {
    const ptk_simt_device *device;
    ptk_queue *queue;
    ptk_status (*start)(ptk_queue *queue, const ptk_grid *grid);
    ptk_library_products *library; /* optional */
    bool is_recording;

    struct ptk_scratch_block *scratch; /* the one in use, and behind it earlier ones */
    size_t scratch_used;
    int64_t starts[PTK_IMAGE_COUNT][PTK_MAX_IMAGE_KERNELS]; /* of each entry point */
} ptk_simt;

ptk_status ptk_simt_launch(ptk_simt *simt, const ptk_kernel_launch *launch);
/* The queue must have drained. */
void ptk_simt_release(ptk_simt *simt);

/* The backend defines it: what one of its queues has launched, and with which limits. */
const ptk_simt *ptk_gpu_simt(const ptk_queue *queue);
