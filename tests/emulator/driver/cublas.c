/* A stand-in for the part of cuBLAS that the product uses, from its documentation. It works on the stand-in driver. */
#include "emulator/driver/cublas_api.h"

#include "backends/cuda/constants.h"
#include "emulator/driver/calls.h"
#include "emulator/driver/launch.h"
#include "emulator/driver/settings.h"
#include "emulator/driver/statistics.h"

EMU_SAME(PTK_CUBLAS_F32, CUDA_R_32F)
EMU_SAME(PTK_CUBLAS_F16, CUDA_R_16F)
EMU_SAME(PTK_CUBLAS_BF16, CUDA_R_16BF)
EMU_SAME(PTK_CUBLAS_AS_STORED, CUBLAS_OP_N)
EMU_SAME(PTK_CUBLAS_TRANSPOSED, CUBLAS_OP_T)
EMU_SAME(PTK_CUBLAS_COMPUTE_F32, CUBLAS_COMPUTE_32F)
EMU_SAME(PTK_CUBLAS_DEFAULT_ALGORITHM, CUBLAS_GEMM_DEFAULT)
EMU_SAME(PTK_CUBLAS_SUM_IN_F32, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)

struct cublasContext {
    emu_object object;
    emu_stream *stream;
    emu_access workspace;
};

/* op(matrix) has `rows` and `cols`. The matrix itself is stored by columns. */
typedef struct operand {
    const void *address;
    cudaDataType type;
    int rows, cols, leading;
    bool is_transposed;
} operand;

enum { A, B, C, WORKSPACE };

typedef struct product {
    operand of[3];
    float alpha, beta;
} product;

static int32_t type_of(operand matrix)
{
    return matrix.type == CUDA_R_16F ? PTK_F16 : matrix.type == CUDA_R_16BF ? PTK_BF16 : PTK_F32;
}

static int64_t index_of(operand matrix, int64_t row, int64_t col)
{
    return matrix.is_transposed ? col + row * matrix.leading : row + col * matrix.leading;
}

static void run_product(const emu_work *work, char *const *places)
{
    const product *p = work->details;
    const operand a = p->of[A], b = p->of[B], c = p->of[C];
    for (int j = 0; j < c.cols; j++)
        for (int i = 0; i < c.rows; i++) {
            float sum = 0.0f;
            for (int k = 0; k < a.cols; k++)
                sum += ptk_load(places[A], type_of(a), index_of(a, i, k)) *
                       ptk_load(places[B], type_of(b), index_of(b, k, j));
            const float prior = p->beta != 0.0f ? p->beta * ptk_load(places[C], type_of(c), index_of(c, i, j)) : 0.0f;
            ptk_store(places[C], type_of(c), index_of(c, i, j), p->alpha * sum + prior);
        }
    emu_count_launch(work->name);
}

static emu_error find_operand(const char *name, operand matrix, emu_access *out)
{
    const size_t element_bytes = matrix.type == CUDA_R_32F ? sizeof(float) : sizeof(uint16_t);
    if (matrix.rows < 1 || matrix.cols < 1 || matrix.leading < (matrix.is_transposed ? matrix.cols : matrix.rows))
        return emu_complain(EMU_INVALID_VALUE, "%s is %d by %d, with the leading dimension %d", name, matrix.rows,
                            matrix.cols, matrix.leading);
    const size_t elements = (size_t)index_of(matrix, matrix.rows - 1, matrix.cols - 1) + 1;
    return emu_find_range(EMU_DEVICE_MEMORY, name, (uintptr_t)matrix.address, elements * element_bytes, out);
}

/* The rows of cublasGemmEx's table for CUBLAS_COMPUTE_32F and real types. */
static bool has_types(const product *p)
{
    const cudaDataType type = p->of[A].type;
    return (type == CUDA_R_32F || type == CUDA_R_16F || type == CUDA_R_16BF) && p->of[B].type == type &&
           (p->of[C].type == type || p->of[C].type == CUDA_R_32F);
}

