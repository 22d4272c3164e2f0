/* What a framework does for one event: algorithms, the data that flows between them, and the hubs that control them.
 * docs/simulate-offload.md defines the model. */
#pragma once

#include "io/digraph.h"

#include <stdint.h>

typedef enum ptk_vertex_kind { PTK_VERTEX_ALGORITHM, PTK_VERTEX_OBJECT, PTK_VERTEX_HUB } ptk_vertex_kind;

typedef enum ptk_demand {
    PTK_RUNS_ALWAYS,
    PTK_RUNS_WHEN_REACHED,  /* by a hub */
    PTK_RUNS_ON_DEMAND,     /* of a consumer */
    PTK_RUNS_FOR_CONDITIONS /* the same, but only in an event for which its data is not yet valid */
} ptk_demand;

#define PTK_MAX_ALGORITHM_SECONDS 1e6

typedef struct ptk_vertex {
    char *name;
    ptk_vertex_kind kind;

    ptk_demand demand;
    double seconds;        /* the mean */
    double *event_seconds; /* optional: for one event after the other, and then again */
    int event_count;
    int instances;     /* 0 for no limit */
    bool is_exclusive; /* it shares one instance with all others that are */
    bool has_time, is_overhead;
    double pass_rate;

    bool is_or, is_sequential, short_circuits, inverts, always_passes;
} ptk_vertex;

/* Those of vertex v are list[begin[v]] to list[begin[v + 1] - 1], in the order of their arrows. */
typedef struct ptk_neighbours {
    int *begin, *list;
} ptk_neighbours;

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration
#define PTK_EACH_NEIGHBOUR(other, neighbours, vertex)                                   \
    for (const int *other = (neighbours).list + (neighbours).begin[vertex],             \
                   *other##_end = (neighbours).list + (neighbours).begin[(vertex) + 1]; \
         other < other##_end; other++)
// NOLINTEND(bugprone-macro-parentheses)

static inline int ptk_count_neighbours(ptk_neighbours neighbours, int vertex)
{
    return neighbours.begin[vertex + 1] - neighbours.begin[vertex];
}

/* Start from all zeros. Among ready algorithms, the lower number goes first. */
typedef struct ptk_workflow {
    ptk_vertex *vertices;
    size_t capacity;
    int count;
    json_t *algorithms; /* numbers by name; of several with one name, the first */
    ptk_arrows data, control;
    bool has_root;
    int root;
    bool needs_one_producer; /* an object is there after the first of its producers, not the last */
    json_t *notes;           /* what a user should know about the files */

    /* From ptk_workflow_connect. */
    ptk_neighbours successors, predecessors, children, parents;
    int *order; /* each vertex after its predecessors */
} ptk_workflow;

void ptk_workflow_release(ptk_workflow *workflow);
ptk_status ptk_workflow_add(ptk_workflow *workflow, ptk_vertex_kind kind, const char *name, int *number);
/* -1 if there is no such algorithm. */
int ptk_workflow_find(const ptk_workflow *workflow, const char *name);
void ptk_workflow_keep_note(ptk_workflow *workflow, json_t *text);
#define ptk_workflow_note(workflow, ...) ptk_workflow_keep_note(workflow, ptk_json_text(__VA_ARGS__))
/* After vertices or arrows were added. It fails on a cycle, and names its members. */
ptk_status ptk_workflow_connect(ptk_workflow *workflow);

/* Overhead is no algorithm of the experiment's. */
static inline bool ptk_is_algorithm(const ptk_vertex *vertex)
{
    return vertex->kind == PTK_VERTEX_ALGORITHM && !vertex->is_overhead;
}

/* The longest way through the data flow, with these times of the vertices. `finishes` gets the length up to each. */
double ptk_longest_path(const ptk_workflow *workflow, const double *seconds, double *finishes);

typedef struct ptk_measures {
    int algorithms, untimed;
    double work, critical_path, overhead; /* seconds */
    int *path, path_length;               /* the algorithms of one critical path, in order; free them */
} ptk_measures;

/* Of the data flow alone, with the mean times. */
ptk_status ptk_workflow_measure(const ptk_workflow *workflow, ptk_measures *out);
