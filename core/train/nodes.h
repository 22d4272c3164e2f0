/* The ranks of a job that are on this node. */
#pragma once

#include "train/crew.h"

typedef struct ptk_node_crew {
    ptk_crew crew;
    int number, nodes;
} ptk_node_crew;

/* A collective. Release it also if this fails. */
ptk_status ptk_node_crew_form(ptk_node_crew *node, const ptk_crew *job);
/* Accepts all zeros. */
void ptk_node_crew_release(ptk_node_crew *node);
