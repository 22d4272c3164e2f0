/* A run that uses every call of the HAL on the GPU, around one small matrix product. */
#pragma once

#include "support/testing.h"

/* The body of a child. It releases everything, and prints "correct" or "failed: " and the message. */
void run_small(void);
