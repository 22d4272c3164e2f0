/* Passes a file through our reader and writer, for check_safetensors.py. The copy's metadata name the original. */
#include "base/memory.h"
#include "io/safetensors.h"

#include <stdio.h>

static ptk_status save_copy(const ptk_safetensors *file, const char *path)
{
    const int count = ptk_safetensors_count(file);
    ptk_stored_tensor *tensors;
    PTK_TRY(PTK_ALLOCATE(tensors, count));
    for (int i = 0; i < count; i++) /* Reversed, since Python puts wide types first to align them. */
        tensors[i] = *ptk_safetensors_at(file, count - 1 - i);
    json_t *metadata = json_pack("{s:s}", "original", ptk_safetensors_path(file));
    const ptk_status status = ptk_safetensors_save(path, tensors, count, metadata);
    json_decref(metadata);
    free(tensors);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: copy_safetensors FROM TO\n", stderr);
        return 2;
    }
    ptk_safetensors *file;
    ptk_status status = ptk_safetensors_open(argv[1], &file);
    if (status == PTK_OK)
        status = save_copy(file, argv[2]);
    ptk_safetensors_close(file);
    if (status != PTK_OK)
        fprintf(stderr, "%s\n", ptk_error_message());
    return status != PTK_OK;
}
