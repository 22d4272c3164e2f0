#include "io/tensor_list.h"

#include "base/memory.h"

#include <string.h>

void ptk_tensor_list_release(ptk_tensor_list *list)
{
    for (int t = 0; t < list->count; t++) {
        free((void *)list->tensors[t].name);
        free((void *)list->tensors[t].data);
    }
    free(list->tensors);
    *list = (ptk_tensor_list){0};
}

ptk_status ptk_tensor_list_append(ptk_tensor_list *list, const ptk_stored_tensor *like, void **data)
{
    char *own_name;
    PTK_TRY(PTK_RESERVE(list->tensors, list->capacity, list->count + 1));
    PTK_TRY(ptk_format(&own_name, "%s", like->name));
    ptk_stored_tensor *added = &list->tensors[list->count++];
    *added = *like;
    added->name = own_name;
    added->data = *data = ptk_allocate(ptk_stored_bytes(like), 1);
    return *data ? PTK_OK : PTK_ERR_MEMORY;
}

const ptk_stored_tensor *ptk_tensor_list_find(const ptk_tensor_list *list, const char *name)
{
    for (int t = 0; t < list->count; t++)
        if (strcmp(list->tensors[t].name, name) == 0)
            return &list->tensors[t];
    return NULL;
}

ptk_status ptk_tensor_list_match(const ptk_tensor_list *list, const ptk_safetensors *reference,
                                 const ptk_stored_tensor *wanted, const ptk_stored_tensor **out)
{
    const ptk_stored_tensor *got = *out = ptk_tensor_list_find(list, wanted->name);
    if (got && got->rank == wanted->rank && memcmp(got->dims, wanted->dims, (size_t)got->rank * sizeof(int64_t)) == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_NUMERIC, "%s expects %s, which its model and inputs do not give%s",
                    ptk_safetensors_path(reference), wanted->name, got ? " in that shape" : "");
}
