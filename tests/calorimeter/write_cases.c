/* usage: write_calorimeter_cases FOLDER. Writes the two acceptance cases, from toy events and the fits in float64. */
#include "fixture.h"

#include <stdio.h>

enum { CHANNELS = 16, EVENTS = 2000, OF_EACH_SORT = 20, SORTS = 32 };

/* By the way through the code that it takes. */
static int sort_of(const ptk_digis *d, int64_t digi)
{
    const reference_hit hit = fit_in_float64(d, "prefit", digi);
    const bool is_large = hit.amplitudes[d->kind->in_time] > (d->kind == &ptk_ecal ? 4000 : 10000);
    const int32_t channel = d->channels[digi];
    const bool is_other =
        d->kind == &ptk_ecal ? d->conditions.ecal.endcap[channel] : d->conditions.hcal.noise_corr[channel] == 0;
    return hit.path * 4 + is_large * 2 + is_other;
}

static void write_case(const ptk_calorimeter_kind *kind, const char *folder)
{
    ptk_safetensors *file;
    ptk_digis d;
    assert_ok(ptk_make_toy_digis(kind, &(ptk_toy_calorimeter){0, CHANNELS, 0, EVENTS, 1, 60}, &file));
    assert_ok(ptk_read_digis(file, kind, &d));
    int64_t chosen[SORTS * OF_EACH_SORT], count = 0;
    int found[SORTS] = {0};
    for (int64_t digi = 0; digi < d.count; digi++)
        if (found[sort_of(&d, digi)]++ < OF_EACH_SORT)
            chosen[count++] = digi;
    save_case(test_text("%s/%s.safetensors", folder, kind->name), &d, chosen, count);
    close_digis(&d);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: write_calorimeter_cases FOLDER\n", stderr);
        return 2;
    }
    FOR_EACH_KIND (kind)
        write_case(kind, argv[1]);
    return 0;
}
