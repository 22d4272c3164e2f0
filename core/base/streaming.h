/* A copy that leaves its result in memory and not in this core's cache, where the processor can. */
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__) && !defined(__SANITIZE_THREAD__)
#include <emmintrin.h>

/* It neither reads the lines that it overwrites, nor makes their next reader fetch them from a distant cache. */
static inline void ptk_stream_copy(char *to, const char *from, size_t bytes)
{
    enum { LINE = 64 };
    size_t done = -(uintptr_t)to % LINE < bytes ? -(uintptr_t)to % LINE : bytes;
    memcpy(to, from, done);
    for (const size_t end = done + (bytes - done) / LINE * LINE; done < end; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    memcpy(to + done, from + done, bytes - done);
}

/* Orders those copies before later stores. */
static inline void ptk_stream_fence(void)
{
    _mm_sfence();
}
#else
static inline void ptk_stream_copy(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

static inline void ptk_stream_fence(void)
{
}
#endif
