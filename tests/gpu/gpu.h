/* What the tests of the GPU backend share. They run on a real GPU or on the stand-in drivers. */
#pragma once

#include "backends/accelerator.h"
#include "backends/simt/simt.h"
#include "conformance/harness/target.h"
#include "support/testing.h"

/* Skips the test where there is no GPU. */
void require_gpu(void);
/* With that value of PTK_GPU_KERNELS. Where there is no GPU, the target stays closed. */
ptk_status open_gpu_target(test_target *t, const char *kernels);
bool has_group_kernels(void);
const char *default_gpu_kernels(void);
/* How often the queue has started the entry points of `image` whose names contain `part`. */
int64_t count_starts(const ptk_queue *queue, ptk_image image, const char *part);
bool gpu_has_type(ptk_dtype type);
