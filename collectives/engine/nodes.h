/* What the public interface does not tell of a communicator. */
#pragma once

#include <partikern/comm.h>

/* Nodes count from 0, among those that the communicator has ranks on. */
int ptk_comm_node(const ptk_comm *comm);
int ptk_comm_nodes(const ptk_comm *comm);
