/* The executor is compiled without sanitizers, since its threads share its state on purpose. These macros hold what it
 * tells them about the kernels, which are compiled with them. */
#pragma once

#ifdef EMU_ASAN
#include <sanitizer/asan_interface.h>
#define UNDER_ASAN(...) __VA_ARGS__
#else
#define UNDER_ASAN(...)
#endif

#ifdef EMU_TSAN
#include <sanitizer/tsan_interface.h>
#define UNDER_TSAN(...) __VA_ARGS__
#else
#define UNDER_TSAN(...)
#endif
