#pragma once

#include <stdbool.h>

/* How a device's products differ from those of float32 numbers, if their type has 16 bits. */
typedef struct matrix_units {
    bool round_operands;   /* also those that the operator computes or stores in float32 */
    bool flush_subnormals; /* as AMD's CDNA 2 does */
} matrix_units;
