#include "base/random.h"
#include "io/protobuf.h"
#include "support/testing.h"
#include "test_buffer.h"

#define BYTES(literal) ((ptk_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static void varints_of_every_length_are_read(void **state)
{
    (void)state;
    ptk_random random = ptk_random_stream(1, 0);
    test_buffer buffer = {0};
    for (int shift = 0; shift < 64; shift++) {
        const uint64_t written = (ptk_random_bits(&random) | UINT64_C(1) << 63) >> shift;
        buffer.size = 0;
        test_put_varint(&buffer, written);
        ptk_bytes whole = test_buffer_bytes(&buffer), cut = {buffer.data, buffer.size - 1};
        uint64_t read;
        assert_false(ptk_take_varint(&cut, &read));
        assert_true(ptk_take_varint(&whole, &read));
        assert_int_equal(read, written);
        assert_int_equal(whole.size, 0);
    }
    test_buffer_release(&buffer);
}

static void the_last_field_wins_and_others_are_skipped(void **state)
{
    (void)state;
    const ptk_bytes message = BYTES("\x08\x01\x11wxyzwxyz\x1a\x02hi\x25wxyz\x08\x96\x01");
    ptk_protobuf_field field;
    assert_true(ptk_find_field(message, 1, PTK_WIRE_VARINT, &field));
    assert_int_equal(field.integer, 150);
    assert_true(ptk_find_field(message, 3, PTK_WIRE_BYTES, &field));
    assert_true(ptk_bytes_equal_text(field.bytes, "hi"));
    assert_true(ptk_find_field(message, 9, PTK_WIRE_VARINT, &field));
    assert_true(field.number == 0 && field.integer == 0);
    assert_false(ptk_find_field(message, 3, PTK_WIRE_VARINT, &field));
}

static void malformed_fields_are_refused(void **state)
{
    (void)state;
    const ptk_bytes malformed[] = {
        BYTES("\x00\x00"),                                         /* field number 0 */
        BYTES("\x0b"),                                             /* a group */
        BYTES("\x0a\x03hi"),                                       /* longer than the message */
        BYTES("\x0dxyz"),                                          /* three bytes of four */
        BYTES("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),     /* a length that wraps round */
        BYTES("\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02"),     /* 65 bits */
        BYTES("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x00"), /* eleven bytes */
    };
    for (int i = 0; i < PTK_COUNT(malformed); i++) {
        ptk_bytes rest = malformed[i];
        ptk_protobuf_field field;
        assert_false(ptk_take_field(&rest, &field));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_of_every_length_are_read),
        cmocka_unit_test(the_last_field_wins_and_others_are_skipped),
        cmocka_unit_test(malformed_fields_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
