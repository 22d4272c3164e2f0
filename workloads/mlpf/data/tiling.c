#include "mlpf/data/tiling.h"

#include "base/memory.h"

enum { END = -1 };

/* Places further along than any detector sees share the outermost rows. */
static const double HALF_LENGTH = 5;
/* Tiles hold a few evenly spread entries each, but are never wider than a jet, since few entries come in clumps. */
static const double ENTRIES_PER_TILE = 6, MAX_TILE_WIDTH = 0.4;

typedef struct tiling_entry {
    ptk_place place;
    int32_t next; /* in the same tile */
} tiling_entry;

struct ptk_tiling {
    int rows, cols;
    int32_t *first; /* entry of each tile */
    tiling_entry *entries;
    ptk_neighbour *found;
};

static ptk_status allocate_tiles(ptk_tiling *tiling, int32_t capacity)
{
    const double length = 2 * HALF_LENGTH, circumference = 2 * PTK_PI;
    const double width = fmin(MAX_TILE_WIDTH, sqrt(length * circumference * ENTRIES_PER_TILE / (capacity + 1.0)));
    tiling->rows = (int)(length / width);
    tiling->cols = (int)(circumference / width);
    const int64_t tiles = (int64_t)tiling->rows * tiling->cols;
    PTK_TRY(PTK_ALLOCATE(tiling->first, tiles));
    for (int64_t tile = 0; tile < tiles; tile++)
        tiling->first[tile] = END;
    PTK_TRY(PTK_ALLOCATE(tiling->entries, capacity));
    return PTK_ALLOCATE(tiling->found, capacity);
}

ptk_status ptk_tiling_create(int32_t capacity, ptk_tiling **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    const ptk_status status = allocate_tiles(*out, capacity);
    if (status != PTK_OK) {
        ptk_tiling_destroy(*out);
        *out = NULL;
    }
    return status;
}

void ptk_tiling_destroy(ptk_tiling *tiling)
{
    if (!tiling)
        return;
    free(tiling->first);
    free(tiling->entries);
    free(tiling->found);
    free(tiling);
}

static int row_of(const ptk_tiling *tiling, double along)
{
    const double position = (along + HALF_LENGTH) * (tiling->rows * (0.5 / HALF_LENGTH));
    return position < 0 ? 0 : position >= tiling->rows ? tiling->rows - 1 : (int)position;
}

/* Counted from a turn below -pi, so that it rises over any searched range. Modulo `cols` it is the column. */
static int unwrapped_col_of(const ptk_tiling *tiling, double around)
{
    return (int)((around + 3 * PTK_PI) * (tiling->cols * (0.5 / PTK_PI)));
}

static int32_t *tile_of(const ptk_tiling *tiling, ptk_place place)
{
    const int col = unwrapped_col_of(tiling, place.around) % tiling->cols;
    return &tiling->first[(int64_t)row_of(tiling, place.along) * tiling->cols + col];
}

void ptk_tiling_insert(ptk_tiling *tiling, int32_t id, ptk_place place)
{
    int32_t *first = tile_of(tiling, place);
    tiling->entries[id] = (tiling_entry){place, *first};
    *first = id;
}

void ptk_tiling_remove(ptk_tiling *tiling, int32_t id)
{
    int32_t *link = tile_of(tiling, tiling->entries[id].place);
    while (*link != id)
        link = &tiling->entries[*link].next;
    *link = tiling->entries[id].next;
}

int32_t ptk_tiling_search(ptk_tiling *tiling, ptk_place place, double radius, const ptk_neighbour **found)
{
    const int first_row = row_of(tiling, place.along - radius), last_row = row_of(tiling, place.along + radius);
    const int first_col = unwrapped_col_of(tiling, place.around - radius);
    const int64_t cols = ptk_min(unwrapped_col_of(tiling, place.around + radius) - first_col + 1, tiling->cols);
    int32_t count = 0;
    for (int i = 0, col = first_col % tiling->cols; i < cols; i++, col = col + 1 < tiling->cols ? col + 1 : 0) {
        for (int64_t row = first_row; row <= last_row; row++) {
            for (int32_t id = tiling->first[row * tiling->cols + col]; id != END; id = tiling->entries[id].next) {
                /* Always stored, and kept by counting it: a branch here could not be predicted. */
                const double distance2 = ptk_place_distance2(place, tiling->entries[id].place);
                tiling->found[count] = (ptk_neighbour){id, distance2};
                count += distance2 < radius * radius;
            }
        }
    }
    *found = tiling->found;
    return count;
}
