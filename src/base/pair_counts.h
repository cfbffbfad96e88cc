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

void pair_counts_add(struct pair_counts *counts, uint64_t from, uint64_t to, uint64_t count);
uint64_t pair_counts_get(const struct pair_counts *counts, uint64_t from, uint64_t to);

// An array of struct pair_count, ordered by `from` and then `to`.
GArray *pair_counts_sorted(const struct pair_counts *counts);

void pair_counts_clear(struct pair_counts *counts);
