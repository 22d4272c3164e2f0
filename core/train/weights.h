/* Between flat buffers on the device and named tensors in files. Files never depend on how the buffers are laid out. */
#pragma once

#include "graph/parameters.h"
#include "io/tensor_list.h"

/* Of everything in a run's folder. */
enum { PTK_RUN_FORMAT = 1 };

/* Fails if the file at `path` says that it is of a format that this version does not know. */
ptk_status ptk_check_format(const char *path, int64_t version);
/* The same for a file of tensors. Reference cases have no version, and pass. */
ptk_status ptk_weights_check_format(const ptk_safetensors *file);

/* Adds a float32 or int32 tensor of zeros, and points *data at them. */
PTK_PRINTF(4)
ptk_status ptk_tensor_list_add(ptk_tensor_list *list, const ptk_shape *shape, void **data, const char *name_format,
                               ...);

/* Adds each parameter's part of `flat`, which is on the host, under its name after `prefix`. */
ptk_status ptk_weights_list(ptk_tensor_list *list, const ptk_parameters *parameters, const float *flat,
                            bool with_frozen, const char *prefix);
/* The same from the device. Only the values have the frozen ones. */
ptk_status ptk_weights_collect(ptk_tensor_list *list, const ptk_parameters *parameters, ptk_queue *queue,
                               ptk_buffer *flat, const char *prefix);

/* Fills `flat` on the host. It fails if a tensor is missing, of another shape, or not finite. */
ptk_status ptk_weights_read(const ptk_safetensors *file, const ptk_parameters *parameters, float *flat,
                            bool with_frozen, const char *prefix);
/* Reads all values, and also checks that the file has no other weights. */
ptk_status ptk_weights_read_model(const ptk_safetensors *file, const ptk_parameters *parameters, float *flat);
/* The same to the device, whose values a failure leaves alone. */
ptk_status ptk_weights_load_model(const ptk_safetensors *file, ptk_parameters *parameters, ptk_queue *queue);

/* The first float32 tensor with a value that is not finite, or NULL. */
const ptk_stored_tensor *ptk_find_non_finite(const ptk_stored_tensor *tensors, int count);
