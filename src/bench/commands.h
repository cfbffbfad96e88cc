// Timing shell commands against the first of them.
#pragma once

#include "base/json.h"

#include <stdbool.h>

struct bench_settings {
  double seconds, precision;
  int rounds, warm_ups;
  const char *prepare; // may be NULL
  bool compares_cpu_time;
};

// Returns a result for each line, as docs/formats.md defines it. Stops the program if a command fails or runs
// instrumented code.
json_t *bench_commands(const struct bench_settings *settings, const char *const *lines);
