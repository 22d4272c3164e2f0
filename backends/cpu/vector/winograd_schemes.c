#include "backends/cpu/vector/winograd_schemes.h"

typedef struct axis_map {
    int outputs, inputs;
    float factors[MOST_POINTS][MOST_POINTS];
} axis_map;

/* F(4, 3) at 0, 3/4, -3/4, 3/2, -3/2 and infinity, which rounds less than at the usual whole numbers. */
static const axis_map SAME_SIZE_SOURCES = {
    6,
    6,
    {
        {81 / 64.0f, 0, -45 / 16.0f, 0, 1, 0},
        {0, -27 / 16.0f, -9 / 4.0f, 3 / 4.0f, 1, 0},
        {0, 27 / 16.0f, -9 / 4.0f, -3 / 4.0f, 1, 0},
        {0, -27 / 32.0f, -9 / 16.0f, 3 / 2.0f, 1, 0},
        {0, 27 / 32.0f, -9 / 16.0f, -3 / 2.0f, 1, 0},
        {0, 81 / 64.0f, 0, -45 / 16.0f, 0, 1},
    },
};
static const axis_map SAME_SIZE_TAPS = {
    WEIGHT_POINTS,
    WINOGRAD_TAPS,
    {
        {64 / 81.0f, 0, 0},
        {-128 / 243.0f, -32 / 81.0f, -8 / 27.0f},
        {-128 / 243.0f, 32 / 81.0f, -8 / 27.0f},
        {32 / 243.0f, 16 / 81.0f, 8 / 27.0f},
        {32 / 243.0f, -16 / 81.0f, 8 / 27.0f},
        {0, 0, 1},
    },
};
static const axis_map SAME_SIZE_RESULTS = {
    4,
    6,
    {
        {1, 1, 1, 1, 1, 0},
        {0, 3 / 4.0f, -3 / 4.0f, 3 / 2.0f, -3 / 2.0f, 0},
        {0, 9 / 16.0f, 9 / 16.0f, 9 / 4.0f, 9 / 4.0f, 0},
        {0, 27 / 64.0f, -27 / 64.0f, 27 / 8.0f, -27 / 8.0f, 1},
    },
};

/* With a stride, the middle tap has pixels of its own, which are the first four points. The outer taps are F(4, 2) at
 * 0, 1, -1, 2 and infinity. */
static const axis_map STRIDED_TAPS = {
    WEIGHT_POINTS,
    WINOGRAD_TAPS,
    {
        {0, 1, 0},
        {1 / 2.0f, 0, 0},
        {-1 / 2.0f, 0, -1 / 2.0f},
        {-1 / 6.0f, 0, 1 / 6.0f},
        {1 / 6.0f, 0, 1 / 3.0f},
        {0, 0, 1},
    },
};
static const axis_map HALVING_SOURCES = {
    9,
    9,
    {
        {0, 1, 0, 0, 0, 0, 0, 0, 0},
        {0, 0, 0, 1, 0, 0, 0, 0, 0},
        {0, 0, 0, 0, 0, 1, 0, 0, 0},
        {0, 0, 0, 0, 0, 0, 0, 1, 0},
        {2, 0, -1, 0, -2, 0, 1, 0, 0},
        {0, 0, -2, 0, -1, 0, 1, 0, 0},
        {0, 0, 2, 0, -3, 0, 1, 0, 0},
        {0, 0, -1, 0, 0, 0, 1, 0, 0},
        {0, 0, 2, 0, -1, 0, -2, 0, 1},
    },
};
static const axis_map HALVING_RESULTS = {
    4,
    9,
    {
        {1, 0, 0, 0, 1, 1, 1, 1, 0},
        {0, 1, 0, 0, 0, 1, -1, 2, 0},
        {0, 0, 1, 0, 0, 1, 1, 4, 0},
        {0, 0, 0, 1, 0, 1, -1, 8, 1},
    },
};
static const axis_map DOUBLING_SOURCES = {
    9,
    5,
    {
        {1, 0, 0, 0, 0},
        {0, 1, 0, 0, 0},
        {0, 0, 1, 0, 0},
        {0, 0, 0, 1, 0},
        {2, -1, -2, 1, 0},
        {0, -2, -1, 1, 0},
        {0, 2, -3, 1, 0},
        {0, -1, 0, 1, 0},
        {0, 2, -1, -2, 1},
    },
};
static const axis_map DOUBLING_RESULTS = {
    8,
    9,
    {
        {1, 0, 0, 0, 0, 0, 0, 0, 0},
        {0, 0, 0, 0, 1, 1, 1, 1, 0},
        {0, 1, 0, 0, 0, 0, 0, 0, 0},
        {0, 0, 0, 0, 0, 1, -1, 2, 0},
        {0, 0, 1, 0, 0, 0, 0, 0, 0},
        {0, 0, 0, 0, 0, 1, 1, 4, 0},
        {0, 0, 0, 1, 0, 0, 0, 0, 0},
        {0, 0, 0, 0, 0, 1, -1, 8, 1},
    },
};

