// Dividing two times from the same round cancels the machine's drift. The median of those ratios ignores
// bursts, and its interval needs no assumption about the noise: each ratio falls below the true median with
// probability 1/2, so the number that do is binomial, and two order statistics bracket the median.
#include "bench/statistics.h"

#include "base/arrays.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *left, const void *right) {
  return COMPARE(*(const double *)left, *(const double *)right);
}

double median(const double *values, size_t count) {
  g_autofree double *sorted = g_memdup2(values, count * sizeof *values);
  qsort(sorted, count, sizeof *sorted, compare_doubles);
  return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

// How many values at each end lie outside the interval.
static size_t values_outside(size_t count, double risk) {
  double log_term = -(double)count * M_LN2, tail = exp(log_term);
  for (size_t outside = 0;; outside++) {
    log_term += log((double)(count - outside) / (double)(outside + 1));
    tail += exp(log_term);
    if (tail > risk / 2)
      return outside;
  }
}

struct comparison compare_paired(const double *times, const double *reference, size_t rounds, double risk) {
  g_assert(rounds >= MIN_ROUNDS);
  g_autofree double *ratios = g_new(double, rounds);
  for (size_t i = 0; i < rounds; i++)
    ratios[i] = times[i] / reference[i];
  qsort(ratios, rounds, sizeof *ratios, compare_doubles);

  size_t outside = values_outside(rounds, risk);
  return comparison_of(median(ratios, rounds), ratios[outside], ratios[rounds - 1 - outside],
                       times == reference);
}

struct comparison comparison_of(double ratio, double low, double high, bool is_reference) {
  struct comparison result = {ratio, low, high, VERDICT_NO_DIFFERENCE};
  if (is_reference)
    result.verdict = VERDICT_REFERENCE;
  else if (result.high < 1)
    result.verdict = VERDICT_FASTER;
  else if (result.low > 1)
    result.verdict = VERDICT_SLOWER;
  return result;
}

const char *verdict_name(enum verdict verdict) {
  static const char *const names[] = {"reference", "faster", "slower", "no difference"};
  return names[verdict];
}

json_t *comparison_json(struct comparison comparison) {
  return json_pack("{s:f,s:f,s:f,s:s}", "ratio", comparison.ratio, "low", comparison.low, "high",
                   comparison.high, "verdict", verdict_name(comparison.verdict));
}
