/* The names of images, entry points and sets of kernels. */
#include "backends/simt/simt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IMAGE_NAME(name) #name,
#define KERNEL_NAME(name, buffers, args_type) #name,

static const char *const IMAGE_NAMES[] = {PTK_IMAGES(IMAGE_NAME)};
static const char *const ITEM_NAMES[] = {PTK_KERNELS(KERNEL_NAME)};
static const char *const GROUP_NAMES[] = {PTK_GROUP_KERNELS(KERNEL_NAME)};
static const char *const TILE_NAMES[] = {PTK_TILE_KERNELS(KERNEL_NAME)};
_Static_assert(sizeof GROUP_NAMES <= sizeof ITEM_NAMES && sizeof TILE_NAMES <= sizeof ITEM_NAMES,
               "PTK_MAX_IMAGE_KERNELS is the length of the longest list");

const char *const ptk_kernel_set_names[PTK_SET_COUNT] = {"group", "item", "tiny", "small", "large"};

const char *ptk_image_name(ptk_image image)
{
    return IMAGE_NAMES[image];
}

int ptk_count_entries(ptk_image image)
{
    if (image == PTK_IMAGE_OF_items)
        return PTK_KERNEL_COUNT;
    return image == PTK_IMAGE_OF_groups ? (int)PTK_GROUP_KERNEL_COUNT : (int)PTK_TILE_KERNEL_COUNT;
}

ptk_entry_name ptk_name_entry(ptk_image image, int kernel)
{
    const char *const *names = image == PTK_IMAGE_OF_items    ? ITEM_NAMES
                               : image == PTK_IMAGE_OF_groups ? GROUP_NAMES
                                                              : TILE_NAMES;
    ptk_entry_name name;
    snprintf(name.text, sizeof name.text, "ptk_%s_%s", IMAGE_NAMES[image], names[kernel]);
    return name;
}

ptk_status ptk_choose_kernel_set(ptk_kernel_set *out)
{
    const char *wanted = getenv("PTK_GPU_KERNELS");
    for (*out = PTK_GROUP_SET; *out < PTK_SET_COUNT; ++*out)
        if (!wanted || !*wanted || strcmp(wanted, ptk_kernel_set_names[*out]) == 0)
            return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT,
                    "PTK_GPU_KERNELS is '%s'. Unset it, or choose from: group, item, tiny, small, large", wanted);
}
