/* Where the ranks of a communicator on one node keep in step, through shared memory.
 *
 * Time goes in ticks. For each, a rank writes on a page of its own, publishes it, and may read the others' pages once
 * all have published. Pages alternate, so none is written while it is read: a rank that has seen a tick of all the
 * others knows that they are done with the tick before. */
#pragma once

#include "collectives/node/doorbell.h"
#include "collectives/node/segment.h"
#include "collectives/pace.h"

enum {
    PTK_PAGE_BYTES = 256 << 10,
    PTK_CORNER_BYTES = 48, /* what fits in one cache line with the tick */
};

typedef struct ptk_board {
    ptk_segment *segment; /* NULL if the communicator has no board */
    const ptk_doorbell *doorbell;
    const int *ranks;   /* in the communicator, by place */
    const int *members; /* the communicator's, in the job */
    uint64_t tick;      /* the last that this rank published */
    int place, size;
    int seen; /* how many places are known to have published it */
} ptk_board;

/* All fields but the segment are set. */
ptk_status ptk_board_open(ptk_board *board, uint64_t id);
void ptk_board_close(ptk_board *board);

/* Room for `bytes` on this rank's next page, and the same on any rank's last. */
char *ptk_board_next_page(const ptk_board *board, size_t bytes);
char *ptk_board_page(const ptk_board *board, int place, size_t bytes);
/* `key` names the operation. */
void ptk_board_publish(ptk_board *board, uint64_t key);
/* Whether all have published that tick, for the same operation. A rank with another key counts as missing. */
bool ptk_board_is_level(ptk_board *board, uint64_t key, ptk_pace *pace);

/* While it is set, whoever publishes rings this rank's doorbell. Look at the board once more after setting it. */
void ptk_board_set_asleep(const ptk_board *board, bool is_asleep);
