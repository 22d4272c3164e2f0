#include "collectives/node/sharing.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/streaming.h"

#include <string.h>

enum {
    BRIEF_BYTES = 4096,     /* of all inputs together; past this, reading them all costs more than a second tick */
    BLOCK = 4096,           /* values that stay in the first-level cache between their sum and its copies */
    STREAM_BYTES = 8 << 20, /* a vector this long does not stay in the caches anyway */
    STEP_BYTES = 1 << 20,   /* after so much, other operations get their turns */
};

/* Where a rank's buffer lies in library memory. */
typedef struct location {
    uint64_t segment; /* or 0 */
    uint64_t offset;  /* from the first part */
} location;

typedef struct locations {
    location input, output;
} locations;

typedef ptk_status (*way)(ptk_sharing *s, ptk_pace *pace);

struct ptk_sharing {
    ptk_board *board;
    const ptk_space *host;
    ptk_segment *const *library_memory;
    char **inputs, **outputs; /* by place */
    char *sums, *result;      /* a block each */

    ptk_share share;
    way next;
    ptk_segment *input_segment, *output_segment;
    int64_t position;      /* in place: values done. Staged: ticks published. */
    int64_t piece, pieces; /* staged: values, and how many of those the longest part has */
    bool streams;
};

ptk_status ptk_sharing_create(ptk_board *board, const ptk_space *host, ptk_segment *const *library_memory,
                              ptk_sharing **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    ptk_sharing *s = *out;
    *s = (ptk_sharing){.board = board, .host = host, .library_memory = library_memory};
    PTK_TRY(PTK_ALLOCATE(s->inputs, board->size));
    PTK_TRY(PTK_ALLOCATE(s->outputs, board->size));
    PTK_TRY(PTK_ALLOCATE(s->result, BLOCK * sizeof(double)));
    return PTK_ALLOCATE(s->sums, BLOCK * sizeof(double));
}

void ptk_sharing_destroy(ptk_sharing *s)
{
    if (!s)
        return;
    free(s->inputs);
    free(s->outputs);
    free(s->sums);
    free(s->result);
    free(s);
}

static ptk_range part_of(const ptk_sharing *s, int place)
{
    const int part = place - s->share.first_owner;
    return part < 0 ? (ptk_range){0, 0} : ptk_parts(&s->share.cuts, part, part + 1);
}

static size_t bytes_of(ptk_values values, int64_t count)
{
    return (size_t)count * ptk_type_size(values.type);
}

/* Entry `index` of the vector, in a buffer of the rank that owns `part`. */
static ptk_values entry_of(ptk_values buffer, bool is_part, ptk_range part, int64_t index)
{
    return ptk_values_at(buffer, is_part ? index - part.begin : index);
}

static void copy(const ptk_sharing *s, ptk_values to, ptk_values from, int64_t count)
{
    if (count <= 0 || to.address == from.address)
        return;
    if (s->streams)
        ptk_stream_copy(to.address, from.address, bytes_of(to, count));
    else
        memcpy(to.address, from.address, bytes_of(to, count));
}

/* Of the values from `index` on in each of `inputs`. The output is written last, since it may be one of them. */
static ptk_status reduce_block(const ptk_sharing *s, ptk_values out, int64_t index, int64_t count)
{
    const ptk_type type = s->share.input.type;
    const int last = s->board->size - 1;
    ptk_values sum = ptk_values_at((ptk_values){s->inputs[0], type}, index);
    for (int place = 1; place <= last; place++) {
        const ptk_values next = place == last ? out : (ptk_values){s->sums, ptk_wide_type(type)};
        PTK_TRY(ptk_space_combine(s->host, next, sum, ptk_values_at((ptk_values){s->inputs[place], type}, index), count,
                                  s->share.reduction, place == last ? s->share.divisor : 1));
        sum = next;
    }
    return PTK_OK;
}

/* Each block also goes, while it is in the cache, to the same index of the first `copies` of `outputs`. */
static ptk_status reduce(const ptk_sharing *s, ptk_values out, int64_t index, int64_t count, int copies)
{
    for (int64_t done = 0; done < count; done += BLOCK) {
        const int64_t length = ptk_min(BLOCK, count - done);
        const ptk_values own = ptk_values_at(out, done), result = s->streams ? (ptk_values){s->result, out.type} : own;
        PTK_TRY(reduce_block(s, result, index + done, length));
        copy(s, own, result, length);
        for (int c = 0; c < copies; c++) {
            const ptk_values other = ptk_values_at((ptk_values){s->outputs[c], out.type}, index + done);
            copy(s, other, result, other.address == own.address ? 0 : length);
        }
    }
    return PTK_OK;
}

