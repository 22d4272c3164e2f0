/* The inputs and results of reductions. They repeat with a prime period, which no slice or chunk shares. */
#pragma once

#include "serial/serial.h"

enum { SERIAL_PERIOD = 509 };

uint64_t serial_bits(const serial_case *c, int rank, int64_t position);
/* Sets element `position` of a rank's input. */
void serial_store_term(const serial_case *c, int rank, void *input, int64_t position);
/* Whether `element` may be the result at `position`, with the reason in `complaint` if not. */
bool serial_result_fits(const serial_case *c, int64_t position, const void *element, char *complaint, size_t room);
