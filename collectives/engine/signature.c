#include "collectives/engine/signature.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *const ptk_type_names[] = {"fp32", "bf16", "fp16", "int32", "fp64", "int64", "bytes"};

uint64_t ptk_signature_hash(const ptk_signature *signature)
{
    uint64_t words[3];
    _Static_assert(sizeof words == sizeof *signature, "all of it is hashed");
    memcpy(words, signature, sizeof words);
    return ptk_mix(ptk_mix(ptk_mix(0, words[0]), words[1]), words[2]);
}

bool ptk_signatures_agree(const ptk_signature *a, const ptk_signature *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

const char *ptk_signature_name(const ptk_signature *signature)
{
    static const char *const KINDS[] = {"barrier",   "allreduce", "reduce_scatter", "allgather",
                                        "broadcast", "alltoall",  "send",           "receive"};
    static const char *const PURPOSES[] = {NULL, "split", "allocate", "connect"};
    return signature->purpose ? PURPOSES[signature->purpose] : KINDS[signature->kind];
}

PTK_PRINTF(3) static void append(char *text, size_t size, const char *format, ...)
{
    const size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

static void describe_arguments(const ptk_signature *s, char *text, size_t size)
{
    static const char *const REDUCTIONS[] = {"sum", "mean", "minimum", "maximum"};
    if (s->kind == PTK_ALLTOALL)
        append(text, size, " of %s", ptk_type_names[s->type]);
    else
        append(text, size, " of %" PRId64 " %s", s->count, ptk_type_names[s->type]);
    if (ptk_kind_reduces(s->kind))
        append(text, size, " (%s)", REDUCTIONS[s->reduction]);
    if (s->kind == PTK_BROADCAST)
        append(text, size, " from root %d", s->root);
    if (s->on_device)
        append(text, size, " on a device");
    if (s->coding) {
        char name[16];
        ptk_name_compression((ptk_wire){.coding = s->coding - 1, .bits = s->bits}, name, sizeof name);
        append(text, size, " compressed by %s", name);
    }
}

void ptk_signature_describe(const ptk_signature *signature, const ptk_signature *other, char *text, size_t size)
{
    snprintf(text, size, "%s", ptk_signature_name(signature));
    if (signature->purpose == PTK_FOR_CALLER && signature->kind != PTK_BARRIER)
        describe_arguments(signature, text, size);
    ptk_signature tuned_alike = *signature;
    tuned_alike.algorithm = other->algorithm;
    tuned_alike.chunk_bytes = other->chunk_bytes;
    if (ptk_signatures_agree(&tuned_alike, other))
        append(text, size, " with algorithm=%s and chunk_bytes=%d", ptk_algorithm_names[signature->algorithm],
               signature->chunk_bytes);
}
