#pragma once

#include "jedinet/config.h"

/* Saves a case for `verify`, with random weights and jets, and what float64 gives for them. The first jets fill all
 * slots, all but one, one and none. The next has an empty slot among its particles. */
void save_random_case(const char *path, const ptk_jedinet_config *config, int64_t jets, uint64_t seed);
