#include "bench/rounds.h"
#include "unit.h"

#include <math.h>

// The ranks are those of the sign test's published tables.
TEST(intervals_are_the_tabulated_order_statistics) {
  static const struct {
    size_t rounds;
    int low, high;
  } table[] = {{6, 1, 6}, {8, 1, 8}, {9, 2, 8}, {12, 3, 10}, {20, 6, 15}, {50, 18, 33}, {100, 40, 61}};
  double times[100], ones[100];
  for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {
    size_t rounds = table[row].rounds;
    for (size_t i = 0; i < rounds; i++) {
      times[i] = (double)(rounds - i);
      ones[i] = 1;
    }
    struct comparison result = compare_paired(times, ones, rounds, RISK);
    assert_true(result.low == table[row].low && result.high == table[row].high);
    assert_true(result.ratio == (double)(rounds + 1) / 2);
  }
}

enum noise { DRIFT = 1, BURSTS = 2, HEAVY_TAILS = 4, ALL_NOISE = 7 };

struct machine {
  GRand *random;
  unsigned noise;
  double true_ratio, wander;
  int clock, burst_left;
};

// Up to 10% on every run, and then a wave and a random walk, bursts of several slow runs, and a Pareto tail.
static double simulate(size_t candidate, G_GNUC_UNUSED bool warm_up, void *context) {
  struct machine *machine = context;
  double time = (candidate ? machine->true_ratio : 1) * g_rand_double_range(machine->random, 1, 1.1);
  machine->wander = 0.98 * machine->wander + g_rand_double_range(machine->random, -0.02, 0.02);
  if (machine->noise & DRIFT)
    time *= exp(machine->wander + 0.3 * sin(machine->clock++ / 25.0));
  if (!machine->burst_left && g_rand_double(machine->random) < 0.03)
    machine->burst_left = g_rand_int_range(machine->random, 1, 12);
  if (machine->burst_left && machine->burst_left-- && machine->noise & BURSTS)
    time *= g_rand_double_range(machine->random, 1.5, 3);
  if (machine->noise & HEAVY_TAILS)
    time *= 0.98 + 0.02 / (1 - g_rand_double(machine->random));
  return time;
}

enum { TRIALS = 2000 };

struct tally {
  int verdicts[VERDICT_NO_DIFFERENCE + 1], covered, stopped_early;
};

static struct tally run_trials(unsigned noise, double true_ratio, size_t rounds, double precision) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  struct machine machine = {.random = random, .noise = noise, .true_ratio = true_ratio};
  struct tally tally = {0};
  for (int trial = 0; trial < TRIALS; trial++) {
    struct timings timings = bench_run(&(struct bench_plan){2, rounds, 0, simulate, &machine, precision});
    struct comparison result = timings_compare(&timings, 1, 0);
    tally.verdicts[result.verdict]++;
    tally.covered += result.low <= true_ratio && true_ratio <= result.high;
    tally.stopped_early += timings.rounds < rounds;
    if (timings.rounds < rounds)
      assert_true(result.high <= result.ratio * (1 + precision) &&
                  result.low >= result.ratio * (1 - precision));
    timings_clear(&timings);
  }
  print_message("noise %u, ratio %.2f, %zu rounds, precision %.2f: %.1f%% differ, %.1f%% covered, %.0f%% "
                "stopped early\n",
                noise, true_ratio, rounds, precision,
                100 - 100.0 * tally.verdicts[VERDICT_NO_DIFFERENCE] / (double)TRIALS,
                100.0 * tally.covered / (double)TRIALS, 100.0 * tally.stopped_early / (double)TRIALS);
  return tally;
}

TEST(equal_commands_seldom_differ_and_intervals_cover) {
  static const unsigned noises[] = {DRIFT, BURSTS, HEAVY_TAILS, ALL_NOISE};
  for (size_t i = 0; i < G_N_ELEMENTS(noises); i++)
    for (int stops_early = 0; stops_early < 2; stops_early++) {
      size_t rounds = stops_early ? 100 : 40;
      struct tally equal = run_trials(noises[i], 1, rounds, 0.04 * stops_early);
      assert_in_range(equal.verdicts[VERDICT_NO_DIFFERENCE], TRIALS * 95 / 100, TRIALS);
      assert_int_equal(equal.stopped_early > 0, stops_early);
      assert_in_range(run_trials(noises[i], 1.05, rounds, 0.04 * stops_early).covered, TRIALS * 93 / 100,
                      TRIALS);
    }
}

TEST(a_real_difference_is_found) {
  assert_in_range(run_trials(ALL_NOISE, 0.9, 80, 0).verdicts[VERDICT_FASTER], TRIALS * 95 / 100, TRIALS);
  assert_in_range(run_trials(ALL_NOISE, 1.1, 80, 0).verdicts[VERDICT_SLOWER], TRIALS * 95 / 100, TRIALS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(intervals_are_the_tabulated_order_statistics),
      cmocka_unit_test(equal_commands_seldom_differ_and_intervals_cover),
      cmocka_unit_test(a_real_difference_is_found),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
