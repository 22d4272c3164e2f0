#pragma once

int run_collective_faults(void);
