/* Vectors of any type that can be reduced, read and written as doubles. */
#pragma once

#include <partikern/comm.h>

/* By ptk_type, and ended by NULL. */
extern const char *const type_names[];

int64_t type_size(ptk_type type);
/* The largest relative error of one rounding; 0 for integers. */
double type_roundoff(ptk_type type);

double load_element(ptk_type type, const void *vector, int64_t index);
/* Integers round toward zero. */
void store_element(ptk_type type, void *vector, int64_t index, double value);
/* What would be loaded after storing `value`. */
double round_to_type(ptk_type type, double value);
