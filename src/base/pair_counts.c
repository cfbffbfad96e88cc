#include "base/pair_counts.h"

#include "base/arrays.h"
#include "base/sort.h"

#include <math.h>
#include <stdlib.h>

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

static int by_target(const void *left, const void *right) {
  return COMPARE(((const struct pair_count *)left)->to, ((const struct pair_count *)right)->to);
}

GArray *pair_counts_sorted(const struct pair_counts *counts) {
  g_autofree struct sort_key *keys = g_new(struct sort_key, counts->size);
  guint size = 0;
  pair_counts_for (pair, counts)
    keys[size++] = (struct sort_key){pair->from, (uint32_t)(pair - counts->slots)};
  sort_keys(keys, size);
  GArray *sorted = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(struct pair_count)), size);
  struct pair_count *pairs = array_items(sorted, struct pair_count);
  for (guint i = 0; i < size; i++)
    pairs[i] = counts->slots[keys[i].index];
  for (guint first = 0, end = 1; first < size; first = end++) {
    while (end < size && pairs[end].from == pairs[first].from)
      end++;
    if (end - first > 1)
      qsort(pairs + first, end - first, sizeof *pairs, by_target);
  }
  return sorted;
}

void pair_counts_clear(struct pair_counts *counts) {
  g_free(counts->slots);
  *counts = (struct pair_counts){0};
}
