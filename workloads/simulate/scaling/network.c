#include "simulate/scaling/network.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/file.h"
#include "simulate/scaling/simgrid.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the child leaves for its parent. */
typedef struct report {
    bool has_ended;
    ptk_status status;
    double seconds;
    char message[PTK_MESSAGE_SIZE];
} report;

static ptk_status find_topology(const ptk_network_job *job, ptk_topology *topology)
{
    uint64_t *nodes;
    PTK_TRY(PTK_ALLOCATE(nodes, job->ranks));
    for (int rank = 0; rank < job->ranks; rank++)
        nodes[rank] = (uint64_t)(rank / job->platform->gpus_per_node);
    const ptk_status status = ptk_topology_init(topology, nodes, job->ranks, 0);
    free(nodes);
    return status;
}

ptk_status ptk_name_simulated_algorithm(const ptk_network_job *job, int64_t count, const char **name)
{
    ptk_topology topology;
    PTK_TRY(find_topology(job, &topology));
    const ptk_pattern pattern = ptk_allreduce_pattern(&topology, count);
    *name = ptk_algorithm_names[ptk_choose_algorithm(&pattern, job->wanted)];
    ptk_topology_release(&topology);
    return PTK_OK;
}

/* The process is about to end, and frees nothing. */
static ptk_status simulate_here(const ptk_network_job *job, double *seconds)
{
    static ptk_topology topology;
    static ptk_byte_buffer xml;
    PTK_TRY(find_topology(job, &topology));
    ptk_platform_put_xml(job->platform, topology.nodes, &xml);
    PTK_TRY(xml.status);
    const int descriptor = memfd_create("platform", 0);
    if (descriptor < 0 || write(descriptor, xml.data, xml.size) != (ssize_t)xml.size)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "write", "SimGrid's platform");
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return ptk_run_simgrid(job, &topology, path, seconds);
}

static ptk_status simulate_in_child(const ptk_network_job *job, report *shared)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child < 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "start", "a process for SimGrid");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        shared->status = simulate_here(job, &shared->seconds);
        snprintf(shared->message, sizeof shared->message, "%s", ptk_error_message());
        shared->has_ended = true;
        _exit(0);
    }
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR)
        continue;
    if (!shared->has_ended)
        return ptk_fail(PTK_ERR_SYSTEM, "SimGrid ended early on %d ranks, with %s %d", job->ranks,
                        WIFSIGNALED(ending) ? "signal" : "status",
                        WIFSIGNALED(ending) ? WTERMSIG(ending) : WEXITSTATUS(ending));
    return shared->status == PTK_OK ? PTK_OK : ptk_fail(shared->status, "%s", shared->message);
}

ptk_status ptk_simulate_network(const ptk_network_job *job, double *seconds)
{
    report *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return ptk_fail_errno(PTK_ERR_MEMORY, "map", "memory for SimGrid's result");
    const ptk_status status = simulate_in_child(job, shared);
    *seconds = shared->seconds;
    munmap(shared, sizeof *shared);
    return status;
}
