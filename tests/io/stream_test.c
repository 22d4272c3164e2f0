/* Files that the usual programs have packed. */
#include "base/random.h"
#include "io/stream.h"
#include "test_files.h"

#include <stdlib.h>
#include <unistd.h>

enum { BYTES = 700000 };
static uint8_t content[BYTES];

/* In two members, as parallel packers write them. */
static const char *pack(const char *program)
{
    const char *path = test_scratch_path("packed");
    ptk_random random = ptk_random_stream(0, 0);
    for (size_t b = 0; b < BYTES; b++)
        content[b] = (uint8_t)('a' + ptk_random_below(&random, 4));
    test_write_file(test_text("%s.1", path), content, BYTES / 2);
    test_write_file(test_text("%s.2", path), content + BYTES / 2, BYTES / 2);
    // NOLINTNEXTLINE(cert-env33-c): the packers are the oracle
    assert_int_equal(system(test_text("(%s <'%s.1' && %s <'%s.2') >'%s'", program, path, program, path, path)), 0);
    return path;
}

static void expect_refusal(const char *path, size_t limit, const char *message)
{
    ptk_byte_buffer whole = {0};
    assert_fails(ptk_stream_whole(path, "a test", limit, &whole), PTK_ERR_INPUT, message);
    ptk_byte_buffer_release(&whole);
}

static void a_file_reads_the_same_packed_or_not(void **state)
{
    (void)state;
    for (const char *const *program = (const char *const[]){"cat", "gzip", "xz -1", NULL}; *program; program++) {
        ptk_byte_buffer whole = {0};
        const char *path = pack(*program);
        assert_ok(ptk_stream_whole(path, "a test", BYTES, &whole));
        assert_int_equal(whole.size, BYTES);
        assert_memory_equal(whole.data, content, BYTES);
        assert_int_equal(whole.data[BYTES], 0);
        ptk_byte_buffer_release(&whole);
        expect_refusal(path, BYTES - 1, "too much for a test");
    }
}

static void a_changed_checksum_or_a_cut_is_refused(void **state)
{
    (void)state;
    for (const char *const *program = (const char *const[]){"gzip", "xz -1", NULL}; *program; program++) {
        const char *path = pack(*program);
        const size_t size = test_file_size(path);
        test_flip_bit(path, 8 * (size - 6));
        expect_refusal(path, BYTES, "packed is damaged");
        test_flip_bit(path, 8 * (size - 6));
        for (size_t left = size - 3; left > 16; left /= 3) {
            assert_int_equal(truncate(path, (off_t)left), 0);
            expect_refusal(path, BYTES, "packed is damaged");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_reads_the_same_packed_or_not),
        cmocka_unit_test(a_changed_checksum_or_a_cut_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
