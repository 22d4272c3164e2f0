/* The floating-point types by their definitions, in doubles. */
#pragma once

#include <partikern/comm.h>

size_t type_size(ptk_type type);
const char *type_name(ptk_type type);
bool type_is_float(ptk_type type);
/* The bits of the significand, with the hidden one. */
int type_precision(ptk_type type);
double type_smallest(ptk_type type);
double type_largest(ptk_type type);

/* To nearest, and ties to even. */
double round_to_type(ptk_type type, double value);
double load_float(ptk_type type, const void *array, int64_t index);
/* Rounds. */
void store_float(ptk_type type, void *array, int64_t index, double value);
