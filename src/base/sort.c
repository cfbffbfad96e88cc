#include "base/sort.h"

#include <glib.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW_KEYS = 40 };

static void insertion_sort(struct sort_key *keys, size_t count) {
  for (size_t i = 1; i < count; i++) {
    struct sort_key moved = keys[i];
    size_t place = i;
    for (; place > 0 && keys[place - 1].key > moved.key; place--)
      keys[place] = keys[place - 1];
    keys[place] = moved;
  }
}

// A radix sort that skips the digits in which all keys agree.
void sort_keys(struct sort_key *keys, size_t count) {
  if (count <= FEW_KEYS) {
    insertion_sort(keys, count);
    return;
  }
  uint64_t differing = 0;
  for (size_t i = 0; i < count; i++)
    differing |= keys[i].key ^ keys[0].key;
  g_autofree struct sort_key *sorted = g_new(struct sort_key, count);
  for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
    if ((differing >> shift) % DIGITS == 0)
      continue;
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
      starts[(keys[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
      starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
      sorted[starts[(keys[i].key >> shift) % DIGITS]++] = keys[i];
    memcpy(keys, sorted, count * sizeof *keys);
  }
}
