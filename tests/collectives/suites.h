/* The checks that every carrier must pass. Many ranks on few cores are slow, so they get fewer cases. */
#pragma once

#include "launch.h"

static const int sizes[] = {1, 2, 3, 5, 8, 13};

/* 315 small cases take each operation, algorithm and type once. */
static inline const char *sweeps(int size, int small)
{
    return test_text("small=%s large=%s compressed=%s", cases(small), cases(size <= 5 ? 45 : 12),
                     cases(size <= 5 ? 63 : 20));
}

static inline const char *behaviour(int size)
{
    return test_text("barrier memory groups=%d messages descriptor %s variables trace arguments", size <= 5 ? 60 : 12,
                     size <= 5 ? "progress threads=24" : "");
}