/* Unrolled, the factors are constants, and the zeros cost nothing. */
VECTOR_INLINE void map_line(const axis_map *m, bool is_transposed, const float *from, int64_t from_step, float *to,
                            int64_t to_step)
{
    const int inputs = is_transposed ? m->outputs : m->inputs, outputs = is_transposed ? m->inputs : m->outputs;
    vec sums[MOST_POINTS];
    PTK_UNROLL
    for (int o = 0; o < MOST_POINTS; o++)
        sums[o] = vec_zero();
    PTK_UNROLL
    for (int i = 0; i < MOST_POINTS; i++) {
        const vec value = i < inputs ? vec_load(from + i * from_step) : vec_zero();
        PTK_UNROLL
        for (int o = 0; o < MOST_POINTS; o++) {
            const float factor = is_transposed ? m->factors[i][o] : m->factors[o][i];
            if (factor != 0)
                sums[o] = vec_fma(vec_set(factor), value, sums[o]);
        }
    }
    PTK_UNROLL
    for (int o = 0; o < MOST_POINTS; o++)
        if (o < outputs)
            vec_store(to + o * to_step, sums[o]);
}

VECTOR_INLINE void map_square(const axis_map *m, bool is_transposed, square from, square to, int64_t channels)
{
    const int inputs = is_transposed ? m->outputs : m->inputs, outputs = is_transposed ? m->inputs : m->outputs;
    _Alignas(vec) float halfway[MOST_POINTS * MOST_POINTS * LANES];
    for (int64_t c = 0; c < channels; c += LANES) {
        for (int col = 0; col < inputs; col++)
            map_line(m, is_transposed, from.data + col * from.col_step + c, from.row_step, halfway + col * LANES,
                     MOST_POINTS * LANES);
        for (int row = 0; row < outputs; row++)
            map_line(m, is_transposed, halfway + row * MOST_POINTS * LANES, LANES, to.data + row * to.row_step + c,
                     to.col_step);
    }
}

#define DEFINE_MAP(name, factors, is_transposed)                   \
    static void name(square from, square to, int64_t channels)     \
    {                                                              \
        map_square(&(factors), is_transposed, from, to, channels); \
    }
DEFINE_MAP(from_same_size_sources, SAME_SIZE_SOURCES, false)
DEFINE_MAP(from_same_size_taps, SAME_SIZE_TAPS, false)
DEFINE_MAP(to_same_size_taps, SAME_SIZE_TAPS, true)
DEFINE_MAP(to_same_size_results, SAME_SIZE_RESULTS, false)
DEFINE_MAP(from_same_size_results, SAME_SIZE_RESULTS, true)
DEFINE_MAP(from_strided_taps, STRIDED_TAPS, false)
DEFINE_MAP(to_strided_taps, STRIDED_TAPS, true)
DEFINE_MAP(from_halving_sources, HALVING_SOURCES, false)
DEFINE_MAP(to_halving_results, HALVING_RESULTS, false)
DEFINE_MAP(from_halving_results, HALVING_RESULTS, true)
DEFINE_MAP(from_doubling_sources, DOUBLING_SOURCES, false)
DEFINE_MAP(to_doubling_results, DOUBLING_RESULTS, false)

const winograd_scheme same_size_scheme = {
    .sources = 6,
    .points = 6,
    .results = 4,
    .advance = 4,
    .from_sources = from_same_size_sources,
    .from_taps = from_same_size_taps,
    .to_results = to_same_size_results,
    .from_results = from_same_size_results,
    .to_taps = to_same_size_taps,
};

const winograd_scheme halving_scheme = {
    .sources = 9,
    .points = 9,
    .results = 4,
    .advance = 8,
    .from_sources = from_halving_sources,
    .from_taps = from_strided_taps,
    .to_results = to_halving_results,
    .from_results = from_halving_results,
    .to_taps = to_strided_taps,
};

const winograd_scheme doubling_scheme = {
    .sources = 5,
    .points = 9,
    .results = 8,
    .advance = 4,
    .from_sources = from_doubling_sources,
    .from_taps = from_strided_taps,
    .to_results = to_doubling_results,
};
