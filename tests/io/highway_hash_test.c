#include "io/highway_hash.h"
#include "support/testing.h"

static const char KEY[] = "Riegeli/records\nRiegeli/records\n";

static void known_values_match(void **state)
{
    (void)state;
    uint8_t counting[100];
    for (int i = 0; i < PTK_COUNT(counting); i++)
        counting[i] = (uint8_t)i;
    assert_int_equal(ptk_highway_hash(KEY, NULL, 0), 0x72c3b1e9c0139fe1);
    assert_int_equal(ptk_highway_hash(KEY, "MLPF", 4), 0x87593b3e00c2f0f2);
    assert_int_equal(ptk_highway_hash(KEY, counting, sizeof counting), 0xe809487465a44f74);
}

static void every_byte_counts_at_every_length(void **state)
{
    (void)state;
    uint8_t data[70] = {0};
    for (size_t size = 1; size < sizeof data; size++) {
        const uint64_t plain = ptk_highway_hash(KEY, data, size);
        assert_int_not_equal(plain, ptk_highway_hash(KEY, data, size - 1));
        for (size_t i = 0; i <= size; i++) {
            data[i] = 1;
            assert_int_equal(ptk_highway_hash(KEY, data, size) != plain, i < size);
            data[i] = 0;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_values_match),
        cmocka_unit_test(every_byte_counts_at_every_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
