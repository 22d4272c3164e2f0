/* Finds what a misspelt word was meant to be. */
#pragma once

/* Start with only `typed` set, then consider each known word. `best` stays NULL if none is close. */
typedef struct ptk_spelling {
    const char *typed;
    const char *best;
    int distance;
} ptk_spelling;

void ptk_spelling_consider(ptk_spelling *spelling, const char *known);
