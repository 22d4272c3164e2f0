#include "io/tfds_info.h"
#include "test_dataset.h"

#include <stdio.h>
#include <stdlib.h>

static bool parse_count(const char *text, int64_t limit, int64_t *count)
{
    char *end;
    *count = strtoll(text, &end, 10);
    return *end == '\0' && *count >= 1 && *count <= limit;
}

int main(int argc, char **argv)
{
    int64_t events, shards;
    if (argc != 5 || (strcmp(argv[2], "clic") != 0 && strcmp(argv[2], "cms") != 0) ||
        !parse_count(argv[3], INT32_MAX, &events) || !parse_count(argv[4], PTK_TFDS_MAX_SHARDS, &shards)) {
        fputs("usage: write_toy_dataset FOLDER clic|cms EVENTS SHARDS\n"
              "Writes toy events as a TFDS directory: the split train, and test with a tenth as many.\n",
              stderr);
        return 2;
    }
    const ptk_detector detector = strcmp(argv[2], "cms") == 0 ? PTK_DETECTOR_CMS : PTK_DETECTOR_CLIC;
    if (test_dataset_write_toy(argv[1], detector, events, shards) == PTK_OK)
        return 0;
    fprintf(stderr, "%s\n", ptk_error_message());
    return 1;
}
