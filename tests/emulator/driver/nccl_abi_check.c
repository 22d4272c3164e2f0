/* As abi_check.c, for the header of NCCL or RCCL. Without that header it checks nothing. */
#include "backends/gpu/nccl_calls.h"
#include "emulator/driver/errors.h"
#include "emulator/executor/host_memory.h"

#ifdef EMU_NCCL_HEADER
#include EMU_NCCL_HEADER

EMU_SAME(PTK_NCCL_SUCCESS, ncclSuccess)
EMU_SAME(PTK_NCCL_DEVICE_ERROR, ncclUnhandledCudaError)
EMU_SAME(PTK_NCCL_SYSTEM_ERROR, ncclSystemError)
EMU_SAME(PTK_NCCL_INVALID_ARGUMENT, ncclInvalidArgument)
EMU_SAME(PTK_NCCL_INVALID_USAGE, ncclInvalidUsage)
EMU_SAME(PTK_NCCL_REMOTE_ERROR, ncclRemoteError)
EMU_SAME(PTK_NCCL_IN_PROGRESS, ncclInProgress)
EMU_SAME(PTK_NCCL_UINT8, ncclUint8)
EMU_SAME(PTK_NCCL_INT32, ncclInt32)
EMU_SAME(PTK_NCCL_INT64, ncclInt64)
EMU_SAME(PTK_NCCL_FLOAT32, ncclFloat32)
EMU_SAME(PTK_NCCL_FLOAT64, ncclFloat64)
EMU_SAME(PTK_NCCL_SUM, ncclSum)
EMU_SAME(PTK_NCCL_MAX, ncclMax)
EMU_SAME(PTK_NCCL_MIN, ncclMin)
EMU_SAME(PTK_NCCL_LEAST_VERSION, NCCL_VERSION(2, 14, 0))
EMU_SAME(sizeof(ptk_nccl_id), sizeof(ncclUniqueId))
EMU_SAME(_Alignof(ptk_nccl_id), _Alignof(ncclUniqueId))
EMU_SAME(offsetof(ptk_nccl_config, size), offsetof(ncclConfig_t, size))
EMU_SAME(offsetof(ptk_nccl_config, magic), offsetof(ncclConfig_t, magic))
EMU_SAME(offsetof(ptk_nccl_config, version), offsetof(ncclConfig_t, version))
EMU_SAME(offsetof(ptk_nccl_config, blocking), offsetof(ncclConfig_t, blocking))

/* The magic number is only in a struct's initialiser, and so not a constant to C. */
__attribute__((constructor)) static void check_magic(void)
{
    const ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    if (config.magic != PTK_NCCL_MAGIC)
        emu_give_up("PTK_NCCL_MAGIC is not the header's %#x", config.magic);
}

#include "emulator/driver/compare_casts.h"
#define ptk_nccl_id ncclUniqueId
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */
#define CAST_CALL(result, member, name, parameters) .member = (result(*) parameters)(&(name)),
__attribute__((unused)) static const struct {
    PTK_NCCL_CALLS(PTK_NCCL_MEMBER)
} CALLS = {PTK_NCCL_CALLS(CAST_CALL)};
#endif
