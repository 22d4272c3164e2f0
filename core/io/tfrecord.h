/* TFRecord files: records end to end, each with a checksum of its length and one of its bytes. There is no index. */
#pragma once

#include "io/buffer.h"
#include "io/input.h"
#include "io/record_index.h"

enum { PTK_TFRECORD_FRAME_BYTES = 16, PTK_TFRECORD_MAX_BYTES = 1 << 30 };

/* The masked CRC-32C that the file stores. */
uint32_t ptk_tfrecord_checksum(const void *data, size_t size);
/* Whether the file begins with a length and its checksum. */
bool ptk_is_tfrecord(const ptk_input *input);
/* Tells files apart by their size and last checksum, without a scan. */
ptk_status ptk_tfrecord_digest(const ptk_input *input, uint64_t *digest);
/* Finds the record that begins at `offset`, which is before the file's end. */
ptk_status ptk_tfrecord_locate(const ptk_input *input, uint64_t offset, ptk_record_place *place);
/* Adds the file's records to `index`, stepping from one length to the next. */
ptk_status ptk_tfrecord_scan(const ptk_input *input, ptk_record_index *index);
/* `room` has place.size + PTK_TFRECORD_FRAME_BYTES bytes, and `record` points into it. */
ptk_status ptk_tfrecord_read(const ptk_input *input, ptk_record_place place, uint8_t *room, ptk_bytes *record);
/* The one record of a file that is in memory. */
ptk_status ptk_tfrecord_take_only(const char *path, ptk_bytes file, ptk_bytes *record);

/* The bytes that are appended between these two form a record. The second takes what the first returns. */
size_t ptk_tfrecord_begin(ptk_byte_buffer *file);
void ptk_tfrecord_end(ptk_byte_buffer *file, size_t start);
