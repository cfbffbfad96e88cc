#include "base/pair_counts.h"

#include "base/arrays.h"

#include <math.h>

enum { INITIAL_CAPACITY = 64 };

static struct pair_count *find_slot(const struct pair_counts *counts, uint64_t from, uint64_t to) {
  // The capacity is mixed in: filling one table in the slot order of another would pile up at its start.
  uint64_t hash =
      (from * 0x9e3779b97f4a7c15U + to) * (0xd6e8feb86659fd93U + counts->capacity * 0x2545f4914f6cdd1dU);
  for (size_t i = hash >> 32;; i++) {
    struct pair_count *slot = &counts->slots[i & (counts->capacity - 1)];
    if ((slot->from == from && slot->to == to) || !slot->count)
      return slot;
  }
}

static void grow(struct pair_counts *counts) {
  struct pair_counts old = *counts;
  counts->capacity = old.capacity ? 2 * old.capacity : INITIAL_CAPACITY;
  counts->slots = g_new0(struct pair_count, counts->capacity);
  pair_counts_for (pair, &old)
    *find_slot(counts, pair->from, pair->to) = *pair;
  g_free(old.slots);
}

void pair_counts_add(struct pair_counts *counts, uint64_t from, uint64_t to, uint64_t count) {
  if (!count)
    return;
  if (3 * counts->size >= 2 * counts->capacity)
    grow(counts);
  struct pair_count *slot = find_slot(counts, from, to);
  counts->size += !slot->count;
  *slot = (struct pair_count){from, to, saturating_add(slot->count, count)};
}

uint64_t pair_counts_get(const struct pair_counts *counts, uint64_t from, uint64_t to) {
  return counts->size ? find_slot(counts, from, to)->count : 0;
}

static uint64_t weighted(uint64_t count, double weight) {
  double product = ceil((double)count * weight);
  return weight == 1 ? count : product < (double)UINT64_MAX ? (uint64_t)product : UINT64_MAX;
}

void pair_counts_absorb(struct pair_counts *sum, struct pair_counts *more, double weight) {
  if (!sum->capacity && weight == 1) {
    *sum = *more;
    *more = (struct pair_counts){0};
  }
  pair_counts_for (pair, more)
    pair_counts_add(sum, pair->from, pair->to, weighted(pair->count, weight));
  pair_counts_clear(more);
}

static int compare_pairs(const void *left, const void *right) {
  const struct pair_count *a = left, *b = right;
  return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

GArray *pair_counts_sorted(const struct pair_counts *counts) {
  GArray *pairs = g_array_sized_new(FALSE, FALSE, sizeof(struct pair_count), (guint)counts->size);
  pair_counts_for (pair, counts)
    g_array_append_vals(pairs, pair, 1);
  g_array_sort(pairs, compare_pairs);
  return pairs;
}

void pair_counts_clear(struct pair_counts *counts) {
  g_free(counts->slots);
  *counts = (struct pair_counts){0};
}
