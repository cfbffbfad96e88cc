#include "base/pair_counts.h"

#include "base/arrays.h"

enum { INITIAL_CAPACITY = 64 };

static struct pair_count *find_slot(const struct pair_counts *counts, uint64_t from, uint64_t to) {
  uint64_t hash = (from * 0x9e3779b97f4a7c15U + to) * 0xd6e8feb86659fd93U;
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
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i].count)
      *find_slot(counts, old.slots[i].from, old.slots[i].to) = old.slots[i];
  g_free(old.slots);
}

void pair_counts_add(struct pair_counts *counts, uint64_t from, uint64_t to, uint64_t count) {
  if (!count)
    return;
  if (2 * counts->size >= counts->capacity)
    grow(counts);
  struct pair_count *slot = find_slot(counts, from, to);
  counts->size += !slot->count;
  uint64_t sum = slot->count + count;
  *slot = (struct pair_count){from, to, sum < count ? UINT64_MAX : sum};
}

uint64_t pair_counts_get(const struct pair_counts *counts, uint64_t from, uint64_t to) {
  return counts->size ? find_slot(counts, from, to)->count : 0;
}

static int compare_pairs(const void *left, const void *right) {
  const struct pair_count *a = left, *b = right;
  return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

GArray *pair_counts_sorted(const struct pair_counts *counts) {
  GArray *pairs = g_array_sized_new(FALSE, FALSE, sizeof(struct pair_count), (guint)counts->size);
  for (size_t i = 0; i < counts->capacity; i++)
    if (counts->slots[i].count)
      g_array_append_val(pairs, counts->slots[i]);
  g_array_sort(pairs, compare_pairs);
  return pairs;
}

void pair_counts_clear(struct pair_counts *counts) {
  g_free(counts->slots);
  *counts = (struct pair_counts){0};
}