static ptk_status publish(ptk_sharing *s, way next)
{
    if (s->streams)
        ptk_stream_fence();
    ptk_board_publish(s->board, s->share.key);
    s->next = next;
    return PTK_OK;
}

static ptk_status end(ptk_sharing *s, ptk_pace *pace)
{
    (void)s;
    pace->has_ended = true;
    return PTK_OK;
}

static ptk_status reduce_brief(ptk_sharing *s, ptk_pace *pace)
{
    const int64_t count = s->share.cuts.whole.count;
    for (int place = 0; place < s->board->size; place++)
        s->inputs[place] = ptk_board_page(s->board, place, bytes_of(s->share.input, count));
    s->inputs[s->board->place] = s->share.input.address;
    PTK_TRY(reduce(s, s->share.output, 0, count, 0));
    return end(s, pace);
}

/* A rank's part has a column of each page: in the others' pages for their inputs, and in its own for its result. */
static ptk_values column(const ptk_sharing *s, char *page, int place)
{
    return ptk_values_at((ptk_values){page, s->share.input.type}, s->share.reduces ? place * s->piece : 0);
}

static size_t staged_bytes(const ptk_sharing *s)
{
    return bytes_of(s->share.input, s->piece * (s->share.reduces ? s->board->size : 1));
}

static ptk_range piece_of(const ptk_sharing *s, int place, int64_t index)
{
    const ptk_range part = part_of(s, place);
    const int64_t before = ptk_min(ptk_max(index, 0) * s->piece, part.count);
    return (ptk_range){part.begin + before, index < 0 ? 0 : ptk_min(s->piece, part.count - before)};
}

/* Makes a piece of this rank's part final, in its output and for the others. */
static ptk_status finish_piece(ptk_sharing *s, int64_t index, char *next_page)
{
    const ptk_share *h = &s->share;
    const int me = s->board->place;
    const ptk_range part = part_of(s, me), piece = piece_of(s, me, index);
    if (piece.count == 0)
        return PTK_OK;
    const ptk_values input = entry_of(h->input, h->input_is_part, part, piece.begin);
    const ptk_values output = entry_of(h->output, h->output_is_part, part, piece.begin);
    if (!h->reduces) {
        copy(s, output, input, piece.count);
        copy(s, column(s, next_page, me), input, piece.count);
        return PTK_OK;
    }
    for (int place = 0; place < s->board->size; place++)
        s->inputs[place] = column(s, ptk_board_page(s->board, place, staged_bytes(s)), me).address;
    s->inputs[me] = input.address;
    s->outputs[0] = column(s, next_page, me).address;
    return reduce(s, output, 0, piece.count, h->spreads);
}

/* Each tick offers a piece of the inputs, finishes the piece before, and collects the one before that. */
static ptk_status step_staged(ptk_sharing *s, ptk_pace *pace)
{
    const ptk_share *h = &s->share;
    const int64_t offered = s->position++, finished = offered - h->reduces, collected = finished - h->spreads;
    char *next_page = ptk_board_next_page(s->board, staged_bytes(s));
    PTK_TRY(finish_piece(s, finished, next_page));
    for (int step = 1; step < s->board->size; step++) {
        const int place = (s->board->place + step) % s->board->size;
        const ptk_range out = piece_of(s, place, offered), in = piece_of(s, place, collected);
        if (h->reduces && out.count > 0)
            copy(s, column(s, next_page, place), ptk_values_at(h->input, out.begin), out.count);
        if (h->spreads && in.count > 0)
            copy(s, ptk_values_at(h->output, in.begin),
                 column(s, ptk_board_page(s->board, place, staged_bytes(s)), place), in.count);
    }
    return collected == s->pieces - 1 ? end(s, pace) : publish(s, step_staged);
}

static ptk_status begin_staged(ptk_sharing *s, ptk_pace *pace)
{
    const int64_t longest = ptk_max(1, ptk_parts(&s->share.cuts, 0, 1).count);
    const int64_t columns = s->share.reduces ? s->board->size : 1;
    const int64_t room = PTK_PAGE_BYTES / columns / (int64_t)ptk_type_size(s->share.input.type);
    s->piece = ptk_min(longest, room > PTK_GRANULE ? room - room % PTK_GRANULE : room);
    s->pieces = ptk_ceil_div(longest, s->piece);
    s->host->counters->shared_staged++;
    return step_staged(s, pace);
}

