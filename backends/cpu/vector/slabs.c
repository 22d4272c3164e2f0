#include "backends/cpu/vector/slabs.h"

slab find_slab(const slabs *s, int64_t index)
{
    int64_t group = 0, after = s->by_segment ? s->rows.segments : s->groups;
    while (after - group > 1) {
        const int64_t middle = (group + after) / 2;
        if (first_slab(s, middle) <= index)
            group = middle;
        else
            after = middle;
    }
    const ptk_span span = ptk_group_span(s->offsets, s->rows, s->by_segment, group);
    const int64_t begin = ptk_min(span.end, span.begin + (index - first_slab(s, group)) * s->size);
    return (slab){group, begin, ptk_min(s->size, span.end - begin)};
}

void add_up_slabs(const slabs *s, int64_t group, const float *parts, int64_t stride, int64_t count, float *sums,
                  bool accumulate)
{
    const ptk_span span = ptk_group_span(s->offsets, s->rows, s->by_segment, group);
    const int64_t first = first_slab(s, group), end = first + ptk_ceil_div(span.end - span.begin, s->size);
    for (int64_t c = 0; c < count; c += LANES) {
        vec sum = vec_zero();
        for (int64_t part = first; part < end; part++)
            sum += vec_read(parts, PTK_F32, part * stride + c, count - c);
        vec_put(sums, PTK_F32, c, count - c, sum, accumulate);
    }
}

int64_t longest_segment(const int32_t *offsets, ptk_rows rows)
{
    int64_t longest = 0;
    for (int64_t segment = 0; segment < rows.segments; segment++) {
        const ptk_span span = ptk_segment_span(offsets, rows, segment);
        longest = ptk_max(longest, span.end - span.begin);
    }
    return longest;
}
