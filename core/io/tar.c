#include "io/tar.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/input.h"
#include "io/protobuf.h"

#include <stdio.h>
#include <string.h>

enum { BLOCK = 512, MOST_EXTENSION_BYTES = 1 << 20 };

typedef struct header {
    char name[100], mode_and_owners[24], size[12], time[12], checksum[8], type, link[100];
    char magic[6], version[2], owner_names[64], device[16], prefix[155], padding[12];
} header;
_Static_assert(sizeof(header) == BLOCK, "a header fills a block");

ptk_status ptk_tar_open(ptk_tar *tar, const char *path)
{
    *tar = (ptk_tar){.path = path};
    return ptk_stream_open(path, &tar->stream);
}

void ptk_tar_close(ptk_tar *tar)
{
    ptk_stream_close(tar->stream);
    *tar = (ptk_tar){0};
}

static ptk_status read_exactly(ptk_tar *tar, void *data, size_t size)
{
    size_t got;
    PTK_TRY(ptk_stream_read(tar->stream, data, size, &got));
    return got == size ? PTK_OK : ptk_fail_damaged(tar->path, "the archive is cut short");
}

ptk_status ptk_tar_read(ptk_tar *tar, void *data, size_t size)
{
    tar->unread -= size;
    return read_exactly(tar, data, size);
}

static ptk_status pass_over_rest(ptk_tar *tar)
{
    char ignored[64 * BLOCK];
    while (tar->unread > 0)
        PTK_TRY(ptk_tar_read(tar, ignored, tar->unread < sizeof ignored ? (size_t)tar->unread : sizeof ignored));
    return PTK_OK;
}

/* Octal, or big-endian after a first byte of 128. */
static uint64_t parse_number(const char *field, size_t length)
{
    const bool is_binary = (uint8_t)field[0] == 0x80;
    uint64_t value = 0;
    for (size_t i = is_binary; i < length; i++) {
        if (is_binary)
            value = value << 8 | (uint8_t)field[i];
        else if (field[i] >= '0' && field[i] <= '7')
            value = value << 3 | (uint64_t)(field[i] - '0');
    }
    return value;
}

static uint64_t add_bytes(const void *data, size_t size)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += ((const uint8_t *)data)[i];
    return sum;
}

static bool has_its_checksum(header h)
{
    const uint64_t stored = parse_number(h.checksum, sizeof h.checksum);
    memset(h.checksum, ' ', sizeof h.checksum);
    return add_bytes(&h, sizeof h) == stored;
}

/* POSIX's records are "LENGTH KEY=VALUE\n". */
static bool take_records(char *text, size_t size, ptk_tar_member *member)
{
    for (char *record = text, *key; record < text + size;) {
        const unsigned long length = strtoul(record, &key, 10);
        if (length > (size_t)(text + size - record) || *key++ != ' ' || key >= record + length)
            return false;
        record += length;
        record[-1] = 0;
        if (strncmp(key, "path=", strlen("path=")) == 0)
            snprintf(member->name, sizeof member->name, "%s", key + strlen("path="));
        else if (strncmp(key, "size=", strlen("size=")) == 0)
            member->bytes = strtoull(key + strlen("size="), NULL, 10);
    }
    return true;
}

/* A member of type L or x tells the next one's name, where that is long. */
static ptk_status read_extension(ptk_tar *tar, char type, uint64_t size, ptk_tar_member *next)
{
    char *text;
    if (size > MOST_EXTENSION_BYTES)
        return ptk_fail_damaged(tar->path, "a member's description is too long");
    PTK_TRY(PTK_ALLOCATE(text, size + 1));
    ptk_status status = ptk_tar_read(tar, text, (size_t)size);
    if (type == 'L')
        snprintf(next->name, sizeof next->name, "%s", text);
    else if (status == PTK_OK && !take_records(text, (size_t)size, next))
        status = ptk_fail_damaged(tar->path, "a member's description cannot be read");
    free(text);
    return status;
}

static ptk_status read_to_end(ptk_tar *tar)
{
    char rest[BLOCK];
    for (size_t got = BLOCK; got == BLOCK;) {
        PTK_TRY(ptk_stream_read(tar->stream, rest, BLOCK, &got));
        if (add_bytes(rest, got) != 0)
            return ptk_fail_damaged(tar->path, "something follows the archive's end");
    }
    return PTK_OK;
}

