/* usage: write_jedinet_case FILE. Writes the acceptance case. */
#include "random_case.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    enum { RELU, ELU, SELU };
    if (argc != 2) {
        fputs("usage: write_jedinet_case FILE\n", stderr);
        return 2;
    }
    save_random_case(argv[1],
                     &(ptk_jedinet_config){10, PTK_JET_FEATURES, PTK_JET_CLASSES, 13, 4, 3, {SELU, ELU, RELU}, false},
                     6, 0);
    return 0;
}
