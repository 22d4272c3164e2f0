/* Exits with 0 if two datasets hold the same events bit for bit, for check_writer.py. */
#include "test_dataset.h"

#include <inttypes.h>
#include <stdio.h>

static ptk_status compare(char **locations, const char *split, ptk_dataset *datasets[2], ptk_event events[2])
{
    for (int i = 0; i < 2; i++)
        PTK_TRY(ptk_dataset_open(locations[i], split, &datasets[i]));
    if (datasets[0]->events != datasets[1]->events)
        return ptk_fail(PTK_ERR_INPUT, "the numbers of events differ");
    for (int64_t index = 0; index < datasets[0]->events; index++) {
        for (int i = 0; i < 2; i++)
            PTK_TRY(ptk_dataset_read(datasets[i], index, &events[i]));
        if (!test_events_equal(&events[0], &events[1]))
            return ptk_fail(PTK_ERR_INPUT, "event %" PRId64 " differs", index);
    }
    return PTK_OK;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: compare_datasets DATASET DATASET SPLIT\n", stderr);
        return 2;
    }
    ptk_dataset *datasets[2] = {0};
    ptk_event events[2] = {0};
    const ptk_status status = compare(argv + 1, argv[3], datasets, events);
    if (status != PTK_OK)
        fprintf(stderr, "%s\n", ptk_error_message());
    for (int i = 0; i < 2; i++) {
        ptk_event_release(&events[i]);
        ptk_dataset_close(datasets[i]);
    }
    return status != PTK_OK;
}
