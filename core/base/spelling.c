#include "base/spelling.h"

#include "base/arithmetic.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 64 };

/* Levenshtein's distance, blind to case. */
static int count_edits(const char *a, int a_length, const char *b, int b_length)
{
    int64_t row[LONGEST + 1];
    for (int j = 0; j <= b_length; j++)
        row[j] = j;
    for (int i = 1; i <= a_length; i++) {
        int64_t diagonal = row[0]++;
        for (int j = 1; j <= b_length; j++) {
            const int64_t replaced = diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = ptk_min(replaced, ptk_min(row[j], row[j - 1]) + 1);
        }
    }
    return (int)row[b_length];
}

void ptk_spelling_consider(ptk_spelling *spelling, const char *known)
{
    const int typed_length = (int)strnlen(spelling->typed, LONGEST), known_length = (int)strnlen(known, LONGEST);
    const int distance = count_edits(spelling->typed, typed_length, known, known_length);
    const int is_close = distance <= ptk_max(2, known_length / 3) && distance < known_length;
    const int is_part = typed_length >= 4 && strstr(known, spelling->typed);
    if ((is_close || is_part) && (!spelling->best || distance < spelling->distance)) {
        spelling->best = known;
        spelling->distance = distance;
    }
}
