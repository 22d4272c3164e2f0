/* Norms. A subgroup takes a row, a stretch of PTK_HELD_QUADS quads for each lane at a time. If that is all of it, it
 * stays in the registers. A dead row has no columns. */
#pragma once

#include "backends/simt/kernels/quads.h"
#include "backends/simt/kernels/spans.h"

/* What varies between launches. The usual kinds get code of their own, in which these are constants. */
typedef struct norm_kind {
    int32_t x_type, y_type, width;
    int is_held;
} norm_kind;

PTK_FUNCTION int stretch_cols(int width)
{
    return PTK_HELD_QUADS * PTK_LANES * width;
}

PTK_FUNCTION norm_kind held_norm(int32_t x_type, int32_t y_type)
{
    const norm_kind kind = {x_type, y_type, PTK_QUAD, 1};
    return kind;
}

PTK_FUNCTION norm_kind any_norm(ptk_row_norm_args args)
{
    const norm_kind kind = {args.norm.x_type, args.norm.y_type, args.width, 0};
    return kind;
}

/* Calls function(kind, ...) for rows that are held. See ptk_row_norm_args. */
#define WITH_HELD_NORM(a, function, ...)                           \
    do {                                                           \
        if ((a).x_type == PTK_BF16)                                \
            function(held_norm(PTK_BF16, PTK_BF16), __VA_ARGS__);  \
        else if ((a).x_type == PTK_F16)                            \
            function(held_norm(PTK_F16, PTK_F16), __VA_ARGS__);    \
        else                                                       \
            function(held_norm(PTK_F32, (a).y_type), __VA_ARGS__); \
    } while (0)

/* The stretch from column `first` on, of a row with `cols` columns. */
typedef struct stretch {
    int first, cols, width;
} stretch;

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define FOR_STRETCHES(s, count, kind)                                                                 \
    for (stretch s = {0, count, (kind).width}; s.first == 0 || (!(kind).is_held && s.first < s.cols); \
         s.first += stretch_cols(s.width))
/* NOLINTEND(bugprone-macro-parentheses) */

PTK_FUNCTION int own_column(stretch s, int q)
{
    return s.first + (q * PTK_LANES + ptk_lane()) * s.width;
}

PTK_FUNCTION int has_value(stretch s, int q, int k)
{
    return own_column(s, q) < s.cols && k < s.width;
}

/* A lane's share of a stretch. Past the row's end it is zero. */
typedef struct held_quads {
    ptk_quad quads[PTK_HELD_QUADS];
} held_quads;

#define FOR_HELD(q, k)          \
    PTK_FOR (q, PTK_HELD_QUADS) \
        PTK_FOR (k, PTK_QUAD)

PTK_FUNCTION held_quads load_stretch(PTK_IN(void, buffer), int32_t type, ptk_index start, stretch s)
{
    held_quads held;
    PTK_FOR (q, PTK_HELD_QUADS)
        held.quads[q] = ptk_open_quad(
            ptk_fetch_quad(buffer, type, start + own_column(s, q), s.width, buffer && has_value(s, q, 0)), type);
    return held;
}

PTK_FUNCTION void store_stretch(PTK_OUT(void, buffer), int32_t type, ptk_index start, stretch s, held_quads held)
{
    PTK_FOR (q, PTK_HELD_QUADS)
        if (has_value(s, q, 0))
            ptk_store_quad(buffer, type, start + own_column(s, q), s.width, held.quads[q]);
}

PTK_FUNCTION ptk_quad normalise_quad(ptk_quad x, float mean, float scale)
{
    PTK_FOR (k, PTK_QUAD)
        x.at[k] = (x.at[k] - mean) * scale;
    return x;
}

PTK_FUNCTION void normalise_row(norm_kind kind, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, gain),
                                PTK_IN(float, bias), PTK_OUT(void, y), PTK_OUT(float, statistics), ptk_norm_args a)
{
    const ptk_index row = ptk_global_subgroup(), start = row * a.cols;
    const int cols = row < ptk_live_rows(offsets, a.rows) ? (int)a.cols : 0;
    const ptk_index group = a.by_segment ? ptk_segment_of(offsets, a.rows, row) : 0;
    const int has_gains = group < a.groups;
    held_quads own, gains, biases;
    float sum = 0.0f, squares = 0.0f;
    FOR_STRETCHES (s, cols, kind) {
        own = load_stretch(x, kind.x_type, start, s);
        gains = load_stretch(has_gains && kind.is_held ? gain : 0, PTK_F32, group * cols, s);
        biases = load_stretch(has_gains && kind.is_held ? bias : 0, PTK_F32, group * cols, s);
        PTK_FOR (q, PTK_HELD_QUADS)
            sum += (own.quads[q].at[0] + own.quads[q].at[1]) + (own.quads[q].at[2] + own.quads[q].at[3]);
    }
    const float mean = a.centred ? ptk_lanes_sum(sum, PTK_ALL_LANES) / (float)a.cols : 0.0f;
    FOR_STRETCHES (s, cols, kind) {
        if (!kind.is_held)
            own = load_stretch(x, kind.x_type, start, s);
        FOR_HELD (q, k) {
            const float deviation = own.quads[q].at[k] - mean;
            squares = has_value(s, q, k) ? ptk_fma(deviation, deviation, squares) : squares;
        }
    }
    const float scale = 1.0f / ptk_sqrt(ptk_lanes_sum(squares, PTK_ALL_LANES) / (float)a.cols + a.epsilon);
    if (ptk_lane() == 0 && cols > 0) {
        statistics[row * PTK_NORM_STATISTICS + PTK_NORM_MEAN] = mean;
        statistics[row * PTK_NORM_STATISTICS + PTK_NORM_SCALE] = scale;
    }
    FOR_STRETCHES (s, cols, kind) {
        if (!kind.is_held) {
            own = load_stretch(x, kind.x_type, start, s);
            gains = load_stretch(has_gains ? gain : 0, PTK_F32, group * cols, s);
            biases = load_stretch(has_gains ? bias : 0, PTK_F32, group * cols, s);
        }
        FOR_HELD (q, k) {
            const float normalised = has_gains ? (own.quads[q].at[k] - mean) * scale : 0.0f;
            own.quads[q].at[k] = ptk_fma(normalised, gains.quads[q].at[k], biases.quads[q].at[k]);
        }
        store_stretch(y, kind.y_type, start, s, own);
    }
}

