/* To this warning all pointers are alike, but it compares the number of parameters and the width of each. */
#pragma once

#pragma GCC diagnostic error "-Wcast-function-type"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wcast-function-type-strict"
#endif
