#include "backends/cuda/cublas.h"

#include "backends/cuda/constants.h"
#include "backends/gpu/device.h"
#include "base/memory.h"

#include <string.h>

/* What NVIDIA recommends for Hopper. With none of its own, cuBLAS would allocate inside a recording. */
enum { WORKSPACE_BYTES = 32 << 20 };

typedef struct cublas {
    ptk_library_products products;
    void *handle;
    ptk_buffer *workspace;
    int (*create)(void **handle);
    int (*destroy)(void *handle);
    int (*set_stream)(void *handle, void *stream);
    int (*set_workspace)(void *handle, void *workspace, size_t bytes);
    int (*set_math_mode)(void *handle, int mode);
    int (*multiply)(void *handle, int a_form, int b_form, int m, int n, int k, const void *alpha, const void *a,
                    int a_type, int a_stride, const void *b, int b_type, int b_stride, const void *beta, void *c,
                    int c_type, int c_stride, int compute_type, int algorithm);
} cublas;

static ptk_status check(int code, const char *doing)
{
    return code ? ptk_fail(PTK_ERR_DEVICE, "cuBLAS failed to %s (status %d). Unset PTK_CUBLAS to do without it", doing,
                           code)
                : PTK_OK;
}

/* cuBLAS reads matrices by columns, so it computes the transpose: right times left. */
static ptk_status multiply(void *handle, const ptk_ready_product *p)
{
    static const int TYPES[] = {[PTK_F32] = PTK_CUBLAS_F32, [PTK_BF16] = PTK_CUBLAS_BF16, [PTK_F16] = PTK_CUBLAS_F16};
    const cublas *self = handle;
    const ptk_product_args *a = &p->args;
    const float one = 1.0f, prior_share = a->to.accumulate ? 1.0f : 0.0f;
    return check(self->multiply(self->handle, p->right_across ? PTK_CUBLAS_AS_STORED : PTK_CUBLAS_TRANSPOSED,
                                PTK_CUBLAS_AS_STORED, a->cols, (int)a->rows.capacity, a->depth, &one,
                                ptk_view_address(p->views[PTK_RIGHT]), TYPES[p->type], a->right.stride,
                                ptk_view_address(p->views[PTK_LEFT]), TYPES[p->type], a->left.stride, &prior_share,
                                ptk_view_address(p->views[PTK_OUT_VIEW]), TYPES[a->to.type], a->out.stride,
                                PTK_CUBLAS_COMPUTE_F32, PTK_CUBLAS_DEFAULT_ALGORITHM),
                 "multiply");
}

static ptk_status set_up(cublas *self, ptk_queue *queue, void *stream)
{
    /* Release 13 has no kernels for Volta, so it comes second. */
    static const char *const FILES[] = {"libcublas.so.12", "libcublas.so.13", NULL};
    const ptk_symbol symbols[] = {
        {"cublasCreate_v2", &self->create},
        {"cublasDestroy_v2", &self->destroy},
        {"cublasSetStream_v2", &self->set_stream},
        {"cublasSetWorkspace_v2", &self->set_workspace},
        {"cublasSetMathMode", &self->set_math_mode},
        {"cublasGemmEx", &self->multiply},
        {0},
    };
    if (ptk_load_library(FILES, symbols) != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "PTK_CUBLAS needs cuBLAS 12 or 13 on LD_LIBRARY_PATH");
    PTK_TRY(ptk_buffer_create(ptk_queue_device(queue), PTK_MEMORY_DEVICE, WORKSPACE_BYTES, &self->workspace));
    PTK_TRY(check(self->create(&self->handle), "start"));
    PTK_TRY(check(self->set_stream(self->handle, stream), "take a stream"));
    PTK_TRY(check(self->set_workspace(self->handle, self->workspace->native, WORKSPACE_BYTES), "take a workspace"));
    return check(self->set_math_mode(self->handle, PTK_CUBLAS_SUM_IN_F32), "set its precision");
}

bool ptk_cublas_is_wanted(void)
{
    const char *wanted = getenv("PTK_CUBLAS");
    return wanted && *wanted && strcmp(wanted, "never") != 0;
}

ptk_status ptk_cublas_open(ptk_queue *queue, void *stream, ptk_library_products **out)
{
    const char *wanted = getenv("PTK_CUBLAS");
    *out = NULL;
    if (!wanted || !ptk_cublas_is_wanted())
        return PTK_OK;
    if (strcmp(wanted, "faster") != 0 && strcmp(wanted, "always") != 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "PTK_CUBLAS is '%s'. Unset it, or choose from: never, faster, always",
                        wanted);
    cublas *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    self->products.handle = self;
    self->products.multiply = multiply;
    self->products.is_forced = strcmp(wanted, "always") == 0;
    const ptk_status status = set_up(self, queue, stream);
    if (status == PTK_OK)
        *out = &self->products;
    else
        ptk_cublas_close(&self->products);
    return status;
}

void ptk_cublas_close(ptk_library_products *library)
{
    cublas *self = library->handle;
    if (self->handle)
        self->destroy(self->handle);
    ptk_buffer_destroy(self->workspace);
    free(self);
}
