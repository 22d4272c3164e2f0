#include "collectives/launch/pmi1_wire.h"

#include "base/clock.h"
#include "collectives/launch/guard.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

void ptk_pmi1_allow(ptk_pmi1_wire *wire, double seconds)
{
    wire->seconds = seconds;
    wire->deadline = ptk_seconds() + seconds;
}

/* After a send or receive that moved nothing: waits if that can help. */
static ptk_status await_socket(const ptk_pmi1_wire *wire, ssize_t result, short event, const char *expected)
{
    if (result == 0 || (errno != EAGAIN && errno != EINTR))
        return ptk_fail(PTK_ERR_PEER, "PMI-1: the launcher hung up (%s), as it does when a task dies. See its output",
                        result == 0 ? "end of file" : strerror(errno));
    const double left = wire->deadline - ptk_seconds();
    if (left <= 0)
        return ptk_fail_late(strcmp(expected, "barrier_out") == 0 ? "PMI-1: the fence at start-up"
                                                                  : "PMI-1: a request to the launcher",
                             wire->seconds);
    poll(&(struct pollfd){.fd = wire->socket, .events = event}, 1, (int)ceil(1e3 * fmin(left, 3600)));
    return PTK_OK;
}

static ptk_status send_line(const ptk_pmi1_wire *wire, const char *line, size_t length, const char *expected)
{
    for (size_t done = 0; done < length;) {
        const ssize_t sent = send(wire->socket, line + done, length - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0)
            done += (size_t)sent;
        else
            PTK_TRY(await_socket(wire, sent, POLLOUT, expected));
    }
    return PTK_OK;
}

/* The server only answers, so nothing follows the line. */
static ptk_status receive_line(ptk_pmi1_wire *wire, const char *expected)
{
    char *end = NULL;
    for (size_t done = 0; !end;) {
        const ssize_t received = recv(wire->socket, wire->reply + done, sizeof wire->reply - 1 - done, MSG_DONTWAIT);
        if (received <= 0) {
            PTK_TRY(await_socket(wire, received, POLLIN, expected));
            continue;
        }
        done += (size_t)received;
        wire->reply[done] = '\0';
        end = memchr(wire->reply, '\n', done);
        if (!end && done == sizeof wire->reply - 1)
            return ptk_pmi1_reject(wire), PTK_ERR_PEER;
    }
    *end = '\0';
    return PTK_OK;
}

void ptk_pmi1_reject(const ptk_pmi1_wire *wire)
{
    char shown[96] = "";
    for (size_t i = 0; i + 1 < sizeof shown && wire->reply[i]; i++)
        shown[i] = isprint((unsigned char)wire->reply[i]) ? wire->reply[i] : '?';
    ptk_set_message("PMI-1: the launcher answered \"%s\". Check that PMI_FD is its socket, or set PTK_PROVIDER=mpi to "
                    "start through its own MPI",
                    shown);
}

static const char *find_field(const char *line, const char *name, size_t *length)
{
    const size_t name_length = strlen(name);
    for (const char *word = line; *word; word += strspn(word, " ")) {
        const size_t word_length = strcspn(word, " ");
        if (strncmp(word, name, name_length) == 0 && word[name_length] == '=') {
            *length = word_length - name_length - 1;
            return word + name_length + 1;
        }
        word += word_length;
    }
    return NULL;
}

ptk_status ptk_pmi1_field(const ptk_pmi1_wire *wire, const char *name, char *value, size_t size)
{
    size_t length = 0;
    const char *found = find_field(wire->reply, name, &length);
    if (!found || length == 0 || length >= size)
        return ptk_pmi1_reject(wire), PTK_ERR_PEER;
    memcpy(value, found, length);
    value[length] = '\0';
    return PTK_OK;
}

ptk_status ptk_pmi1_ask(ptk_pmi1_wire *wire, const char *expected, const char *format, ...)
{
    char line[PTK_PMI1_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(line);
    line[length++] = '\n';
    PTK_TRY(send_line(wire, line, length, expected));
    PTK_TRY(receive_line(wire, expected));
    PTK_TRY(ptk_pmi1_field(wire, "cmd", line, sizeof line));
    const char *code = find_field(wire->reply, "rc", &length);
    if (strcmp(line, expected) != 0 || (code && (length != 1 || *code != '0')))
        return ptk_pmi1_reject(wire), PTK_ERR_PEER;
    return PTK_OK;
}
