// The comparison of two commands that were timed in the same rounds.
#pragma once

#include <jansson.h>
#include <stddef.h>

// With fewer rounds, even the least and the greatest ratio do not make a 95% interval.
enum { MIN_ROUNDS = 6 };

enum verdict { VERDICT_REFERENCE, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_NO_DIFFERENCE };

struct comparison {
  double ratio, low, high; // time relative to the reference, with its 95% interval
  enum verdict verdict;
};

double median(const double *values, size_t count);

// `rounds` is at least MIN_ROUNDS.
struct comparison compare_paired(const double *times, const double *reference, size_t rounds);

const char *verdict_name(enum verdict verdict);
json_t *comparison_json(struct comparison comparison);
