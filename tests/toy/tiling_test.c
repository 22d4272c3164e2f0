#include "base/random.h"
#include "mlpf/data/tiling.h"
#include "support/testing.h"

#include <stdbool.h>

enum { COUNT = 3000 };

/* Some lie beyond the outermost rows, and some on the seam of the azimuth. */
static ptk_place draw_place(ptk_random *random)
{
    const double along = 4 * ptk_random_normal(random), around = PTK_PI * (2 * ptk_random_uniform(random) - 1);
    return (ptk_place){along, ptk_random_below(random, 20) == 0 ? copysign(PTK_PI, around) : around, 0};
}

static void a_search_finds_each_present_entry_in_range_once(void **state)
{
    (void)state;
    static ptk_place places[COUNT];
    ptk_random random = ptk_random_stream(1, 0);
    ptk_tiling *tiling;
    assert_ok(ptk_tiling_create(COUNT, &tiling));
    for (int32_t id = 0; id < COUNT; id++) {
        places[id] = draw_place(&random);
        ptk_tiling_insert(tiling, id, places[id]);
    }
    for (int32_t id = 0; id < COUNT; id += 3)
        ptk_tiling_remove(tiling, id);

    const double radii[] = {0.05, 0.4, 1, PTK_PI};
    for (int trial = 0; trial < 200; trial++) {
        const double radius = radii[trial % PTK_COUNT(radii)];
        const ptk_place centre = draw_place(&random);
        const ptk_neighbour *found;
        const int32_t count = ptk_tiling_search(tiling, centre, radius, &found);
        int times_found[COUNT] = {0};
        for (int32_t i = 0; i < count; i++)
            times_found[found[i].id]++;
        for (int32_t id = 0; id < COUNT; id++) {
            const double around = remainder(places[id].around - centre.around, 2 * PTK_PI);
            const bool in_range = hypot(places[id].along - centre.along, around) < radius;
            assert_int_equal(times_found[id], id % 3 != 0 && in_range);
        }
    }
    ptk_tiling_destroy(tiling);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_search_finds_each_present_entry_in_range_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
