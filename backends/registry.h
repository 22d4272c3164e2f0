/* The backends of this build. */
#pragma once

#include "hal/hal.h"

/* Opens the device that `choice` names: auto, cpu, gpu or gpu:N. `threads` is as in ptk_device_options. */
ptk_status ptk_open_chosen_device(const char *choice, int threads, ptk_device **out);
/* The GPU's number, or -1 if `choice` names none. */
int ptk_read_gpu_index(const char *choice);
/* Fails, with the reason and the remedy, unless this build can see at least one. */
ptk_status ptk_count_accelerators(int *count);
ptk_status ptk_identify_accelerator(int index, ptk_device_identity *out);
/* NCCL or RCCL, as collectives/provider.h defines it. NULL in a build without either. */
const struct ptk_device_library *ptk_accelerator_collectives(void);
const char *ptk_name_accelerator_collectives(void);
