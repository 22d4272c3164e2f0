/* cuBLAS for plain products, loaded only if PTK_CUBLAS asks for it. */
#pragma once

#include "backends/simt/launch/library.h"

bool ptk_cublas_is_wanted(void);
ptk_status ptk_cublas_open(ptk_queue *queue, void *stream, ptk_library_products **out);
void ptk_cublas_close(ptk_library_products *library);
