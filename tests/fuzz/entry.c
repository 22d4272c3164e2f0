/* libFuzzer's entry point, compiled once for each FUZZ_TARGET. */
#include "targets.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const ptk_status status = FUZZ_TARGET((ptk_bytes){data, size});
    /* Whatever is wrong with a file, the file must get the blame. */
    if (status != PTK_OK && status != PTK_ERR_INPUT)
        abort();
    return 0;
}
