#include "bench/rounds.h"

#include "base/arrays.h"
#include "base/progress.h"

enum { MAX_ROUNDS = 1000, FIRST_LOOK = 16, LOOKS = 6 };

// Stopping on a result is another chance to be wrong. So the results are looked at only after 16, 32, ... 512
// rounds, each look has a small part of the risk, and an end by the clock has the rest. The parts add up to
// RISK.
static const double RISK_OF_A_LOOK = 0.0025;

static bool is_narrow_enough(const struct bench_plan *plan, const struct timings *timings) {
  if (!(plan->precision > 0) || timings->rounds < FIRST_LOOK || timings->rounds & (timings->rounds - 1) ||
      timings->rounds >= FIRST_LOOK << LOOKS)
    return false;
  struct timings look = *timings;
  look.risk = RISK_OF_A_LOOK;
  for (size_t i = 1; i < plan->candidates; i++) {
    struct comparison comparison = timings_compare(&look, i, 0);
    if (MAX(comparison.high - comparison.ratio, comparison.ratio - comparison.low) >
        plan->precision * comparison.ratio)
      return false;
  }
  return true;
}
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
  struct timings timings = {.times = g_new(GArray *, plan->candidates),
                            .candidates = plan->candidates,
                            .risk = plan->precision > 0 ? RISK - (double)LOOKS * RISK_OF_A_LOOK : RISK};
  double start = seconds_now(), longest_round = 0;
  for (size_t i = 0; i < plan->candidates; i++) {
    timings.times[i] = array_new(double);
    plan->measure(i, true, plan->context);
  }
  for (; wants_round(plan, timings.rounds, seconds_now() - start + longest_round); timings.rounds++) {
    if (is_narrow_enough(plan, &timings)) {
      timings.risk = RISK_OF_A_LOOK;
      break;
    }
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
                        array_items(timings->times[reference], double), timings->rounds, timings->risk);
}

double timings_median(const struct timings *timings, size_t candidate) {
  return median(array_items(timings->times[candidate], double), timings->rounds);
}
