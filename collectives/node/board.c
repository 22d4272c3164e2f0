#include "collectives/node/board.h"

#include <stdalign.h>
#include <stdatomic.h>

/* Processors fetch cache lines in pairs, or have lines this long. */
enum { LINE = 128 };

typedef struct page {
    alignas(LINE) _Atomic uint64_t tick;
    uint64_t key;
    char corner[PTK_CORNER_BYTES];
    alignas(LINE) char body[PTK_PAGE_BYTES];
} page;

typedef struct part {
    alignas(LINE) atomic_bool is_asleep;
    page pages[2];
} part;

static part *part_of(const ptk_board *board, int place)
{
    return (part *)ptk_segment_part(board->segment, place);
}

static page *page_of(const ptk_board *board, int place, uint64_t tick)
{
    return &part_of(board, place)->pages[tick % 2];
}

static char *room_on(page *p, size_t bytes)
{
    return bytes <= PTK_CORNER_BYTES ? p->corner : p->body;
}

ptk_status ptk_board_open(ptk_board *board, uint64_t id)
{
    board->seen = board->size;
    return ptk_segment_open(id, board->place, board->size, sizeof(part), true, &board->segment);
}

void ptk_board_close(ptk_board *board)
{
    ptk_segment_close(board->segment);
    board->segment = NULL;
}

char *ptk_board_next_page(const ptk_board *board, size_t bytes)
{
    return room_on(page_of(board, board->place, board->tick + 1), bytes);
}

char *ptk_board_page(const ptk_board *board, int place, size_t bytes)
{
    return room_on(page_of(board, place, board->tick), bytes);
}

/* The store and the loads are sequentially consistent, as are the sleeper's: one of the two sees the other. */
void ptk_board_publish(ptk_board *board, uint64_t key)
{
    page *own = page_of(board, board->place, ++board->tick);
    own->key = key;
    atomic_store(&own->tick, board->tick);
    board->seen = 0;
    for (int place = 0; place < board->size; place++)
        if (place != board->place && atomic_load(&part_of(board, place)->is_asleep))
            ptk_doorbell_ring(board->doorbell, board->members[board->ranks[place]]);
}

bool ptk_board_is_level(ptk_board *board, uint64_t key, ptk_pace *pace)
{
    for (; board->seen < board->size; board->seen++) {
        page *theirs = page_of(board, board->seen, board->tick);
        if (board->seen != board->place && (atomic_load(&theirs->tick) != board->tick || theirs->key != key)) {
            pace->awaited = board->ranks[board->seen];
            return false;
        }
    }
    return true;
}

void ptk_board_set_asleep(const ptk_board *board, bool is_asleep)
{
    atomic_store(&part_of(board, board->place)->is_asleep, is_asleep);
}
