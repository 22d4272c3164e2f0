#include "serial/serial.h"

#include "base/random.h"
#include "serial/reduction.h"
#include "support/testing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool reduces(const serial_case *c)
{
    return c->kind == PTK_ALLREDUCE || c->kind == PTK_REDUCE_SCATTER;
}

static int64_t at_most_a_period(int64_t count)
{
    return count < SERIAL_PERIOD ? count : SERIAL_PERIOD;
}

int64_t serial_pair_count(const serial_case *c, int sender, int receiver)
{
    const uint64_t bits = ptk_mix(ptk_mix(c->seed, (uint64_t)sender), (uint64_t)receiver);
    if (bits % 4 < 2)
        return bits % 4 == 0 ? 0 : c->count;
    return (int64_t)((bits >> 2) % (uint64_t)(c->count + 1));
}

static int64_t exchanged_count(const serial_case *c, int rank, bool sends)
{
    int64_t count = 0;
    for (int peer = 0; peer < c->size; peer++)
        count += sends ? serial_pair_count(c, rank, peer) : serial_pair_count(c, peer, rank);
    return count;
}

int64_t serial_input_count(const serial_case *c, int rank)
{
    if (c->kind == PTK_BARRIER || c->kind == PTK_BROADCAST)
        return 0;
    if (c->kind == PTK_ALLTOALL)
        return exchanged_count(c, rank, true);
    return c->kind == PTK_REDUCE_SCATTER ? c->count * c->size : c->count;
}

int64_t serial_output_count(const serial_case *c, int rank)
{
    if (c->kind == PTK_BARRIER)
        return 0;
    if (c->kind == PTK_ALLTOALL)
        return exchanged_count(c, rank, false);
    return c->kind == PTK_ALLGATHER ? c->count * c->size : c->count;
}

ptk_operation serial_operation(const serial_case *c)
{
    return (ptk_operation){.struct_size = sizeof(ptk_operation),
                           .kind = c->kind,
                           .type = c->type,
                           .count = c->count,
                           .reduction = c->reduction,
                           .peer = c->root,
                           .compression = c->compression};
}

const char *serial_kind_name(ptk_operation_kind kind)
{
    static const char *const kinds[] = {"barrier", "allreduce", "reduce_scatter", "allgather", "broadcast", "alltoall"};
    return kinds[kind];
}

const char *serial_describe(const serial_case *c)
{
    static const char *const reductions[] = {"sum", "mean", "minimum", "maximum"};
    static const char *const values[] = {"exact", "random", "special"};
    static _Thread_local char text[256];
    snprintf(text, sizeof text,
             "%s of %" PRId64 " %s on %d ranks (%s, root %d, %s values, compression %s, seed %" PRIu64 ")",
             serial_kind_name(c->kind), c->count, type_name(c->type), c->size, reductions[c->reduction], c->root,
             values[c->values], c->compression ? c->compression : "none", c->seed);
    return text;
}

static void repeat_first_period(char *buffer, int64_t count, size_t size)
{
    for (int64_t done = SERIAL_PERIOD; done < count; done += SERIAL_PERIOD)
        memcpy(buffer + (size_t)done * size, buffer, (size_t)at_most_a_period(count - done) * size);
}

/* What `sender` has for `receiver`, or for all if that is -1. */
static void write_moved(const serial_case *c, int sender, int receiver, char *buffer, int64_t count)
{
    const size_t size = type_size(c->type);
    for (int64_t i = 0; i < at_most_a_period(count); i++) {
        const uint64_t bits = serial_bits(c, sender + (receiver + 1) * c->size, i);
        memcpy(buffer + (size_t)i * size, &bits, size);
    }
    repeat_first_period(buffer, count, size);
}

void serial_fill(const serial_case *c, int rank, void *buffer)
{
    if (reduces(c)) {
        const int64_t count = serial_input_count(c, rank);
        for (int64_t i = 0; i < at_most_a_period(count); i++)
            serial_store_term(c, rank, buffer, i);
        repeat_first_period(buffer, count, type_size(c->type));
    } else if (c->kind == PTK_ALLTOALL) {
        char *part = buffer;
        for (int peer = 0; peer < c->size; peer++) {
            write_moved(c, rank, peer, part, serial_pair_count(c, rank, peer));
            part += (size_t)serial_pair_count(c, rank, peer) * type_size(c->type);
        }
    } else if (c->kind != PTK_BARRIER) {
        write_moved(c, rank, -1, buffer, c->count);
    }
}

static bool holds_moved(const serial_case *c, int sender, int receiver, const char *part, int64_t count)
{
    char period[SERIAL_PERIOD * sizeof(uint64_t)];
    const size_t size = type_size(c->type);
    write_moved(c, sender, receiver, period, at_most_a_period(count));
    for (int64_t done = 0; done < count; done += SERIAL_PERIOD)
        if (memcmp(part + (size_t)done * size, period, (size_t)at_most_a_period(count - done) * size) != 0)
            return false;
    return true;
}

static void check_moved(const serial_case *c, int rank, const char *part, const char *how)
{
    for (int sender = 0; sender < c->size; sender++) {
        if (c->kind == PTK_BROADCAST && sender != c->root)
            continue;
        const int64_t count = c->kind == PTK_ALLTOALL ? serial_pair_count(c, sender, rank) : c->count;
        if (!holds_moved(c, sender, c->kind == PTK_ALLTOALL ? rank : -1, part, count))
            test_fail("%s, %s: rank %d has wrong data of rank %d", serial_describe(c), how, rank, sender);
        part += (size_t)count * type_size(c->type);
    }
}

static void check_reduced(const serial_case *c, int rank, const char *output, const char *how)
{
    const int64_t first = c->kind == PTK_REDUCE_SCATTER ? c->count * rank : 0;
    const size_t size = type_size(c->type), period_bytes = SERIAL_PERIOD * size;
    for (int64_t done = 0; done < c->count; done += SERIAL_PERIOD) {
        const char *part = output + (size_t)done * size;
        const int64_t count = at_most_a_period(c->count - done);
        if (done > 0 && memcmp(part, part - period_bytes, (size_t)count * size) == 0)
            continue;
        char complaint[128];
        for (int64_t i = 0; i < count; i++)
            if (!serial_result_fits(c, first + done + i, part + (size_t)i * size, complaint, sizeof complaint))
                test_fail("%s, %s: element %" PRId64 " of rank %d is %s", serial_describe(c), how, done + i, rank,
                          complaint);
    }
}

void serial_check(const serial_case *c, int rank, const void *output, const char *how)
{
    if (reduces(c))
        check_reduced(c, rank, output, how);
    else if (c->kind != PTK_BARRIER)
        check_moved(c, rank, output, how);
}
