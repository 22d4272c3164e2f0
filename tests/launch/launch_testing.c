#include "launch_testing.h"

#include "support/testing.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *find_launcher_variable(void)
{
    static const char *const prefixes[] = {"PMI",   "OMPI_COMM_", "PRTE_", "SLURM_",
                                           "PALS_", "ALPS_",      "MPI_",  "PTK_MPI_"};
    for (char **entry = environ; *entry; entry++)
        for (int i = 0; i < PTK_COUNT(prefixes); i++)
            if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0)
                return test_text("%.*s", (int)strcspn(*entry, "="), *entry);
    return NULL;
}

void test_set_launcher_variables(const char *assignments)
{
    for (const char *name; (name = find_launcher_variable());)
        unsetenv(name);
    for (const char *word = assignments; *word; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        putenv((char *)test_text("%.*s", length, word));
        word += length;
    }
}

size_t test_make_card(int rank, unsigned char card[TEST_MAX_CARD_BYTES])
{
    const size_t bytes = 333 * (size_t)rank;
    for (size_t i = 0; i < TEST_MAX_CARD_BYTES; i++)
        card[i] = i < bytes ? (unsigned char)(i + (size_t)rank) : 0;
    return bytes;
}

ptk_status test_exchange_cards(ptk_launcher *launcher, double seconds)
{
    unsigned char card[TEST_MAX_CARD_BYTES];
    ptk_cards all;
    PTK_TRY(launcher->exchange(launcher, card, test_make_card(launcher->rank, card), seconds, &all));
    bool is_right = all.stride % 8 == 0 && all.stride <= sizeof card;
    for (int rank = 0; rank < launcher->size && is_right; rank++)
        is_right = test_make_card(rank, card) < all.stride &&
                   memcmp(all.data + (size_t)rank * all.stride, card, all.stride) == 0;
    free(all.data);
    return is_right ? PTK_OK : ptk_fail(PTK_ERR_INPUT, "the cards came back wrong");
}
