/* What the program must do on every accelerator and every kind of processor. Call these in a workspace. */
#pragma once

/* Two toy events a step keep an emulation short. */
#define TINY "train mlpf --preset tiny --data toy:clic --steps 4 --batch 2 --validate-every 0"

typedef struct rival {
    const char *device;
    const char *program, *before; /* optional, as in `conditions` */
} rival;

/* `verify` takes our own cases and upstream's, and says that it ran those kernels. */
void assert_cases_pass(rival tested, const char *kernels);
/* Those of the calorimeters alone. */
void assert_fits_pass(rival tested, const char *kernels);
/* It trains, resumes, takes over the other's run, and infers. */
void assert_tiny_model_agrees(rival tested, rival trusted);
void assert_same_losses(const char *run, const char *other, double tolerance);
