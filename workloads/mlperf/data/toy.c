#include "mlperf/data/toy.h"

#include "base/arithmetic.h"
#include "base/random.h"

enum { DENSITY, GROWTH, CLUMPING, GRAIN };
enum { CLUMP_SIZE = 2 };

static double draw_signed(ptk_random *random)
{
    return 2 * ptk_random_uniform(random) - 1;
}

/* A count's logarithm has a mean, which changes from channel to channel, and two kinds of noise: one that a clump of
 * pixels shares in all channels, and one of its own. Each target sets one of the four, and no symmetry changes any. */
static void draw_cube(const ptk_mlperf_config *config, ptk_random *random, ptk_stored_sample sample)
{
    const int64_t *extents = config->extents.values, channels = config->channels;
    const uint64_t key = ptk_random_bits(random);
    const float *targets = sample.parameters;
    for (int t = 0; t < PTK_COSMOLOGICAL_PARAMETERS; t++)
        sample.parameters[t] = (float)draw_signed(random);
    for (int64_t pixel = 0, pixels = ptk_mlperf_pixels(config); pixel < pixels; pixel++) {
        const int64_t line = pixel / extents[2], d = line / extents[1], h = line % extents[1], w = pixel % extents[2];
        const int64_t clump = (d / CLUMP_SIZE * extents[1] + h / CLUMP_SIZE) * extents[2] + w / CLUMP_SIZE;
        ptk_random shared = ptk_random_stream(key, (uint64_t)clump);
        const double level = 2 + 0.7 * targets[DENSITY] + (0.8 + 0.7 * targets[CLUMPING]) * draw_signed(&shared);
        for (int64_t c = 0; c < channels; c++) {
            const double time = (2 * (double)c + 1) / (double)channels - 1;
            const double own = time * targets[GROWTH] + (0.8 + 0.7 * targets[GRAIN]) * draw_signed(random);
            sample.counts[pixel * channels + c] = (int16_t)exp(level + own);
        }
    }
}

void ptk_toy_range(const ptk_mlperf_config *config, float *range)
{
    for (int64_t c = 0; c < config->channels; c++) {
        range[c] = -10 * (float)c;
        range[config->channels + c] = 30 + 20 * (float)c;
    }
}

typedef struct storm {
    double row, col, radius;
    double normal_row, normal_col; /* across a river */
} storm;

static storm draw_storm(const ptk_mlperf_config *config, ptk_random *random, double least_radius)
{
    const double height = (double)config->extents.values[0], width = (double)config->extents.values[1];
    storm own;
    own.row = height * (0.5 + 0.35 * draw_signed(random));
    own.col = width * (0.5 + 0.35 * draw_signed(random));
    own.radius = fmin(height, width) * least_radius * (1 + 0.6 * ptk_random_uniform(random));
    const double angle = PTK_PI * ptk_random_uniform(random);
    own.normal_row = cos(angle);
    own.normal_col = sin(angle);
    return own;
}

/* A cyclone is a disc, and a river a band. Each shifts a few channels by less than their noise. */
static void draw_fields(const ptk_mlperf_config *config, ptk_random *random, ptk_stored_sample sample)
{
    enum { BACKGROUND, CYCLONE, RIVER };
    static const double SHIFTS[PTK_WEATHER_CLASSES][4] = {{0}, {-0.15, 0.15, 0, 0}, {0, 0.15, 0.15, 0}};
    const int64_t width = config->extents.values[1], channels = config->channels;
    const storm disc = draw_storm(config, random, 0.15), band = draw_storm(config, random, 0.08);
    float range[2 * PTK_MOST_IMAGE_CHANNELS];
    ptk_toy_range(config, range);
    for (int64_t pixel = 0, pixels = ptk_mlperf_pixels(config); pixel < pixels; pixel++) {
        const int64_t line = pixel / width;
        const double row = (double)line, col = (double)(pixel % width);
        const double across = (row - band.row) * band.normal_row + (col - band.col) * band.normal_col;
        const bool is_in_disc = hypot(row - disc.row, col - disc.col) < disc.radius;
        const int32_t label = is_in_disc ? CYCLONE : fabs(across) < band.radius ? RIVER : BACKGROUND;
        sample.labels[pixel] = label;
        for (int64_t c = 0; c < channels; c++) {
            const double share = 0.5 + SHIFTS[label][c % 4] + 0.3 * draw_signed(random);
            sample.fields[pixel * channels + c] = range[c] + (float)share * (range[channels + c] - range[c]);
        }
    }
}

void ptk_draw_toy_sample(const ptk_mlperf_config *config, bool is_validation, int64_t index, ptk_stored_sample sample)
{
    ptk_random random = ptk_random_stream(ptk_mix_text(is_validation, ptk_mlperf_names[config->kind]), (uint64_t)index);
    (config->kind == PTK_COSMOFLOW ? draw_cube : draw_fields)(config, &random, sample);
}