static emu_error multiply(cublasHandle_t handle, const product *p, cublasComputeType_t compute_type)
{
    EMU_TRY(emu_check_handle(handle, EMU_LIBRARY));
    if (compute_type != CUBLAS_COMPUTE_32F || !has_types(p))
        return emu_complain(EMU_NOT_SUPPORTED, "there is no product of these types");
    EMU_TRY(emu_check_handle(handle->stream, EMU_STREAM));
    if (handle->stream->capture && !handle->workspace.allocation)
        return emu_complain(EMU_NOT_SUPPORTED, "with no workspace, cuBLAS would allocate during a capture");
    emu_work work = {.name = "cublasGemmEx",
                     .run = run_product,
                     .access_count = WORKSPACE + 1,
                     .accesses[WORKSPACE] = handle->workspace,
                     .details = p,
                     .details_bytes = sizeof *p,
                     .microseconds = emu_get_settings()->library_is_faster ? 1 : 100 * EMU_KERNEL_MICROSECONDS};
    EMU_TRY(find_operand("A", p->of[A], &work.accesses[A]));
    EMU_TRY(find_operand("B", p->of[B], &work.accesses[B]));
    EMU_TRY(find_operand("C", p->of[C], &work.accesses[C]));
    work.accesses[C].writes = work.accesses[WORKSPACE].writes = true;
    return emu_submit(handle->stream, &work);
}

static emu_error create(cublasHandle_t *handle)
{
    *handle = emu_create_object(EMU_LIBRARY, sizeof **handle);
    return EMU_OK;
}

/* As documented, this also drops the workspace. */
static emu_error set_stream(cublasHandle_t handle, emu_stream *stream)
{
    EMU_TRY(emu_check_handle(handle, EMU_LIBRARY));
    handle->stream = stream;
    handle->workspace = (emu_access){0};
    return emu_check_handle(stream, EMU_STREAM);
}

static emu_error set_workspace(cublasHandle_t handle, uintptr_t address, size_t bytes)
{
    enum { ALIGNMENT = 256 };
    EMU_TRY(emu_check_handle(handle, EMU_LIBRARY));
    if (address % ALIGNMENT)
        return emu_complain(EMU_INVALID_VALUE, "the workspace is not aligned to %d bytes", ALIGNMENT);
    return emu_find_range(EMU_DEVICE_MEMORY, "the workspace", address, bytes, &handle->workspace);
}

static cublasStatus_t translate(int error)
{
    switch (error) {
    case EMU_OK:
        return CUBLAS_STATUS_SUCCESS;
    case EMU_OUT_OF_MEMORY:
        return CUBLAS_STATUS_ALLOC_FAILED;
    case EMU_INVALID_VALUE:
        return CUBLAS_STATUS_INVALID_VALUE;
    case EMU_NOT_SUPPORTED:
        return CUBLAS_STATUS_NOT_SUPPORTED;
    default:
        return CUBLAS_STATUS_EXECUTION_FAILED;
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are ours */
cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    return translate(EMU_CALL(EMU_IN_CONTEXT | EMU_BREAKS_CAPTURE, create(handle)));
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    return translate(
        EMU_CALL(EMU_IN_CONTEXT | EMU_BREAKS_CAPTURE | EMU_RELEASES, emu_destroy_object(handle, EMU_LIBRARY)));
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream)
{
    return translate(EMU_CALL(EMU_IN_CONTEXT, set_stream(handle, (emu_stream *)stream)));
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes)
{
    return translate(EMU_CALL(EMU_IN_CONTEXT, set_workspace(handle, (uintptr_t)workspace, bytes)));
}

/* The stand-in always sums in float32. */
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode)
{
    (void)mode;
    return translate(EMU_CALL(EMU_IN_CONTEXT, emu_check_handle(handle, EMU_LIBRARY)));
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_form, cublasOperation_t b_form, int m, int n,
                            int k, const void *alpha, const void *a, cudaDataType a_type, int a_leading, const void *b,
                            cudaDataType b_type, int b_leading, const void *beta, void *c, cudaDataType c_type,
                            int c_leading, cublasComputeType_t compute_type, cublasGemmAlgo_t algorithm)
{
    (void)algorithm;
    const product p = {{{a, a_type, m, k, a_leading, a_form != CUBLAS_OP_N},
                        {b, b_type, k, n, b_leading, b_form != CUBLAS_OP_N},
                        {c, c_type, m, n, c_leading, false}},
                       *(const float *)alpha,
                       *(const float *)beta};
    return translate(EMU_CALL(EMU_IN_CONTEXT, multiply(handle, &p, compute_type)));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
