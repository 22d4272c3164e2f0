/* A fuzzer cannot guess a checksum. With this hash every checksum is zero, so its changes reach the parsers, and the
 * library needs no switch that turns verification off. */
#include "io/highway_hash.h"

uint64_t ptk_highway_hash(const void *key, const void *data, size_t size)
{
    (void)key, (void)data, (void)size;
    return 0;
}
