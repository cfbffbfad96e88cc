// A matrix of programs, workloads and modes, from one file.
#pragma once

#include "bench/commands.h"

// Compares the programs with the first, for each workload in each mode. `only` is NULL, or a shell pattern
// for WORKLOAD/MODE. Commands run in the file's folder.
json_t *suite_run(const char *path, const char *only, struct bench_settings settings);
