// Sorting by address, in linear time. qsort spends most of its time calling the comparison.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sort_key {
  uint64_t key;
  uint32_t index;
};

// Equal keys keep their order.
void sort_keys(struct sort_key *keys, size_t count);
