#include "emulator/executor/shuffle.h"

emu_instruction emu_model_shuffle(void *const operands[PTK_LANES])
{
    for (int lane = 0; lane < PTK_LANES; lane++) {
        emu_shuffle_operands *own = operands[lane];
        const emu_shuffle_operands *source = operands[own->lane % PTK_LANES];
        own->taken = source->given;
    }
    return EMU_SHUFFLE;
}
