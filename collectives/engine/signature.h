/* What all ranks must agree on in a collective. Its hash is the tag of the collective's messages, so ranks that
 * disagree never take each other's data; a roll call then compares the signatures themselves. */
#pragma once

#include "collectives/data/wire.h"

/* Why the library runs a collective of its own. */
typedef enum ptk_purpose { PTK_FOR_CALLER, PTK_FOR_SPLIT, PTK_FOR_ALLOCATE, PTK_FOR_CONNECT } ptk_purpose;

/* No padding, and zero in what the operation does not use. */
typedef struct ptk_signature {
    int64_t count;
    int32_t root, chunk_bytes;
    uint8_t kind, purpose, type, reduction, algorithm;
    uint8_t coding; /* 0, or a ptk_coding plus one */
    uint8_t bits, on_device;
} ptk_signature;

extern const char *const ptk_type_names[];

uint64_t ptk_signature_hash(const ptk_signature *signature);
bool ptk_signatures_agree(const ptk_signature *a, const ptk_signature *b);
/* Such as "allreduce". */
const char *ptk_signature_name(const ptk_signature *signature);
/* Such as "allreduce of 10 fp32 (sum)". It tells of the algorithm only if nothing else differs from `other`. */
void ptk_signature_describe(const ptk_signature *signature, const ptk_signature *other, char *text, size_t size);

static inline bool ptk_kind_reduces(ptk_operation_kind kind)
{
    return kind == PTK_ALLREDUCE || kind == PTK_REDUCE_SCATTER;
}

static inline bool ptk_kind_is_message(ptk_operation_kind kind)
{
    return kind == PTK_SEND || kind == PTK_RECEIVE;
}
