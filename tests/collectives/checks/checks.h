/* What the ranks of a test job do. Each check is a collective that leaves the communicator as it found it. */
#pragma once

#include "ranks/forked.h"

#include <partikern/tools.h>

/* Joins the job, and runs the checks in `words`, which are NAME or NAME=ARGUMENT between spaces. Then it prints
 * PASSED_TEXT. A rank that cannot join prints REFUSED_TEXT with the reason, and exits with 1. */
void run_checks(ptk_comm_options options, const void *words);
#define PASSED_TEXT "passed, as process "
#define REFUSED_TEXT "could not join: "
/* Each rank of a faulty job prints the first once start-up is behind it. A victim that waits to be killed prints the
 * second. */
#define READY_TEXT "ready for the fault"
#define VICTIM_TEXT "the victim is process "

/* The sweeps take the number of cases to draw, or "all". The huge one takes an algorithm. */
typedef void rank_check(ptk_comm *comm, const char *argument);
rank_check check_small, check_large, check_compressed, check_huge;
rank_check check_barrier, check_groups, check_messages, check_descriptor, check_progress, check_threads;
rank_check check_variables, check_trace, check_arguments, check_paths, check_memory;
/* Each takes FAULT:VICTIM, and the first also :OPERATION:COUNT. All but a slow rank lose the communicator. */
rank_check check_collective_fault, check_group_fault, check_message_fault, check_teardown, check_slow_rank;

/* In one write, so that the ranks' lines stay whole and a killed rank loses none. */
#define say(...) dprintf(fileno(stdout), __VA_ARGS__)

/* The strings live until the program ends. */
const char *variable_text(ptk_comm *comm, const char *name);
double variable_number(ptk_comm *comm, const char *name);
int number_argument(const char *argument);
ptk_operation message_operation(ptk_operation_kind kind, void *buffer, int64_t count, int peer, int tag);
/* The rank `steps` further round the ring. */
int neighbour(const ptk_comm *comm, int steps);