PTK_GROUP_KERNEL(norm_forward, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, gain), PTK_IN(float, bias),
                 PTK_OUT(void, y), PTK_OUT(float, statistics), ptk_row_norm_args args)
{
    (void)shared;
    if (args.is_held)
        WITH_HELD_NORM(args.norm, normalise_row, offsets, x, gain, bias, y, statistics, args.norm);
    else
        normalise_row(any_norm(args), offsets, x, gain, bias, y, statistics, args.norm);
}

typedef struct norm_buffers {
    PTK_IN(void, x);
    PTK_IN(float, gain); /* the span's own; none, and no dy, for a span past the groups */
    PTK_IN(float, statistics);
    PTK_IN(void, dy);
    PTK_OUT(void, dx);
} norm_buffers;

typedef struct gradient_terms {
    held_quads normalised, dy, gains, prior;
} gradient_terms;

PTK_FUNCTION gradient_terms load_terms(norm_kind kind, norm_buffers b, ptk_index row, stretch s, ptk_norm_args a)
{
    const float mean = s.cols > 0 ? b.statistics[row * PTK_NORM_STATISTICS + PTK_NORM_MEAN] : 0.0f;
    const float scale = s.cols > 0 ? b.statistics[row * PTK_NORM_STATISTICS + PTK_NORM_SCALE] : 0.0f;
    gradient_terms terms = {load_stretch(b.x, kind.x_type, row * a.cols, s),
                            load_stretch(b.dy, kind.y_type, row * a.cols, s), load_stretch(b.gain, PTK_F32, 0, s),
                            load_stretch(PTK_ACCUMULATES(a, PTK_NORM_X) ? b.dx : 0, kind.x_type, row * a.cols, s)};
    PTK_FOR (q, PTK_HELD_QUADS)
        terms.normalised.quads[q] = normalise_quad(terms.normalised.quads[q], mean, scale);
    return terms;
}

/* Returns the terms of the last stretch. */
PTK_FUNCTION gradient_terms differentiate_row(norm_kind kind, norm_buffers b, ptk_index row, int cols, ptk_norm_args a)
{
    const float scale = cols > 0 ? b.statistics[row * PTK_NORM_STATISTICS + PTK_NORM_SCALE] : 0.0f;
    gradient_terms terms;
    float plain = 0.0f, weighted = 0.0f;
    FOR_STRETCHES (s, cols, kind) {
        terms = load_terms(kind, b, row, s, a);
        FOR_HELD (q, k) {
            const float gained = terms.dy.quads[q].at[k] * terms.gains.quads[q].at[k];
            plain += gained;
            weighted = ptk_fma(gained, terms.normalised.quads[q].at[k], weighted);
        }
    }
    const float share = 1.0f / (float)a.cols;
    plain = ptk_lanes_sum(plain, PTK_ALL_LANES) * (a.centred ? share : 0.0f);
    weighted = ptk_lanes_sum(weighted, PTK_ALL_LANES) * share;
    FOR_STRETCHES (s, b.dx ? cols : 0, kind) {
        if (!kind.is_held)
            terms = load_terms(kind, b, row, s, a);
        held_quads dx;
        FOR_HELD (q, k) {
            const float gained = terms.dy.quads[q].at[k] * terms.gains.quads[q].at[k];
            dx.quads[q].at[k] = ptk_fma(gained - ptk_fma(weighted, terms.normalised.quads[q].at[k], plain), scale,
                                        terms.prior.quads[q].at[k]);
        }
        store_stretch(b.dx, kind.x_type, row * a.cols, s, dx);
    }
    return terms;
}

PTK_FUNCTION norm_buffers take_group(norm_buffers b, ptk_index group, ptk_norm_args a)
{
    b.gain = group < a.groups ? b.gain + group * a.cols : 0;
    b.dy = group < a.groups ? b.dy : 0;
    return b;
}

