#pragma once

/* The bytes that this process and its neighbours may use: the machine's memory, or less where a control group of
 * version 1 or 2 says so, as under Slurm or in a container. `root` goes before the system's paths, and is "" but in
 * tests. */
double ptk_read_memory_limit(const char *root);
