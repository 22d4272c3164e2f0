/* The values that we use from hip_runtime_api.h. They are part of the ABI, and a test compares them. */
#pragma once

enum {
    PTK_HIP_MULTIPROCESSORS = 63,
    PTK_HIP_SHARED_PER_GROUP = 74,
    PTK_HIP_EXTRA_END = 3,
    PTK_HIP_PROPERTIES_BYTES = 4096, /* more than any release's hipDeviceProp_t */
};
