#include "bench/rounds.h"

#include "base/arrays.h"
#include "base/progress.h"

enum { MAX_ROUNDS = 1000 };

// When to stop depends on the clock alone. Stopping on the results would break the interval's error rate.
static bool wants_round(const struct bench_plan *plan, size_t done, double seconds_if_run) {
  if (plan->rounds)
    return done < plan->rounds;
  return done < MIN_ROUNDS || (done < MAX_ROUNDS && seconds_if_run <= plan->seconds);
}

// Rotation gives each candidate each place in a round. Every other turn of it runs backwards, so that no
// candidate always follows the same neighbour.
static size_t candidate_at(size_t round, size_t place, size_t candidates) {
  bool backwards = round / candidates % 2;
  return (round + (backwards ? candidates - 1 - place : place)) % candidates;
}

struct timings bench_run(const struct bench_plan *plan) {
  struct timings timings = {.times = g_new(GArray *, plan->candidates), .candidates = plan->candidates};
  double start = seconds_now(), longest_round = 0;
  for (size_t i = 0; i < plan->candidates; i++) {
    timings.times[i] = array_new(double);
    plan->measure(i, true, plan->context);
  }
  for (; wants_round(plan, timings.rounds, seconds_now() - start + longest_round); timings.rounds++) {
    double round_start = seconds_now();
    for (size_t place = 0; place < plan->candidates; place++) {
      size_t candidate = candidate_at(timings.rounds, place, plan->candidates);
      double time = plan->measure(candidate, false, plan->context);
      g_array_append_val(timings.times[candidate], time);
    }
    double round_seconds = seconds_now() - round_start;
    longest_round = MAX(longest_round, round_seconds);
  }
  return timings;
}

void timings_clear(struct timings *timings) {
  for (size_t i = 0; i < timings->candidates; i++)
    g_array_unref(timings->times[i]);
  g_free(timings->times);
}

struct comparison timings_compare(const struct timings *timings, size_t candidate, size_t reference) {
  return compare_paired(array_items(timings->times[candidate], double),
                        array_items(timings->times[reference], double), timings->rounds);
}

double timings_median(const struct timings *timings, size_t candidate) {
  return median(array_items(timings->times[candidate], double), timings->rounds);
}
