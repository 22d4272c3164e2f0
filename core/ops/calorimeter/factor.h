/* Small symmetric systems, as L D L^T with a unit diagonal in L. */
#pragma once

#include "ops/calorimeter/lanes.h"
#include "ops/halves.h"

typedef struct ptk_ldl {
    ptk_lanes entries[PTK_TRIANGLE(PTK_MAX_SAMPLES)]; /* L, with the inverse of D on its diagonal */
} ptk_ldl;

PTK_FIT_FUNCTION ptk_lanes ptk_inverse_pivot(const ptk_ldl *factor, int row)
{
    return factor->entries[PTK_LOWER(row, row)];
}

/* Multiplies x by the inverse of L, as far as `end`. Its entries before `first` count as zeros. */
PTK_FIT_FUNCTION void ptk_eliminate(const ptk_ldl *factor, int first, int end, ptk_lanes *x)
{
    PTK_EACH (row, first + 1, end) {
        PTK_EACH (column, first, row)
            x[row] = ptk_lanes_fnma(factor->entries[PTK_LOWER(row, column)], x[column], x[row]);
    }
}

/* With `is_included`, it factors only those rows and columns. The others get an inverse pivot of 0, which keeps them
 * out of every sum, so lanes with different sets run the same instructions.
 *
 * Nearly parallel pulses take a matrix to the limit of float32. A pivot is then raised rather than refused, so that the
 * solver can exchange one pulse for the other. Without `is_included`, one that is negative beyond rounding gives NaN.
 */
PTK_FIT_FUNCTION void ptk_factorise(const ptk_lanes *lower, int size, const ptk_mask *is_included, ptk_ldl *factor)
{
    PTK_EACH (row, 0, size) {
        ptk_lanes scaled[PTK_MAX_SAMPLES], pivot = lower[PTK_LOWER(row, row)];
        const ptk_lanes least = 1e-7f * pivot;
        PTK_EACH (column, 0, row)
            scaled[column] = lower[PTK_LOWER(row, column)];
        ptk_eliminate(factor, 0, row, scaled);
        PTK_EACH (column, 0, row) {
            const ptk_lanes entry = scaled[column] * ptk_inverse_pivot(factor, column);
            factor->entries[PTK_LOWER(row, column)] = entry;
            pivot = ptk_lanes_fnma(entry, scaled[column], pivot);
        }
        const ptk_lanes inverse = 1.0f / ptk_larger(pivot, least);
        const ptk_lanes not_a_number = ptk_all(ptk_float_of(0x7fc00000u));
        factor->entries[PTK_LOWER(row, row)] = is_included ? ptk_choose(is_included[row], inverse, ptk_all(0))
                                                           : ptk_choose(pivot > -1e4f * least, inverse, not_a_number);
    }
}

/* In place. Rows that were not included get 0. */
PTK_FIT_FUNCTION void ptk_solve_factored(const ptk_ldl *factor, int size, ptk_lanes *x)
{
    ptk_eliminate(factor, 0, size, x);
    PTK_EACH (row, 0, size)
        x[row] *= ptk_inverse_pivot(factor, row);
    PTK_EACH (solved, 0, size) {
        const int row = size - 1 - solved;
        PTK_EACH (column, 0, row)
            x[column] = ptk_lanes_fnma(factor->entries[PTK_LOWER(row, column)], x[row], x[column]);
    }
}
