#include "train/nodes.h"

#include "collectives/engine/nodes.h"

ptk_status ptk_node_crew_form(ptk_node_crew *node, const ptk_crew *job)
{
    *node = (ptk_node_crew){{.size = 1}, 0, 1};
    if (!job->comm)
        return PTK_OK;
    const int rank = ptk_comm_local_rank(job->comm), size = ptk_comm_local_size(job->comm);
    *node = (ptk_node_crew){{.rank = rank, .size = size, .first_in_job = job->rank - rank},
                            ptk_comm_node(job->comm),
                            ptk_comm_nodes(job->comm)};
    return ptk_comm_split(job->comm, size > 1 ? node->number : -1, rank, &node->crew.comm);
}

void ptk_node_crew_release(ptk_node_crew *node)
{
    ptk_comm_destroy(node->crew.comm);
    *node = (ptk_node_crew){0};
}
