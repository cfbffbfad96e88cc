// The comparison of two commands that were timed in the same rounds.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

// With fewer rounds, even the least and the greatest ratio do not make a 95% interval.
enum { MIN_ROUNDS = 6 };

enum verdict { VERDICT_REFERENCE, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_NO_DIFFERENCE };

struct comparison {
  double ratio, low, high; // time relative to the reference, with its 95% interval
  enum verdict verdict;
};

double median(const double *values, size_t count);

// The chance that an interval misses.
#define RISK 0.05

// `rounds` must be enough for the risk: MIN_ROUNDS for one of 1 in 32, and one more for each halving.
struct comparison compare_paired(const double *times, const double *reference, size_t rounds, double risk);

struct comparison comparison_of(double ratio, double low, double high, bool is_reference);

const char *verdict_name(enum verdict verdict);
json_t *comparison_json(struct comparison comparison);
