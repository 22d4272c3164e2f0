/* What the kinds of reference case share. */
#pragma once

#include "mlperf/models/model.h"
#include "train/weights.h"

enum { PTK_INPUT_STREAM = 1000, PTK_TARGET_STREAM };

typedef struct ptk_image_case {
    const ptk_safetensors *reference;
    ptk_device *device;
    ptk_tensor_list *results;
    ptk_mlperf_config config; /* starts as the full size of the case's generation */
    ptk_image_model *model;
    ptk_image_batch batch;
    float *host; /* room for any one use */
} ptk_image_case;

ptk_status ptk_run_small_cosmoflow(ptk_image_case *c);
ptk_status ptk_run_full_cosmoflow(ptk_image_case *c);
ptk_status ptk_run_full_deepcam(ptk_image_case *c);
ptk_status ptk_run_deepcam_pieces(ptk_image_case *c);

/* The cases' generator, in [0, 1). */
double ptk_case_uniform(uint64_t stream, int64_t index);

/* Fails unless the case has such a tensor. */
ptk_status ptk_case_find(const ptk_image_case *c, const char *name, const char *dtype, int rank,
                         const ptk_stored_tensor **out);
/* Creates the model, and a batch of so many samples. Its weights come from the generator unless there is a prefix. */
ptk_status ptk_case_start(ptk_image_case *c, int64_t samples, const char *prefix);
ptk_status ptk_case_run(ptk_image_case *c, bool is_training, double *loss);
/* Makes `host` so many zeros. */
ptk_status ptk_case_reserve(ptk_image_case *c, int64_t floats);
/* Into `host`. */
ptk_status ptk_case_read(ptk_image_case *c, const ptk_plan *plan, const ptk_tensor *kept);

/* As float64 or float32 [count], or [1, count] if it is a row. */
ptk_status ptk_case_list_numbers(ptk_image_case *c, const char *name, const char *dtype, bool is_row,
                                 const double *values, int64_t count);
/* The 2-norm of each trained tensor in a flat buffer. */
ptk_status ptk_case_list_norms(ptk_image_case *c, const char *name, ptk_buffer *flat);
/* Flat images with their channels last, as PyTorch has them: [samples, channels, height, width]. */
ptk_status ptk_case_list_fields(ptk_image_case *c, const char *name, const ptk_shape *images, const float *values);

double ptk_norm_of(const float *values, int64_t count);
/* Each of so many matrices. */
void ptk_transpose_each(float *to, const float *from, int64_t count, int64_t rows, int64_t cols);
