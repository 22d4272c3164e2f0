/* Shares out pieces of work by what they cost. */
#pragma once

#include "base/status.h"

#include <stdint.h>

/* Gives each of `count` items, the dearest first, to the hand that has the least so far, and writes that hand's number
 * to `owners`. Hands of few items then trade some. Ties go to the lower number, so all ranks find the same. Costs are
 * not negative. */
ptk_status ptk_deal(const int64_t *costs, int64_t count, int hands, int *owners);
