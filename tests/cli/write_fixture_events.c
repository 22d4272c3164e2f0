/* Writes the dataset of tests/cli/fixtures into a folder. */
#include "small_events.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc == 2 && test_write_small_events(argv[1], 6, 1) == PTK_OK)
        return 0;
    fprintf(stderr, "%s\n", argc == 2 ? ptk_error_message() : "usage: write_fixture_events FOLDER");
    return 1;
}
