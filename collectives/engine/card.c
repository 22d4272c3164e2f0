#include "collectives/engine/card.h"

#include "base/clock.h"
#include "base/random.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* Raise it with any change to what ranks send each other, or to the schedules. */
enum { PROTOCOL = 0x70746b01, MAX_CORES = 8192 };

static uint64_t mix_identity(uint64_t key, const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? ptk_mix(ptk_mix(key, file.st_dev), file.st_ino) : key;
}

/* Containers on one kernel may each have their own /dev/shm, sockets and process numbers. */
static uint64_t find_host_key(const char *host)
{
    char boot[64] = "";
    const int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        if (read(file, boot, sizeof boot - 1) < 0)
            *boot = 0;
        close(file);
    }
    const uint64_t key = ptk_mix_text(ptk_mix_text(getuid(), boot), host);
    return mix_identity(mix_identity(mix_identity(key, "/dev/shm"), "/proc/self/ns/net"), "/proc/self/ns/pid");
}

/* Of InfiniBand and RoCE, Slingshot, or Cray's Aries. Only MPI knows whether it uses them. */
static bool has_adapter(void)
{
    return access("/dev/infiniband", F_OK) == 0 || access("/sys/class/cxi", F_OK) == 0 ||
           access("/dev/kgni0", F_OK) == 0;
}

static void find_cores(ptk_card *card)
{
    cpu_set_t cores[MAX_CORES / CPU_SETSIZE];
    card->cores = 1;
    if (sched_getaffinity(0, sizeof cores, cores) != 0)
        return;
    card->cores = CPU_COUNT_S(sizeof cores, cores);
    while (card->first_core < MAX_CORES - 1 && !CPU_ISSET_S((size_t)card->first_core, sizeof cores, cores))
        card->first_core++;
}

ptk_card ptk_own_card(const ptk_comm_settings *settings)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    ptk_card card = {.protocol = PROTOCOL,
                     .provider = settings->provider,
                     .shared_memory = settings->shared_memory,
                     .node_size = (int32_t)settings->node_size,
                     .host_key = find_host_key(host),
                     .allows_tcp = settings->allow_tcp,
                     .peer_errors = settings->peer_errors,
                     .has_adapter = has_adapter()};
    if (getrandom(&card.nonce, sizeof card.nonce, GRND_NONBLOCK) < 0)
        card.nonce = ptk_mix((uint64_t)(1e9 * ptk_seconds()), (uint64_t)getpid());
    snprintf(card.host, sizeof card.host, "%.*s", (int)strcspn(host, "."), host);
    find_cores(&card);
    return card;
}

ptk_status ptk_check_cards(const ptk_cards *cards, int rank, int size)
{
    const ptk_card *own = ptk_card_of(cards, rank);
    for (int other = 0; other < size; other++) {
        const ptk_card *card = ptk_card_of(cards, other);
        if (card->protocol != own->protocol)
            return ptk_fail(PTK_ERR_PEER, "rank %d runs another release of Partikern. Start all from one build", other);
        const char *setting = card->provider != own->provider             ? "PTK_PROVIDER"
                              : card->shared_memory != own->shared_memory ? "PTK_SHARED_MEMORY"
                              : card->node_size != own->node_size         ? "PTK_NODE_SIZE"
                              : card->peer_errors != own->peer_errors     ? "PTK_PEER_ERRORS"
                                                                          : NULL;
        if (setting)
            return ptk_fail(PTK_ERR_PEER,
                            "rank %d (on %s) has another %s than this one. Export it to all, as with `mpirun -x`",
                            other, card->host, setting);
    }
    return PTK_OK;
}

bool ptk_is_oversubscribed(const ptk_cards *cards, int rank, int size)
{
    const ptk_card *own = ptk_card_of(cards, rank);
    int sharers = 0;
    for (int other = 0; other < size; other++) {
        const ptk_card *card = ptk_card_of(cards, other);
        sharers += card->host_key == own->host_key && card->first_core == own->first_core;
    }
    return sharers > own->cores;
}
