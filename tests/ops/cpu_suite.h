#pragma once

/* The conformance suite on the CPU's kernel sets whose names start with `prefix`. The program's argument, if any, picks
 * tests by name. Returns an exit status. */
int run_cpu_suite(const char *prefix, int argc, char **argv);
