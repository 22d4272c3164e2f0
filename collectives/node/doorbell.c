/* A datagram socket in Linux's abstract namespace, which leaves no file behind. */
#include "collectives/node/doorbell.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un address_of(uint64_t job, int rank)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "partikern-%016" PRIx64 "-%d", job, rank);
    return address;
}

ptk_status ptk_doorbell_open(ptk_doorbell *own, uint64_t job, int rank)
{
    const struct sockaddr_un address = address_of(job, rank);
    *own = (ptk_doorbell){job, socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (own->descriptor >= 0 && bind(own->descriptor, (const struct sockaddr *)&address, sizeof address) == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_SYSTEM, "cannot open a local socket: %s. Is `ulimit -n` too low?", strerror(errno));
}

void ptk_doorbell_close(ptk_doorbell *own)
{
    if (own->descriptor >= 0)
        close(own->descriptor);
    own->descriptor = -1;
}

void ptk_doorbell_ring(const ptk_doorbell *own, int rank)
{
    const struct sockaddr_un address = address_of(own->job, rank);
    sendto(own->descriptor, "", 1, MSG_NOSIGNAL, (const struct sockaddr *)&address, sizeof address);
}

void ptk_doorbell_silence(const ptk_doorbell *own)
{
    char ring;
    while (recv(own->descriptor, &ring, 1, 0) > 0)
        continue;
}
