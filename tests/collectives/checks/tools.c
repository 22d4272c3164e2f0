/* Variables and trace callbacks. */
#include "checks/trial.h"

#include "base/clock.h"

#include <string.h>

/* Tools depend on these names. */
static const struct {
    ptk_variable_kind kind;
    const char *names;
} promised[] = {
    {PTK_SETTING, "timeout algorithm chunk_bytes spin_us device_direct"},
    {PTK_STARTUP_SETTING, "provider allow_tcp shared_memory node_size rendezvous_bytes"},
    {PTK_COUNTER,
     "operations messages_sent bytes_sent bytes_received shared_in_place shared_staged cooperative_messages "
     "native_operations device_copies device_launches endpoints sleeps roll_calls wait_seconds"},
    {PTK_FACT, "launcher transport device_provider choice nodes warning last_algorithm launcher_seconds "
               "transport_seconds exchange_seconds node_seconds"},
};

static int count_listed(const char *name, ptk_variable_kind kind)
{
    int count = 0;
    for (int i = 0; ptk_comm_variable(i); i++)
        count += strcmp(ptk_comm_variable(i)->name, name) == 0 && ptk_comm_variable(i)->kind == kind;
    return count;
}

static void check_variable(ptk_comm *comm, const ptk_variable *variable)
{
    const char *name = variable->name, *value = variable_text(comm, name);
    assert_true(strlen(variable->description) > 0);
    if (variable->kind == PTK_SETTING) {
        assert_ok(ptk_comm_set(comm, name, value));
        assert_fails(ptk_comm_set(comm, name, "nonsense"), PTK_ERR_ARGUMENT, "nonsense");
        assert_string_equal(variable_text(comm, name), value);
    } else if (variable->kind == PTK_COUNTER) {
        assert_true(variable_number(comm, name) >= 0.0);
        assert_fails(ptk_comm_set(comm, name, "1"), PTK_ERR_ARGUMENT, name);
    } else {
        assert_fails(ptk_comm_set(comm, name, value), PTK_ERR_ARGUMENT, name);
    }
}

void check_variables(ptk_comm *comm, const char *argument)
{
    (void)argument;
    char value[PTK_VALUE_SIZE];
    for (int i = 0; i < PTK_COUNT(promised); i++) {
        char *rest = (char *)test_text("%s", promised[i].names);
        for (const char *name = strsep(&rest, " "); name; name = strsep(&rest, " "))
            if (count_listed(name, promised[i].kind) != 1)
                test_fail("%s is not listed once as a variable of kind %d", name, (int)promised[i].kind);
    }
    for (int i = 0; ptk_comm_variable(i); i++)
        check_variable(comm, ptk_comm_variable(i));
    assert_null(ptk_comm_variable(-1));
    assert_fails(ptk_comm_get(comm, "timeuot", value), PTK_ERR_ARGUMENT, "timeuot");
    assert_fails(ptk_comm_set(comm, "timeuot", "1"), PTK_ERR_ARGUMENT, "timeuot");
    assert_fails(ptk_comm_set(comm, "timeout", "-1"), PTK_ERR_ARGUMENT, "timeout");
    assert_fails(ptk_comm_set(comm, "timeout", "nan"), PTK_ERR_ARGUMENT, "timeout");
    assert_fails(ptk_comm_set(comm, "chunk_bytes", "1023"), PTK_ERR_ARGUMENT, "1024");

    assert_ok(ptk_comm_set(comm, "operations", "0"));
    assert_ok(ptk_barrier(comm));
    run_plain_trial(comm, PTK_ALLGATHER, 1, NULL);
    assert_string_equal(variable_text(comm, "operations"), "2");
    for (int peer = 0; peer < ptk_comm_size(comm); peer++) {
        assert_ok(ptk_comm_describe_peer(comm, peer, value));
        assert_true(strlen(value) > 0);
    }
    assert_fails(ptk_comm_describe_peer(comm, ptk_comm_size(comm), value), PTK_ERR_ARGUMENT, "");
    assert_ok(ptk_barrier(comm));
}

typedef struct trace_log {
    ptk_trace_event events[16];
    char operations[16][32];
    int count;
} trace_log;

static void record(void *context, const ptk_trace_event *event)
{
    trace_log *log = context;
    assert_in_range(log->count, 0, PTK_COUNT(log->events) - 1);
    assert_non_null(event->algorithm);
    snprintf(log->operations[log->count], sizeof log->operations[0], "%s", event->operation);
    log->events[log->count++] = *event;
}

/* Returns the beginning, once it has found one end for it. */
static const ptk_trace_event *find_span(const trace_log *log, const char *operation, double earliest)
{
    const ptk_trace_event *span[2] = {0};
    int count = 0;
    for (int i = 0; i < log->count; i++)
        if (strcmp(log->operations[i], operation) == 0 && count++ < 2)
            span[count - 1] = &log->events[i];
    if (count != 2)
        test_fail("%s has %d events", operation, count);
    assert_true(!span[0]->is_end && span[1]->is_end && span[1]->status == PTK_OK);
    assert_true(span[0]->request == span[1]->request && span[0]->comm == span[1]->comm);
    assert_true(earliest <= span[0]->seconds && span[0]->seconds <= span[1]->seconds &&
                span[1]->seconds <= ptk_seconds());
    return span[0];
}

void check_trace(ptk_comm *comm, const char *argument)
{
    (void)argument;
    const int last = ptk_comm_size(comm) - 1;
    int32_t words[10] = {0};
    trace_log log = {0};
    ptk_comm *child = NULL;
    ptk_request *send = NULL;
    const ptk_operation sending = message_operation(PTK_SEND, words, 2, neighbour(comm, 1), 0);
    assert_ok(ptk_comm_split(comm, 0, 0, &child));
    const double start = ptk_seconds();
    ptk_comm_trace(comm, record, &log);
    run_plain_trial(comm, PTK_ALLGATHER, 100, NULL);
    assert_ok(ptk_broadcast(child, words, 10, PTK_INT32, last));
    assert_ok(ptk_comm_start(comm, &sending, &send));
    assert_ok(ptk_receive(comm, words + 2, 2, PTK_INT32, neighbour(comm, -1), 0, NULL));
    assert_ok(ptk_request_wait(send));
    ptk_comm_trace(comm, NULL, NULL);
    assert_ok(ptk_barrier(comm));

    assert_int_equal(log.count, 8);
    assert_int_equal(find_span(&log, "allgather", start)->bytes, 400 * (last + 1));
    assert_ptr_equal(find_span(&log, "broadcast", start)->comm, child);
    assert_int_equal(find_span(&log, "broadcast", start)->peer, last);
    assert_ptr_equal(find_span(&log, "send", start)->request, send);
    assert_int_equal(find_span(&log, "send", start)->peer, neighbour(comm, 1));
    assert_int_equal(find_span(&log, "receive", start)->bytes, 8);
    ptk_request_destroy(send);
    ptk_comm_destroy(child);
}
