/* A new current folder for each test, so that commands can use short relative paths. It holds:
 *   events/     30 small events in 3 shards, and 3 test events
 *   small.json  the settings of a model that trains in no time */
#pragma once

#include "io/file.h"
#include "program.h"

#define SMALL_MODEL "--config small.json --threads 1"
#define TRAIN "train mlpf --data events " SMALL_MODEL

int enter_workspace(void **state);
#define WORKSPACE_TEST(name) cmocka_unit_test_setup(name, enter_workspace)

/* Gives a file or folder a short name here. */
void link_here(const char *path, const char *name);
