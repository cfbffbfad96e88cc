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
    struct comparison result = compare_paired(times, ones, rounds);
    assert_true(result.low == table[row].low && result.high == table[row].high);
    assert_true(result.ratio == (double)(rounds + 1) / 2);
  }
}

struct machine {
  GRand *random;
  double true_ratio, clock;
};

// Slow drift, noise of up to 10%, and a burst in one run of twenty.
static double simulate(size_t candidate, G_GNUC_UNUSED bool warm_up, void *context) {
  struct machine *machine = context;
  double drift = 1 + 0.3 * sin(machine->clock++ / 25);
  double burst = g_rand_double(machine->random) < 0.05 ? 3 : 1;
  return (candidate ? machine->true_ratio : 1) * drift * burst * g_rand_double_range(machine->random, 1, 1.1);
}

enum { TRIALS = 1000, ROUNDS = 40 };

static int count_verdicts(double true_ratio, enum verdict verdict, int *covered) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  struct machine machine = {random, true_ratio, 0};
  int count = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    struct timings timings = bench_run(&(struct bench_plan){2, ROUNDS, 0, simulate, &machine});
    struct comparison result = timings_compare(&timings, 1, 0);
    count += result.verdict == verdict;
    *covered += result.low <= true_ratio && true_ratio <= result.high;
    timings_clear(&timings);
  }
  return count;
}

TEST(equal_commands_seldom_differ) {
  int covered = 0;
  assert_in_range(count_verdicts(1, VERDICT_NO_DIFFERENCE, &covered), 950, TRIALS);
}

TEST(a_real_difference_is_found_and_covered) {
  int covered = 0;
  assert_in_range(count_verdicts(0.9, VERDICT_FASTER, &covered), 990, TRIALS);
  assert_in_range(covered, 940, TRIALS);
  assert_in_range(count_verdicts(1.1, VERDICT_SLOWER, &covered), 990, TRIALS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(intervals_are_the_tabulated_order_statistics),
      cmocka_unit_test(equal_commands_seldom_differ),
      cmocka_unit_test(a_real_difference_is_found_and_covered),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
