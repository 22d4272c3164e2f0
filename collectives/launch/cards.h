/* Building the result of an exchange. */
#pragma once

#include "collectives/launch/launcher.h"

enum { PTK_MAX_CARD_BYTES = 1 << 20 };

/* Puts the card of `rank` into `all`, which starts zeroed and widens as needed. On failure it is unchanged. */
ptk_status ptk_cards_put(ptk_cards *all, int size, int rank, const void *card, size_t bytes);
void ptk_cards_clear(ptk_cards *all);

/* An exchange in two rounds of an all-gather of equal parts: the lengths, and then the cards. */
ptk_status ptk_cards_gather(ptk_launcher *launcher,
                            ptk_status (*allgather)(ptk_launcher *, const void *mine, void *all, size_t bytes),
                            const void *mine, size_t bytes, ptk_cards *all);
