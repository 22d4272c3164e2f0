/* Tensors to be saved, with copies of their names and data. */
#pragma once

#include "io/safetensors.h"

/* Start from all zeros. */
typedef struct ptk_tensor_list {
    ptk_stored_tensor *tensors;
    int count;
    size_t capacity;
} ptk_tensor_list;

void ptk_tensor_list_release(ptk_tensor_list *list);
/* Adds a tensor of zeros with that one's name, type and shape, and points *data at them. */
ptk_status ptk_tensor_list_append(ptk_tensor_list *list, const ptk_stored_tensor *like, void **data);
/* NULL if absent. */
const ptk_stored_tensor *ptk_tensor_list_find(const ptk_tensor_list *list, const char *name);
/* Finds the result that a reference case expects as `wanted`. Fails unless there is one of that name and shape. */
ptk_status ptk_tensor_list_match(const ptk_tensor_list *list, const ptk_safetensors *reference,
                                 const ptk_stored_tensor *wanted, const ptk_stored_tensor **out);
