// A priority queue: the largest key comes first, and of equal keys the lowest ID. A zeroed struct is empty.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct heap_item {
  double key;
  uint32_t id, tag;
};

struct heap {
  struct heap_item *items;
  size_t size, capacity;
};

void heap_push(struct heap *heap, struct heap_item item);
struct heap_item heap_pop(struct heap *heap);
void heap_clear(struct heap *heap);
