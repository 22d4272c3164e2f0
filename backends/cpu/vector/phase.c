#include "backends/cpu/vector/phase.h"

typedef struct axis_taps {
    int count;
    int32_t numbers[PTK_MAX_TAPS], shifts[PTK_MAX_TAPS];
} axis_taps;

static phase_axis find_axis(ptk_axis_rule rule, int32_t first, axis_taps *taps)
{
    *taps = (axis_taps){0};
    for (int32_t turn = 0; turn < rule.taps; turn++) {
        const int32_t tap = rule.step > 0 ? turn : rule.taps - 1 - turn;
        const int32_t place = first * rule.scale + rule.offset + tap * rule.step;
        if (place % rule.divisor == 0) {
            taps->numbers[taps->count] = tap;
            taps->shifts[taps->count++] = place / rule.divisor;
        }
    }
    return (phase_axis){
        .count = (int32_t)ptk_ceil_div(rule.results - first, rule.divisor),
        .first = first,
        .spacing = rule.divisor,
        .results = rule.results,
        .scale = rule.scale,
        .sources = rule.sources,
        .least_shift = taps->shifts[0],
        .most_shift = taps->shifts[ptk_max(0, taps->count - 1)],
    };
}

void find_phase(ptk_tap_rule rule, int64_t samples, int number, phase *out)
{
    const ptk_axis_rule rules[AXES] = {rule.depth, rule.height, rule.width};
    axis_taps taps[AXES];
    out->pixels = samples;
    out->tap_count = 1;
    for (int axis = 0; axis < AXES; number /= rules[axis++].divisor) {
        out->axes[axis] = find_axis(rules[axis], number % rules[axis].divisor, &taps[axis]);
        out->pixels *= out->axes[axis].count;
        out->tap_count *= taps[axis].count;
    }
    for (int tap = 0; tap < out->tap_count; tap++) {
        phase_tap *own = &out->taps[tap];
        *own = (phase_tap){0};
        for (int axis = 0, rest = out->tap_count; axis < AXES; axis++) {
            rest /= taps[axis].count;
            const int turn = tap / rest % taps[axis].count;
            own->shifts[axis] = taps[axis].shifts[turn];
            own->number = own->number * rules[axis].taps + taps[axis].numbers[turn];
            own->distance = own->distance * rules[axis].sources + own->shifts[axis];
        }
    }
}
