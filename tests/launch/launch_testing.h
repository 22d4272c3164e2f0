#pragma once

#include "collectives/launch/launcher.h"

/* Removes the variables of any launcher that started the tests, and sets `assignments`: "NAME=value NAME=value". */
void test_set_launcher_variables(const char *assignments);

enum { TEST_MAX_CARD_BYTES = 4096 };

/* The card of rank 0 is empty, and each next one is 333 bytes longer. They hold every value of a byte. */
size_t test_make_card(int rank, unsigned char card[TEST_MAX_CARD_BYTES]);
/* Exchanges those cards. Fails, with a message, unless each comes back whole and followed by zeros. */
ptk_status test_exchange_cards(ptk_launcher *launcher, double seconds);
