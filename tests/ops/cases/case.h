/* The one list of operator cases. A case only describes a call: it holds no data, and knows no device and no test. */
#pragma once

#include "base/arithmetic.h"
#include "base/random.h"
#include "ops/op.h"

enum { MAX_LENGTHS = 8 };

/* The live rows of a case. Whoever runs it picks the capacity. */
typedef struct segment_list {
    int count;
    int32_t lengths[MAX_LENGTHS];
    int repeats; /* of the whole list */
    bool has_offsets;
} segment_list;

/* Each initialises a member called `segments`. */
#define REPEATED(times, ...) .segments = {PTK_COUNT(((int32_t[]){__VA_ARGS__})), {__VA_ARGS__}, times, true}
#define SEGMENTS(...) REPEATED(1, __VA_ARGS__)
#define NO_OFFSETS(rows) .segments = {1, {rows}, 1, false}

int64_t count_segments(const segment_list *segments);
int64_t segment_length(const segment_list *segments, int64_t segment);
int64_t count_live_rows(const segment_list *segments);

/* The entry of an operand that is being drawn. */
typedef struct entry {
    int64_t row, col, rows, cols;
    const struct op_case *owner;
    double parameter; /* of the distribution */
    ptk_random *random;
} entry;

/* Values are centre + spread * draw(), rounded to their type. All zero means a standard normal. */
typedef struct distribution {
    double (*draw)(const entry *);
    double parameter;
    double centre, spread; /* a spread of 0 means 1 */
} distribution;

enum { EACH_ROW = -1 };

/* A matrix. With no rows it is left out. */
typedef struct operand_spec {
    ptk_dtype type;
    int64_t rows, cols;
    distribution values;
} operand_spec;

typedef struct op_case {
    const ptk_op *op;
    const char *purpose;
    segment_list segments;
    _Alignas(8) unsigned char attributes[PTK_MAX_ATTRIBUTE_BYTES];
    operand_spec in[PTK_MAX_INPUTS];     /* from 1 on, since the segments are input 0 */
    distribution state[PTK_MAX_OUTPUTS]; /* of an operator that updates its outputs */
    bool inference_only;
} op_case;

/* The attributes and the inputs' shapes, ready for op->infer. The call borrows the case. */
ptk_call describe_call(const op_case *c, int64_t capacity, bool training);
double draw_value(const distribution *from, entry where);

typedef struct case_list {
    int count;
    op_case (*listed)(int index);
    op_case (*random)(ptk_random *random); /* a small one */
} case_list;

/* ptk_op_<name> has cases_<name>. NULL if no header of core/ops declares the operator. */
const case_list *find_cases(const ptk_op *op);
