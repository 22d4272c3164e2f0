#include "io/tfrecord.h"

#include "base/random.h"
#include "io/crc32.h"

#include <inttypes.h>

enum { LENGTH_BYTES = sizeof(uint64_t), CHECKSUM_BYTES = sizeof(uint32_t) };
enum { HEADER_BYTES = LENGTH_BYTES + CHECKSUM_BYTES };

uint32_t ptk_tfrecord_checksum(const void *data, size_t size)
{
    const uint32_t crc = ptk_crc32c(data, size);
    return (crc >> 15 | crc << 17) + 0xa282ead8;
}

static bool is_followed_by_its_checksum(const uint8_t *data, size_t size)
{
    uint32_t stored;
    memcpy(&stored, data + size, sizeof stored);
    return stored == ptk_tfrecord_checksum(data, size);
}

static ptk_status fail_record(const ptk_input *input, uint64_t offset, const char *cause)
{
    return ptk_fail_damaged(input->path, "the record at byte %" PRIu64 " %s", offset, cause);
}

bool ptk_is_tfrecord(const ptk_input *input)
{
    uint8_t header[HEADER_BYTES];
    return ptk_input_read(input, 0, header, sizeof header) == PTK_OK &&
           is_followed_by_its_checksum(header, LENGTH_BYTES);
}

ptk_status ptk_tfrecord_digest(const ptk_input *input, uint64_t *digest)
{
    uint32_t last = 0;
    if (input->size >= sizeof last)
        PTK_TRY(ptk_input_read(input, input->size - sizeof last, &last, sizeof last));
    *digest = ptk_mix(input->size, last);
    return PTK_OK;
}

ptk_status ptk_tfrecord_locate(const ptk_input *input, uint64_t offset, ptk_record_place *place)
{
    uint8_t header[HEADER_BYTES];
    if (input->size - offset < PTK_TFRECORD_FRAME_BYTES)
        return fail_record(input, offset, "is truncated");
    PTK_TRY(ptk_input_read(input, offset, header, sizeof header));
    if (!is_followed_by_its_checksum(header, LENGTH_BYTES))
        return offset > 0 ? fail_record(input, offset, "has a length with a wrong checksum")
                          : ptk_fail_damaged(input->path, "it does not begin as an uncompressed TFRecord file does");
    const uint64_t length = ptk_load_u64(header);
    if (length > input->size - offset - PTK_TFRECORD_FRAME_BYTES)
        return fail_record(input, offset, "is truncated");
    if (length > PTK_TFRECORD_MAX_BYTES)
        return ptk_fail(PTK_ERR_INPUT, "%s has a record of more than 1 GiB; is it a dataset of events?", input->path);
    *place = (ptk_record_place){.offset = offset, .size = (uint32_t)length};
    return PTK_OK;
}

ptk_status ptk_tfrecord_scan(const ptk_input *input, ptk_record_index *index)
{
    ptk_record_place place;
    for (uint64_t offset = 0; offset < input->size; offset += place.size + PTK_TFRECORD_FRAME_BYTES) {
        PTK_TRY(ptk_tfrecord_locate(input, offset, &place));
        PTK_TRY(ptk_record_index_add(index, place));
    }
    return PTK_OK;
}

ptk_status ptk_tfrecord_read(const ptk_input *input, ptk_record_place place, uint8_t *room, ptk_bytes *record)
{
    PTK_TRY(ptk_input_read(input, place.offset, room, place.size + PTK_TFRECORD_FRAME_BYTES));
    if (!is_followed_by_its_checksum(room + HEADER_BYTES, place.size))
        return fail_record(input, place.offset, "has data with a wrong checksum");
    *record = (ptk_bytes){room + HEADER_BYTES, place.size};
    return PTK_OK;
}

ptk_status ptk_tfrecord_take_only(const char *path, ptk_bytes file, ptk_bytes *record)
{
    if (file.size < PTK_TFRECORD_FRAME_BYTES || !is_followed_by_its_checksum(file.data, LENGTH_BYTES))
        return ptk_fail_damaged(path, "it does not begin with a TFRecord's length and its checksum");
    const uint64_t length = ptk_load_u64(file.data), room = file.size - PTK_TFRECORD_FRAME_BYTES;
    if (length > room)
        return ptk_fail_damaged(path, "its record is truncated");
    if (!is_followed_by_its_checksum(file.data + HEADER_BYTES, (size_t)length))
        return ptk_fail_damaged(path, "its record has data with a wrong checksum");
    *record = (ptk_bytes){file.data + HEADER_BYTES, (size_t)length};
    return length == room ? PTK_OK : ptk_fail(PTK_ERR_INPUT, "%s has more than one record. Give each a file", path);
}

size_t ptk_tfrecord_begin(ptk_byte_buffer *file)
{
    ptk_append_room(file, HEADER_BYTES);
    return file->size;
}

void ptk_tfrecord_end(ptk_byte_buffer *file, size_t start)
{
    if (file->status != PTK_OK)
        return;
    const uint64_t length = file->size - start;
    const uint32_t checksum = ptk_tfrecord_checksum(&length, LENGTH_BYTES);
    ptk_overwrite(file, start - HEADER_BYTES, &length, LENGTH_BYTES);
    ptk_overwrite(file, start - CHECKSUM_BYTES, &checksum, CHECKSUM_BYTES);
    ptk_append_u32(file, ptk_tfrecord_checksum(file->data + start, length));
}
