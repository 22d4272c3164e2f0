#include "base/random.h"
#include "graph/arena.h"
#include "support/testing.h"

#include <stdbool.h>

enum { MAX_BLOCKS = 60, UNIT = PTK_ARENA_ALIGNMENT };

static bool collide(const ptk_block *a, const ptk_block *b)
{
    const bool meet_in_time = a->first <= b->last && b->first <= a->last;
    return meet_in_time && a->bytes && b->bytes && a->offset < b->offset + b->bytes && b->offset < a->offset + a->bytes;
}

static void live_blocks_never_overlap(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 500; seed++) {
        ptk_random random = ptk_random_stream(seed, 0);
        ptk_block blocks[MAX_BLOCKS];
        const int count = (int)(seed % MAX_BLOCKS);
        for (int b = 0; b < count; b++) {
            blocks[b].bytes = ptk_random_below(&random, b % 2 ? 4 : 20 * UNIT);
            blocks[b].first = (int)ptk_random_below(&random, 30);
            blocks[b].last = blocks[b].first + (int)ptk_random_below(&random, 10);
        }
        size_t bytes;
        assert_ok(ptk_arena_place(blocks, count, &bytes));
        for (int b = 0; b < count; b++) {
            assert_int_equal(blocks[b].offset % UNIT, 0);
            assert_true(blocks[b].offset + blocks[b].bytes <= bytes);
            for (int earlier = 0; earlier < b; earlier++)
                assert_false(collide(&blocks[b], &blocks[earlier]));
        }
    }
}

static void a_chain_needs_two_blocks(void **state)
{
    (void)state;
    ptk_block blocks[MAX_BLOCKS];
    for (int b = 0; b < MAX_BLOCKS; b++)
        blocks[b] = (ptk_block){.bytes = UNIT, .first = b, .last = b + 1};
    size_t bytes;
    assert_ok(ptk_arena_place(blocks, MAX_BLOCKS, &bytes));
    assert_int_equal(bytes, 2 * UNIT);
}

static void small_blocks_share_the_place_of_a_dead_large_one(void **state)
{
    (void)state;
    ptk_block blocks[] = {{UNIT, 1, 2, 0}, {3 * UNIT, 0, 0, 0}, {2 * UNIT, 0, 2, 0}, {UNIT + 1, 2, 2, 0}};
    size_t bytes;
    assert_ok(ptk_arena_place(blocks, PTK_COUNT(blocks), &bytes));
    assert_int_equal(bytes, 5 * UNIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_blocks_never_overlap),
        cmocka_unit_test(a_chain_needs_two_blocks),
        cmocka_unit_test(small_blocks_share_the_place_of_a_dead_large_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
