/* Averages a vector over the ranks of a job, as data-parallel training does with its gradients.
 *
 *   cc allreduce.c $(pkg-config --cflags --libs partikern) -o allreduce
 *   mpirun -n 4 ./allreduce
 */
#include <partikern/comm.h>

#include <stdio.h>

enum { COUNT = 1 << 18 };

static ptk_status average(ptk_comm *comm)
{
    /* Any memory will do, but this kind is reduced without copies within a node. */
    void *memory;
    ptk_status status = ptk_comm_allocate(comm, COUNT * sizeof(float), &memory);
    if (status != PTK_OK)
        return status;
    float *gradients = memory;
    for (int i = 0; i < COUNT; i++)
        gradients[i] = (float)(ptk_comm_rank(comm) + 1);

    status = ptk_allreduce(comm, gradients, gradients, COUNT, PTK_FLOAT32, PTK_MEAN);
    if (status == PTK_OK && ptk_comm_rank(comm) == 0)
        printf("the mean of 1 to %d is %g\n", ptk_comm_size(comm), gradients[COUNT - 1]);
    ptk_comm_free(comm, memory);
    return status;
}

int main(void)
{
    ptk_comm *comm;
    ptk_status status = ptk_comm_create(NULL, &comm);
    if (status == PTK_OK)
        status = average(comm);
    if (status != PTK_OK)
        fprintf(stderr, "allreduce: %s\n", ptk_error_message());
    ptk_comm_destroy(comm);
    return status == PTK_OK ? 0 : 1;
}
