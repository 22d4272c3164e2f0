/* One rank of a test job, for any launcher: mpirun -n 3 collectives_rank size=3 small=100 messages */
#include "checks/checks.h"

#include <stdlib.h>

int main(int count, char **arguments)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* outside a test, cmocka would not say what failed */
    const char *words = "";
    for (int i = 1; i < count; i++)
        words = test_text("%s %s", words, arguments[i]);
    run_checks((ptk_comm_options){.struct_size = sizeof(ptk_comm_options)}, words);
    return 0;
}
