#include "mlpf/data/tiling.h"

#include "base/memory.h"

enum { END = -1, MAX_TILES_PER_ENTRY = 8 };

/* Places further along than any detector sees share the outermost rows. */
static const double HALF_LENGTH = 5;

typedef struct tiling_entry {
    ptk_place place;
    int32_t next; /* in the same tile */
} tiling_entry;

/* A tile is at least `reach` wide, so a search looks at three rows of three. */
struct ptk_tiling {
    double reach2;
    int rows, cols;
    int32_t *first; /* entry of each tile */
    tiling_entry *entries;
    ptk_neighbour *found;
};

static ptk_status allocate_tiles(ptk_tiling *tiling, int32_t capacity, double reach)
{
    const double length = 2 * HALF_LENGTH, circumference = 2 * PTK_PI;
    const double width = fmax(reach, sqrt(length * circumference / (MAX_TILES_PER_ENTRY * (capacity + 1.0))));
    tiling->reach2 = reach * reach;
    tiling->rows = (int)fmax(1, length / width);
    tiling->cols = (int)fmax(3, circumference / width); /* of three columns a search sees all, however narrow */
    const int64_t tiles = (int64_t)tiling->rows * tiling->cols;
    PTK_TRY(PTK_ALLOCATE(tiling->first, tiles));
    for (int64_t tile = 0; tile < tiles; tile++)
        tiling->first[tile] = END;
    PTK_TRY(PTK_ALLOCATE(tiling->entries, capacity));
    return PTK_ALLOCATE(tiling->found, capacity);
}

ptk_status ptk_tiling_create(int32_t capacity, double reach, ptk_tiling **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    const ptk_status status = allocate_tiles(*out, capacity, reach);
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

/* Which of `count` equal parts of [-limit, limit] holds `value`, or is nearest to it. */
static int part_of(double value, double limit, int count)
{
    const double position = (value + limit) * (count * (0.5 / limit));
    return position < 0 ? 0 : position >= count ? count - 1 : (int)position;
}

static int row_of(const ptk_tiling *tiling, ptk_place place)
{
    return part_of(place.along, HALF_LENGTH, tiling->rows);
}

static int col_of(const ptk_tiling *tiling, ptk_place place)
{
    return part_of(place.around, PTK_PI, tiling->cols);
}

static int32_t *tile_of(const ptk_tiling *tiling, ptk_place place)
{
    return &tiling->first[(int64_t)row_of(tiling, place) * tiling->cols + col_of(tiling, place)];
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

int32_t ptk_tiling_search(ptk_tiling *tiling, ptk_place place, const ptk_neighbour **found)
{
    const int middle = row_of(tiling, place), col = col_of(tiling, place);
    const int cols[] = {col > 0 ? col - 1 : tiling->cols - 1, col, col + 1 < tiling->cols ? col + 1 : 0};
    int32_t count = 0;
    for (int64_t row = ptk_max(middle - 1, 0); row <= ptk_min(middle + 1, tiling->rows - 1); row++) {
        for (int i = 0; i < PTK_COUNT(cols); i++) {
            for (int32_t id = tiling->first[row * tiling->cols + cols[i]]; id != END; id = tiling->entries[id].next) {
                /* Always stored, and kept by counting it: a branch here could not be predicted. */
                const double distance2 = ptk_place_distance2(place, tiling->entries[id].place);
                tiling->found[count] = (ptk_neighbour){id, distance2};
                count += distance2 < tiling->reach2;
            }
        }
    }
    *found = tiling->found;
    return count;
}
