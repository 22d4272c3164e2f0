/* HighwayHash with a 64-bit result (Alakuijala, Cox and Wassenberg, 2016), in portable C. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PTK_HIGHWAY_KEY_BYTES = 32 };

/* `key` has PTK_HIGHWAY_KEY_BYTES bytes. Neither pointer needs alignment. */
uint64_t ptk_highway_hash(const void *key, const void *data, size_t size);
