#include "ops/image.h"

#include <inttypes.h>

ptk_status ptk_expect_images(const ptk_call *call, int64_t pixels)
{
    PTK_TRY(ptk_expect_floats(call, 1, "x"));
    if (pixels < 1 || pixels > INT32_MAX || ptk_call_cols(call, 1) % pixels != 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "a row of %" PRId64 " values is no image of %" PRId64 " pixels",
                        ptk_call_cols(call, 1), pixels);
    return PTK_OK;
}
