// Counts keyed by two 64-bit numbers, in a flat open-addressed table. A zeroed struct is an empty table.
#pragma once

#include <glib.h>
#include <stdint.h>

struct pair_count {
  uint64_t from, to, count;
};

struct pair_counts {
  struct pair_count *slots; // a count of zero marks a free slot
  size_t capacity, size;
};

static inline uint64_t saturating_add(uint64_t a, uint64_t b) {
  return a + b < a ? UINT64_MAX : a + b;
}

// Visits every pair, in no certain order.
// NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared
#define pair_counts_for(pair, counts)                                                                        \
  for (size_t pair##_slot = 0; pair##_slot < (counts)->capacity; pair##_slot++)                              \
    for (const struct pair_count *pair = &(counts)->slots[pair##_slot]; pair && pair->count; pair = NULL)
// NOLINTEND(bugprone-macro-parentheses)

void pair_counts_add(struct pair_counts *counts, uint64_t from, uint64_t to, uint64_t count);
uint64_t pair_counts_get(const struct pair_counts *counts, uint64_t from, uint64_t to);

// Moves the counts of `more` into `sum`, each multiplied by `weight` and rounded up.
void pair_counts_absorb(struct pair_counts *sum, struct pair_counts *more, double weight);

// An array of struct pair_count, ordered by `from` and then `to`.
GArray *pair_counts_sorted(const struct pair_counts *counts);

void pair_counts_clear(struct pair_counts *counts);
