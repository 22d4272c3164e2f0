#include "jedinet/jet_set.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "io/folder.h"
#include "io/ranges.h"
#include "jedinet/toy.h"
#include "train/run.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TRAIN, VAL, TEST, SPLITS };
static const char *const SPLIT_NAMES[SPLITS] = {"train", "val", "test"};
static const int64_t TOY_COUNTS[SPLITS] = {1000000, 10000, 10000};

/* A part holds a whole file of the published dataset. */
enum { PART_FLOATS = 1 << 25, MOST_PARTS = 1 << 20, SHUFFLED_PARTS = 4, CACHE_BYTES = 1 << 30 };

typedef struct ptk_jet_part {
    const ptk_jet_file *file;
    int64_t first;          /* in the file */
    ptk_labelled_jet *jets; /* NULL unless it is cached */
    float *particles;
    size_t bytes;
    int64_t last_read;
} part;

static bool is_toy(const char *location)
{
    return strcmp(location, "toy") == 0 || strcmp(location, PTK_TOY_JETS) == 0;
}

static bool is_member(const char *name)
{
    return *name != '.' && ptk_is_hdf5_name(name);
}

static int is_hdf5_entry(const struct dirent *entry)
{
    return is_member(entry->d_name);
}

static bool has_hdf5_files(const char *folder)
{
    ptk_folder listing = ptk_folder_open(folder);
    bool is_found = false;
    for (const char *name; !is_found && (name = ptk_folder_next(&listing));)
        is_found = is_member(name);
    ptk_folder_close(&listing);
    return is_found;
}

/* A bit for each. */
static unsigned find_split_folders(const char *folder)
{
    unsigned found = 0;
    for (int s = 0; s < SPLITS; s++)
        if (has_hdf5_files(ptk_run_path(folder, SPLIT_NAMES[s]).text))
            found |= 1u << s;
    return found;
}

static bool has_jet_tensors(const char *path)
{
    ptk_safetensors *file;
    if (!ptk_path_ends_with(path, ".safetensors") || ptk_safetensors_open(path, &file) != PTK_OK)
        return false;
    const bool has_both = ptk_safetensors_find(file, "x") && ptk_safetensors_find(file, "label");
    ptk_safetensors_close(file);
    return has_both;
}

bool ptk_is_jets_location(const char *location)
{
    return is_toy(location) || has_jet_tensors(location) || ptk_is_hdf5_name(location) || has_hdf5_files(location) ||
           find_split_folders(location);
}

/* Gives its number. A dataset without splits counts as train. */
static ptk_status choose_split(ptk_jet_set *jets, const char *location, unsigned present, const char *wanted, int *out)
{
    char names[32] = "";
    *out = -1;
    for (int s = 0, length = 0; s < SPLITS; s++) {
        if (!(present >> s & 1))
            continue;
        length += snprintf(names + length, sizeof names - (size_t)length, "%s%s", length ? ", " : "", SPLIT_NAMES[s]);
        if (wanted ? strcmp(wanted, SPLIT_NAMES[s]) == 0 : s == TRAIN || present == 1u << s)
            *out = s;
        else if (s != TRAIN && !jets->held_out)
            jets->held_out = SPLIT_NAMES[s];
    }
    if (*out < 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s has no split '%s'. Give --split one of: %s", location,
                        wanted ? wanted : SPLIT_NAMES[TRAIN], names);
    jets->split = SPLIT_NAMES[*out];
    return PTK_OK;
}

static ptk_status open_toy(ptk_jet_set *jets, const char *split)
{
    int number;
    *jets = (ptk_jet_set){PTK_TOY_JETS, .is_toy = true, .slots = PTK_TOY_JET_SLOTS, .features = PTK_JET_FEATURES,
                          .classes = PTK_JET_CLASSES};
    PTK_TRY(choose_split(jets, PTK_TOY_JETS, (1u << SPLITS) - 1, split, &number));
    jets->count = TOY_COUNTS[number];
    jets->fingerprint = ptk_mix_text(0, jets->split);
    return PTK_ALLOCATE(jets->toy_particles, PTK_TOY_JET_SLOTS * PTK_JET_FEATURES);
}

