/* The engine's three kinds of object. A world is one process's part of a job; its lock guards all of them. */
#pragma once

#include "collectives/engine/courier.h"
#include "collectives/launch/launcher.h"
#include "collectives/node/sharing.h"
#include "collectives/watch/watch.h"

#include <pthread.h>
#include <stdatomic.h>

/* A request goes through a few stages, one after another. */
typedef struct ptk_stage {
    ptk_status (*begin)(ptk_request *request);
    ptk_status (*step)(ptk_request *request, ptk_pace *pace); /* NULL if beginning is all */
} ptk_stage;

enum { PTK_MAX_STAGES = 8 };

struct ptk_request {
    ptk_comm *comm;

    /* The plan, which stays from one start to the next. */
    ptk_operation operation; /* without its pointers to counts and names */
    ptk_signature signature;
    uint64_t hash;
    int64_t input_count, output_count;
    double timeout;
    ptk_wire compression;
    ptk_schedule schedule;
    ptk_cuts node_cuts; /* of a hierarchy */
    ptk_offload *offload;
    const ptk_stage *stages[PTK_MAX_STAGES + 1]; /* ended by NULL */

    /* One run. */
    ptk_request *next; /* in the world's list, or its communicator's queue */
    const ptk_stage *const *stage;
    const ptk_space *space;   /* where the stages work, */
    ptk_values input, output; /* and on what */
    uint64_t sequence;        /* counts the communicator's collectives from 1; 0 for a message */
    uint64_t ticket;          /* its place among the collectives that go to the device's library */
    ptk_stall stall;
    ptk_transfer transfer;
    ptk_workspace pinned; /* for a message from or to a device */
    ptk_mark mark;
    int awaited;
    ptk_status status;
    bool is_running, has_begun_stage, is_waited_for;
    bool is_blocking; /* no program ever sees it */
};

struct ptk_comm {
    ptk_world *world;
    ptk_comm *next;
    ptk_group *group; /* the world's, or its own */
    ptk_group own_group;
    ptk_topology topology;
    ptk_board board;
    ptk_sharing *sharing; /* NULL without a board */
    ptk_courier courier;
    ptk_offload *device_offload;
    ptk_workspace pinned; /* for a device's collective that goes through the host whole */
    ptk_mark mark;
    ptk_request *current, *queue; /* collectives run one at a time */
    uint64_t sequence;
    int references; /* the program's, and one for each request */
    int descriptor; /* or -1 */
};

struct ptk_world {
    ptk_world *next; /* of this process */
    pthread_mutex_t lock;
    pthread_cond_t changed; /* for callers: a request has ended, or the sleeper has woken */
    pthread_cond_t work;    /* for the progress thread */
    pthread_t thread;
    ptk_request *running; /* messages, and each communicator's current collective */
    ptk_comm *comms;
    ptk_segment *library_memory;

    ptk_variables variables;
    ptk_launcher *launcher;
    ptk_cards cards;
    ptk_link link; /* it has no transport once the process is exiting */
    ptk_group group;
    ptk_topology topology;
    ptk_doorbell doorbell;
    ptk_space host, device;
    const ptk_device_library *device_library; /* NULL unless it is to be used */
    ptk_watch watch;
    ptk_trace_function trace;
    void *trace_context;
    uint64_t job; /* a random number that all ranks share */

    uint64_t tickets_given, tickets_served;
    uint32_t next_context, turns;
    atomic_int references; /* by communicators */
    atomic_int contenders; /* threads that want the lock */
    int waiters;           /* callers in a wait */
    bool has_thread, has_group, is_stopping, shares_memory, is_on_tcp;
    bool has_sleeper; /* one thread at a time may sleep in poll() */
    bool has_news;    /* since it fell asleep, so it may be waiting for the wrong things */
    bool needs_polling, is_watch_due;
    char choice[PTK_VALUE_SIZE], warning[PTK_VALUE_SIZE];
};

/* progress.c. All but the first four need the lock. */
ptk_status ptk_progress_start(ptk_world *world);
void ptk_progress_stop(ptk_world *world);
void ptk_lock(ptk_world *world);
void ptk_unlock(ptk_world *world);
/* One step of everything that runs. */
void ptk_take_turn(ptk_world *world);
/* Leaves what is running to whoever waits, or else to the progress thread. */
void ptk_hand_over(ptk_world *world);
/* Until the request has ended; without one, until an alarm of this rank's has been heard. */
void ptk_wait(ptk_world *world, ptk_request *request);

/* running.c. All need the lock. */
void ptk_request_launch(ptk_request *request);
/* True if anything moved. */
bool ptk_step_requests(ptk_world *world);
void ptk_end_all_requests(ptk_world *world, ptk_status status);
/* The outcome of a request that has ended, with its message. */
ptk_status ptk_request_outcome(const ptk_request *request);

/* plan.c. Checks the operation, and fills in the plan of a zeroed request. It needs the lock. */
ptk_status ptk_plan_request(ptk_request *request, ptk_comm *comm, const ptk_operation *operation, ptk_purpose purpose);

/* request.c. Blocking, as ptk_comm_run. */
ptk_status ptk_run_for(ptk_purpose purpose, ptk_comm *comm, const ptk_operation *operation);
/* Waits for the communicator's device offload to connect. If it cannot, the job goes on. */
ptk_status ptk_await_connection(ptk_comm *comm);

/* comm.c. Drops a reference; the last communicator takes the world along. It must not have the lock. */
void ptk_comm_release(ptk_comm *comm);
/* Names memory that this node's ranks of the communicator set up in its collective `sequence`. */
uint64_t ptk_node_memory_id(const ptk_comm *comm, uint64_t sequence);
