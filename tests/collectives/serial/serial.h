/* What a collective must give. Every input follows from a seed, so each rank works out its own result alone. */
#pragma once

#include "serial/numbers.h"

/* Of floats that are reduced. Integers take their whole range, and what is only moved is random bits. */
typedef enum serial_values {
    SERIAL_EXACT,   /* sums are exact in float32, in any order, but would not be in 16 bits */
    SERIAL_RANDOM,  /* sums depend on their order */
    SERIAL_SPECIAL, /* infinities, NaN, signed zeros, and the smallest and largest numbers; not for compression */
} serial_values;

typedef struct serial_case {
    ptk_operation_kind kind; /* a collective */
    ptk_type type;
    ptk_reduction reduction;
    serial_values values;
    int64_t count; /* in an all-to-all, the most that one rank sends to another */
    uint64_t seed;
    const char *compression; /* or NULL; it widens the bounds */
    double scale;            /* of random values; 0 means 1 */
    int size, root;
} serial_case;

/* In elements. A broadcast has only an output. */
int64_t serial_input_count(const serial_case *c, int rank);
int64_t serial_output_count(const serial_case *c, int rank);
/* How many elements an all-to-all moves. */
int64_t serial_pair_count(const serial_case *c, int sender, int receiver);
/* All but the buffers, and the counts of an all-to-all. */
ptk_operation serial_operation(const serial_case *c);

/* Writes a rank's input, or for a broadcast its output as it is beforehand. */
void serial_fill(const serial_case *c, int rank, void *buffer);
/* Fails the test unless the output is right: to the bit where the order of a sum does not matter, and otherwise
 * within the bound of its arithmetic. `how` goes into the message. */
void serial_check(const serial_case *c, int rank, const void *output, const char *how);
const char *serial_kind_name(ptk_operation_kind kind);
/* Valid until this thread's next call. */
const char *serial_describe(const serial_case *c);
