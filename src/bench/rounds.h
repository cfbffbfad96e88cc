// Times several candidates in interleaved rounds.
#pragma once

#include "bench/statistics.h"

#include <glib.h>
#include <stdbool.h>

struct bench_plan {
  size_t candidates;
  size_t rounds;  // 0: as many as fit in `seconds`, and at least MIN_ROUNDS
  double seconds; // warm-up included
  // Runs one candidate once and returns its time. Each is first run once to warm up, which is not counted.
  double (*measure)(size_t candidate, bool warm_up, void *context);
  void *context;
  double precision; // if not 0, stops once every interval is within this share of its ratio
};

struct timings {
  GArray **times; // for each candidate, a double for each round
  size_t candidates, rounds;
  double risk; // that is left for the intervals
};

struct timings bench_run(const struct bench_plan *plan);
void timings_clear(struct timings *timings);

struct comparison timings_compare(const struct timings *timings, size_t candidate, size_t reference);
double timings_median(const struct timings *timings, size_t candidate);