static ptk_status reduce_in_place(ptk_sharing *s, ptk_pace *pace)
{
    const ptk_share *h = &s->share;
    const int me = s->board->place;
    const ptk_range part = part_of(s, me);
    const int64_t stop = ptk_min(part.count, s->position + STEP_BYTES / (int64_t)ptk_type_size(h->input.type));
    (void)pace;
    const int64_t index = part.begin + s->position;
    if (stop > s->position)
        PTK_TRY(reduce(s, entry_of(h->output, h->output_is_part, part, index), index, stop - s->position,
                       h->spreads ? s->board->size : 0));
    s->position = stop;
    return stop < part.count ? PTK_OK : publish(s, end);
}

static ptk_status collect_in_place(ptk_sharing *s, ptk_pace *pace)
{
    const ptk_share *h = &s->share;
    const int64_t step = STEP_BYTES / (int64_t)ptk_type_size(h->input.type);
    (void)pace;
    for (int turn = 0; turn < s->board->size; turn++) {
        const int place = (s->board->place + turn) % s->board->size; /* so that not all read from one rank at once */
        const ptk_range part = part_of(s, place);
        const ptk_values theirs = {s->inputs[place], h->input.type};
        const int64_t index = part.begin + s->position, count = ptk_min(step, part.count - s->position);
        if (count > 0)
            copy(s, ptk_values_at(h->output, index), entry_of(theirs, h->input_is_part, part, index), count);
    }
    s->position += step;
    return s->position < ptk_parts(&h->cuts, 0, 1).count ? PTK_OK : publish(s, end);
}

/* Only an allreduce writes to the others' outputs. */
static bool needs_outputs(const ptk_share *share)
{
    return share->reduces && share->spreads;
}

/* If all name the same segments, all have mapped them, and so all choose alike. */
static ptk_status choose_way(ptk_sharing *s, ptk_pace *pace)
{
    if (!s->input_segment || (needs_outputs(&s->share) && !s->output_segment))
        return begin_staged(s, pace);
    for (int place = 0; place < s->board->size; place++) {
        locations theirs;
        memcpy(&theirs, ptk_board_page(s->board, place, sizeof theirs), sizeof theirs);
        if (theirs.input.segment != s->input_segment->id ||
            (s->output_segment && theirs.output.segment != s->output_segment->id))
            return begin_staged(s, pace);
        s->inputs[place] = s->input_segment->parts + theirs.input.offset;
        s->outputs[place] = s->output_segment ? s->output_segment->parts + theirs.output.offset : NULL;
    }
    s->host->counters->shared_in_place++;
    s->next = s->share.reduces ? reduce_in_place : collect_in_place;
    return s->next(s, pace);
}

static location locate(const ptk_sharing *s, ptk_values buffer, bool is_part, ptk_segment **segment)
{
    const int64_t count = is_part ? part_of(s, s->board->place).count : s->share.cuts.whole.count;
    *segment = ptk_segment_find(*s->library_memory, buffer.address, bytes_of(buffer, count));
    return *segment ? (location){(*segment)->id, (uint64_t)(buffer.address - (*segment)->parts)} : (location){0, 0};
}

void ptk_sharing_begin(ptk_sharing *s, const ptk_share *share)
{
    const int64_t count = share->cuts.whole.count;
    const size_t bytes = bytes_of(share->input, count);
    s->share = *share;
    s->position = 0;
    s->streams = bytes >= STREAM_BYTES;
    if (needs_outputs(share) && (bytes <= PTK_CORNER_BYTES || bytes * (size_t)s->board->size <= BRIEF_BYTES)) {
        copy(s, (ptk_values){ptk_board_next_page(s->board, bytes), share->input.type}, share->input, count);
        publish(s, reduce_brief);
    } else if (bytes <= BRIEF_BYTES) {
        s->next = begin_staged;
    } else {
        locations own = {.input = locate(s, share->input, share->input_is_part, &s->input_segment)};
        s->output_segment = NULL;
        if (needs_outputs(share))
            own.output = locate(s, share->output, false, &s->output_segment);
        memcpy(ptk_board_next_page(s->board, sizeof own), &own, sizeof own);
        publish(s, choose_way);
    }
}

ptk_status ptk_sharing_step(ptk_sharing *s, ptk_pace *pace)
{
    if (!ptk_board_is_level(s->board, s->share.key, pace))
        return PTK_OK;
    pace->has_moved = true;
    const ptk_status status = s->next(s, pace);
    if (s->streams)
        ptk_stream_fence(); /* another thread may go on, or read the result */
    return status;
}