static ptk_status open_folder(ptk_jet_set *jets, const char *folder)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_hdf5_entry, versionsort);
    if (count < 0)
        return ptk_fail_errno(PTK_ERR_INPUT, "list", folder);
    ptk_status status = PTK_ALLOCATE(jets->files, count);
    for (int f = 0; f < count; f++) {
        if (status == PTK_OK)
            status = ptk_jet_file_open(&jets->files[jets->file_count++], ptk_run_path(folder, entries[f]->d_name).text);
        free(entries[f]);
    }
    free((void *)entries);
    if (status == PTK_OK && count == 0)
        return ptk_fail(PTK_ERR_INPUT, "%s has no .h5 files, and no folder train, val or test with any", folder);
    return status;
}

static const char *last_name_of(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static int64_t count_part_jets(const ptk_jet_file *file)
{
    return PART_FLOATS / (file->slots * file->features);
}

static ptk_status cut_into_parts(ptk_jet_set *jets, const char *location)
{
    int64_t parts = 0;
    for (const ptk_jet_file *file = jets->files; file < jets->files + jets->file_count; file++) {
        parts += ptk_ceil_div(file->jets, count_part_jets(file));
        jets->slots = ptk_max(jets->slots, file->slots);
        jets->features = file->features;
        jets->classes = file->classes;
        jets->fingerprint = ptk_mix(ptk_mix_text(jets->fingerprint, last_name_of(file->path)), (uint64_t)file->jets);
    }
    if (parts == 0 || parts > MOST_PARTS)
        return ptk_fail(PTK_ERR_INPUT, "%s holds %s jets", location, parts ? "too many" : "no");
    PTK_TRY(PTK_ALLOCATE(jets->parts, parts));
    PTK_TRY(PTK_ALLOCATE(jets->part_starts, parts + 1));
    for (const ptk_jet_file *file = jets->files; file < jets->files + jets->file_count; file++) {
        for (int64_t first = 0; first < file->jets; first += count_part_jets(file)) {
            jets->parts[jets->part_count++] = (part){file, .first = first};
            jets->count += ptk_min(count_part_jets(file), file->jets - first);
            jets->part_starts[jets->part_count] = jets->count;
        }
    }
    return ptk_window_order_start(&jets->order, jets->part_starts, parts, SHUFFLED_PARTS);
}

ptk_status ptk_jet_set_open(ptk_jet_set *jets, const char *location, const char *split)
{
    if (is_toy(location))
        return open_toy(jets, split);
    *jets = (ptk_jet_set){.cache_limit = CACHE_BYTES};
    ptk_path real;
    if (!realpath(location, real.text) ||
        !(ptk_is_folder(location) || ptk_is_hdf5_name(location) || ptk_path_ends_with(location, ".safetensors")))
        return ptk_fail(PTK_ERR_INPUT,
                        "%s %s. For jets, give toy, a .h5 or .safetensors file, or a folder of .h5 files", location,
                        ptk_path_exists(location) ? "is of another kind" : "does not exist");
    snprintf(jets->name, sizeof jets->name, "%.127s", last_name_of(real.text));
    const unsigned folders = find_split_folders(location);
    int number;
    PTK_TRY(choose_split(jets, location, folders ? folders : 1u << TRAIN, split, &number));
    if (ptk_is_folder(location)) {
        PTK_TRY(open_folder(jets, folders ? ptk_run_path(location, jets->split).text : location));
    } else {
        PTK_TRY(PTK_ALLOCATE(jets->files, 1));
        PTK_TRY(ptk_jet_file_open(&jets->files[jets->file_count++], location));
    }
    return cut_into_parts(jets, location);
}

static void drop_part(ptk_jet_set *jets, part *own)
{
    jets->cached_parts -= own->bytes > 0;
    jets->cached_bytes -= own->bytes;
    free(own->jets);
    free(own->particles);
    own->jets = NULL;
    own->particles = NULL;
    own->bytes = 0;
}

void ptk_jet_set_close(ptk_jet_set *jets)
{
    for (int64_t p = 0; p < jets->part_count; p++)
        drop_part(jets, &jets->parts[p]);
    for (int f = 0; f < jets->file_count; f++)
        ptk_jet_file_close(&jets->files[f]);
    ptk_window_order_release(&jets->order);
    free(jets->files);
    free(jets->parts);
    free(jets->part_starts);
    free(jets->toy_particles);
    *jets = (ptk_jet_set){0};
}

ptk_status ptk_jet_set_check_model(const ptk_jet_set *jets, const ptk_jedinet_config *config)
{
    if (jets->features != config->features)
        return ptk_fail(PTK_ERR_INPUT, "the particles of %s have %" PRId64 " features, but the model takes %" PRId64,
                        jets->name, jets->features, config->features);
    if (jets->classes > config->classes)
        return ptk_fail(PTK_ERR_INPUT, "%s has %" PRId64 " classes, but the model has %" PRId64, jets->name,
                        jets->classes, config->classes);
    return PTK_OK;
}

static void make_cache_room(ptk_jet_set *jets)
{
    while (jets->cached_bytes > jets->cache_limit && jets->cached_parts > SHUFFLED_PARTS) {
        part *oldest = NULL;
        for (part *own = jets->parts; own < jets->parts + jets->part_count; own++)
            if (own->bytes && (!oldest || own->last_read < oldest->last_read))
                oldest = own;
        if (!oldest)
            return;
        drop_part(jets, oldest);
    }
}

/* Keeps the particles without the padding between them. */
static ptk_status decode_part(part *own, int64_t count, float *values, int32_t *labels)
{
    const int64_t features = own->file->features, stride = own->file->slots * features;
    PTK_TRY(ptk_jet_file_read(own->file, own->first, count, values, labels));
    int64_t floats = 0;
    for (int64_t jet = 0; jet < count; jet++)
        floats += ptk_count_particles(own->file, values + jet * stride) * features;
    PTK_TRY(PTK_ALLOCATE(own->jets, count));
    PTK_TRY(PTK_ALLOCATE(own->particles, floats));
    float *next = own->particles;
    for (int64_t jet = 0; jet < count; jet++) {
        own->jets[jet] = (ptk_labelled_jet){next, ptk_count_particles(own->file, values + jet * stride), labels[jet]};
        memcpy(next, values + jet * stride, (size_t)(own->jets[jet].count * features) * sizeof *next);
        next += own->jets[jet].count * features;
    }
    own->bytes = (size_t)floats * sizeof(float) + (size_t)count * sizeof(ptk_labelled_jet);
    return PTK_OK;
}

static ptk_status load_part(ptk_jet_set *jets, part *own, int64_t count)
{
    float *values = NULL;
    int32_t *labels = NULL;
    make_cache_room(jets);
    ptk_status status = PTK_ALLOCATE(values, count * own->file->slots * own->file->features);
    if (status == PTK_OK)
        status = PTK_ALLOCATE(labels, count);
    if (status == PTK_OK)
        status = decode_part(own, count, values, labels);
    free(values);
    free(labels);
    if (status != PTK_OK)
        drop_part(jets, own);
    jets->cached_parts += status == PTK_OK;
    jets->cached_bytes += own->bytes;
    return status;
}

ptk_status ptk_jet_set_read(ptk_jet_set *jets, int64_t index, ptk_labelled_jet *jet)
{
    if (jets->is_toy) {
        *jet = ptk_draw_toy_jet(ptk_random_stream(jets->fingerprint, (uint64_t)index), jets->toy_particles);
        return PTK_OK;
    }
    const int64_t number = ptk_find_range(jets->part_starts, jets->part_count, index),
                  *start = &jets->part_starts[number];
    part *own = &jets->parts[number];
    if (!own->jets)
        PTK_TRY(load_part(jets, own, start[1] - start[0]));
    own->last_read = ++jets->reads;
    *jet = own->jets[index - start[0]];
    return PTK_OK;
}

int64_t ptk_jet_set_shuffle(ptk_jet_set *jets, uint64_t key, int64_t position)
{
    if (jets->is_toy)
        return (int64_t)ptk_permute(key, (uint64_t)jets->count, (uint64_t)position);
    return ptk_window_order_at(&jets->order, key, position);
}
