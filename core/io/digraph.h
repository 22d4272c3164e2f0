/* A directed graph as a file describes it: nodes with attributes as text, and arrows between them. */
#pragma once

#include "io/json.h"

#include <stdbool.h>

enum { PTK_DIGRAPH_MAX_NODES = 1 << 20, PTK_DIGRAPH_MAX_ARROWS = 1 << 24 };

typedef struct ptk_arrow {
    int from, to;
} ptk_arrow;

/* Start from all zeros, and free the list. */
typedef struct ptk_arrows {
    ptk_arrow *list;
    size_t count, capacity;
} ptk_arrows;

ptk_status ptk_add_arrow(ptk_arrows *arrows, int from, int to);

/* Nodes are numbered in the order in which they first appear. Start from all zeros. */
typedef struct ptk_digraph {
    json_t *nodes;   /* an array of objects */
    json_t *numbers; /* by id */
    ptk_arrows arrows;
    int dropped_arrows; /* which had an end that is no node */
} ptk_digraph;

void ptk_digraph_release(ptk_digraph *graph);
/* Finds the node, or adds it. */
ptk_status ptk_digraph_declare(ptk_digraph *graph, const char *id, int *number);
/* -1 if there is none. */
int ptk_digraph_find(const ptk_digraph *graph, const char *id);
ptk_status ptk_digraph_set(ptk_digraph *graph, int number, const char *attribute, const char *value);
/* NULL if the node lacks it. */
const char *ptk_digraph_get(const ptk_digraph *graph, int number, const char *attribute);

static inline int ptk_digraph_size(const ptk_digraph *graph)
{
    return (int)json_array_size(graph->nodes);
}

static inline const char *ptk_digraph_id(const ptk_digraph *graph, int number)
{
    return ptk_digraph_get(graph, number, "");
}

/* The readers take `path` for their messages alone. `text` has a NUL after its `size` bytes. */

/* Attributes go by their attr.name. Entities of the file's own are refused, and nothing is fetched. */
ptk_status ptk_read_graphml(const char *path, const char *text, size_t size, ptk_digraph *out);
/* Graphviz's language. Subgraphs are flattened, and dashed arrows are left out. */
ptk_status ptk_read_dot(const char *path, const char *text, size_t size, ptk_digraph *out);
