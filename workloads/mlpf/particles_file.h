/* Writes particles as a table, in bounded memory: CSV, or safetensors with a tensor for each column. */
#pragma once

#include "mlpf/inference.h"

typedef struct ptk_particles_file ptk_particles_file;

/* The path's ending picks the format. Nothing appears there before the file is finished. */
ptk_status ptk_particles_file_open(const char *path, ptk_particles_file **out);
ptk_status ptk_particles_file_add(ptk_particles_file *file, const ptk_reconstruction *event);
/* Completes the file if `status` is PTK_OK, else discards it and returns `status`. Frees `file`. */
ptk_status ptk_particles_file_finish(ptk_particles_file *file, ptk_status status);