/* column_sums does the gradients of the gain and the bias. */
PTK_GROUP_KERNEL(norm_backward, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, gain),
                 PTK_IN(float, statistics), PTK_IN(void, dy), PTK_OUT(void, dx), ptk_row_norm_args args)
{
    (void)shared;
    const ptk_norm_args a = args.norm;
    const ptk_index row = ptk_global_subgroup();
    const norm_buffers all = {x, gain, statistics, dy, dx};
    differentiate_row(any_norm(args), take_group(all, a.by_segment ? ptk_segment_of(offsets, a.rows, row) : 0, a), row,
                      row < ptk_live_rows(offsets, a.rows) ? (int)a.cols : 0, a);
}

PTK_FUNCTION void put_sum(ptk_quad sum, PTK_OUT(void, buffer), ptk_destination to, int part, ptk_index at, int width)
{
    ptk_put_quad(buffer, to.type, part * to.part_step + at, width, sum, to.accumulate);
}

PTK_FUNCTION void prefetch_row(PTK_IN(void, buffer), int32_t type, ptk_index row, ptk_norm_args a)
{
    const int col = ptk_lane() * PTK_HELD_QUADS * PTK_QUAD;
    if (buffer && col < a.cols)
        ptk_prefetch((PTK_GLOBAL const char *)buffer + (row * a.cols + col) * (ptk_is_16_bit(type) ? 2 : 4));
}

PTK_FUNCTION void differentiate_rows(norm_kind kind, norm_buffers b, ptk_span span, ptk_norm_args a, held_quads *dgain,
                                     held_quads *dbias)
{
    PTK_ROLLED
    for (ptk_index first = span.begin; first < span.end; first += PTK_SUBGROUPS) {
        const ptk_index row = first + ptk_subgroup();
        if (row + PTK_SUBGROUPS < span.end) {
            prefetch_row(b.x, kind.x_type, row + PTK_SUBGROUPS, a);
            prefetch_row(b.dy, kind.y_type, row + PTK_SUBGROUPS, a);
            prefetch_row(PTK_ACCUMULATES(a, PTK_NORM_X) ? b.dx : 0, kind.x_type, row + PTK_SUBGROUPS, a);
        }
        const gradient_terms terms = differentiate_row(kind, b, row, row < span.end ? (int)a.cols : 0, a);
        FOR_HELD (q, k) {
            dbias->quads[q].at[k] += terms.dy.quads[q].at[k];
            dgain->quads[q].at[k] =
                ptk_fma(terms.dy.quads[q].at[k], terms.normalised.quads[q].at[k], dgain->quads[q].at[k]);
        }
    }
}

/* A group takes one part of one span, and sums the gradients of the gain and the bias on the way. */
PTK_GROUP_KERNEL(held_norm_backward, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, gain),
                 PTK_IN(float, statistics), PTK_IN(void, dy), PTK_OUT(void, dx), PTK_OUT(void, dgain),
                 PTK_OUT(void, dbias), ptk_norm_gradient_args args)
{
    const ptk_norm_args a = args.norm;
    uint32_t block = (uint32_t)ptk_group();
    const int part = ptk_take_digit(&block, (uint32_t)args.split.parts), has_gains = block < a.groups;
    const ptk_span span = ptk_part_of(ptk_group_span(offsets, a.rows, a.by_segment, block), args.split, part);
    if (!ptk_is_part(span, part))
        return;
    const norm_buffers all = {x, gain, statistics, dy, dx};
    held_quads gain_sums, bias_sums;
    PTK_FOR (q, PTK_HELD_QUADS)
        gain_sums.quads[q] = bias_sums.quads[q] = ptk_zero_quad();
    WITH_HELD_NORM(a, differentiate_rows, take_group(all, block, a), span, a, &gain_sums, &bias_sums);

    /* Each subgroup then adds up one of the four quads. */
    PTK_LOCAL ptk_quad *room = (PTK_LOCAL ptk_quad *)shared;
    PTK_FOR (q, PTK_HELD_QUADS) {
        room[q * PTK_GROUP_SIZE + ptk_thread()] = gain_sums.quads[q];
        room[(PTK_HELD_QUADS + q) * PTK_GROUP_SIZE + ptk_thread()] = bias_sums.quads[q];
    }
    ptk_barrier();
    const stretch s = {0, has_gains ? (int)a.cols : 0, PTK_QUAD};
    const int q = ptk_subgroup() % PTK_HELD_QUADS, is_gain = ptk_subgroup() < PTK_HELD_QUADS;
    ptk_quad total = ptk_zero_quad();
    PTK_FOR (other, PTK_SUBGROUPS)
        total = ptk_add_quads(total, room[ptk_subgroup() * PTK_GROUP_SIZE + other * PTK_LANES + ptk_lane()]);
    if (has_value(s, q, 0))
        put_sum(total, is_gain ? dgain : dbias, is_gain ? args.dgain : args.dbias, part,
                block * a.cols + own_column(s, q), s.width);
}
