/* Copies and fills. Pinned memory is read and written when the work runs. As with the real drivers, a pageable source
 * is read before the call returns, and a copy to pageable memory blocks. */
#pragma once

#include "emulator/driver/streams.h"

emu_error emu_copy_to_device(uintptr_t to, const void *from, size_t bytes, emu_stream *stream);
emu_error emu_copy_to_host(void *to, uintptr_t from, size_t bytes, emu_stream *stream);
emu_error emu_copy_within(uintptr_t to, uintptr_t from, size_t bytes, emu_stream *stream);
emu_error emu_fill(uintptr_t to, unsigned char value, size_t bytes, emu_stream *stream);