static void describe_member(const header *h, ptk_tar_member *member)
{
    const bool has_prefix = memcmp(h->magic, "ustar", sizeof h->magic) == 0 && *h->prefix;
    if (!*member->name)
        snprintf(member->name, sizeof member->name, "%.*s%s%.*s", has_prefix ? (int)sizeof h->prefix : 0, h->prefix,
                 has_prefix ? "/" : "", (int)sizeof h->name, h->name);
    member->kind = h->type == '0' || h->type == 0 ? PTK_TAR_FILE : h->type == '5' ? PTK_TAR_FOLDER : PTK_TAR_OTHER;
}

ptk_status ptk_tar_next(ptk_tar *tar, ptk_tar_member *member)
{
    *member = (ptk_tar_member){.kind = PTK_TAR_END};
    for (;;) {
        header h;
        PTK_TRY(pass_over_rest(tar));
        PTK_TRY(read_exactly(tar, &h, sizeof h));
        if (add_bytes(&h, sizeof h) == 0)
            return read_to_end(tar);
        const bool is_extension = h.type == 'L' || h.type == 'x';
        const uint64_t size = member->bytes && !is_extension ? member->bytes : parse_number(h.size, sizeof h.size);
        if (!has_its_checksum(h) || size > INT64_MAX / 2)
            return ptk_fail_damaged(tar->path, "it is no tar archive, or a member's header is wrong");
        tar->unread = (uint64_t)ptk_round_up((int64_t)size, BLOCK);
        if (!is_extension) {
            member->bytes = size;
            describe_member(&h, member);
            return PTK_OK;
        }
        PTK_TRY(read_extension(tar, h.type, size, member));
    }
}

/* An xz stream ends in an index, which has the packed and the plain size of each block, and then in a footer. This
 * takes the stream or the word of padding before *end, and moves that to its start. */
static ptk_status step_back_in_xz(const ptk_input *input, uint64_t *end, uint64_t *bytes)
{
    enum { FRAME_BYTES = 12, WORD = 4, MOST_INDEX_BYTES = 1 << 24 }; /* of the header, and of the footer */
    uint8_t footer[FRAME_BYTES] = {0}, *index;
    uint32_t words;
    if (*end >= FRAME_BYTES)
        PTK_TRY(ptk_input_read(input, *end - FRAME_BYTES, footer, sizeof footer));
    if (*end > FRAME_BYTES && *end % WORD == 0 && memcmp(footer + FRAME_BYTES - WORD, (char[WORD]){0}, WORD) == 0) {
        *end -= WORD;
        return PTK_OK;
    }
    memcpy(&words, footer + WORD, sizeof words);
    const uint64_t size = WORD * ((uint64_t)words + 1), frames = 2 * (uint64_t)FRAME_BYTES;
    if (memcmp(footer + FRAME_BYTES - 2, "YZ", 2) != 0 || size > MOST_INDEX_BYTES || size + frames > *end)
        return ptk_fail_damaged(input->path, "it does not end as xz does, so it is cut short");
    PTK_TRY(PTK_ALLOCATE(index, size));
    const ptk_status status = ptk_input_read(input, *end - FRAME_BYTES - size, index, (size_t)size);
    ptk_bytes rest = {index + 1, (size_t)size - 1};
    uint64_t blocks = 0, packed, plain;
    *end -= size + frames;
    (void)ptk_take_varint(&rest, &blocks);
    for (; blocks > 0 && ptk_take_varint(&rest, &packed) && ptk_take_varint(&rest, &plain); blocks--) {
        packed += -packed % WORD;
        *end -= packed < *end ? packed : *end;
        *bytes += plain;
    }
    free(index);
    return status;
}

static ptk_status measure_xz(const ptk_input *input, uint64_t *bytes)
{
    enum { MOST_STEPS = 1 << 16 }; /* an unfinished download may end in gigabytes of zeros */
    *bytes = 0;
    for (uint64_t end = input->size, steps = 0; end > 0; steps++) {
        if (steps == MOST_STEPS)
            return ptk_fail_damaged(input->path, "it has far more padding than xz writes, so it may be unfinished");
        PTK_TRY(step_back_in_xz(input, &end, bytes));
    }
    return PTK_OK;
}

ptk_status ptk_measure_unpacked(const char *path, uint64_t *bytes)
{
    ptk_input input;
    ptk_status status = ptk_input_open(path, &input);
    *bytes = status == PTK_OK ? input.size : 0;
    if (status == PTK_OK && ptk_input_begins_with(&input, PTK_XZ_MAGIC))
        status = measure_xz(&input, bytes);
    ptk_input_close(&input);
    return status;
}
