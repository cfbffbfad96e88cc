#include "base/heap.h"

#include <glib.h>
#include <stdbool.h>

static bool precedes(const struct heap_item *a, const struct heap_item *b) {
  return (a->key > b->key) | ((a->key == b->key) & (a->id < b->id));
}

static void sift_up(struct heap *heap, size_t hole, struct heap_item item) {
  for (; hole > 0 && precedes(&item, &heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2)
    heap->items[hole] = heap->items[(hole - 1) / 2];
  heap->items[hole] = item;
}

void heap_push(struct heap *heap, struct heap_item item) {
  if (heap->size == heap->capacity) {
    heap->capacity = MAX(2 * heap->capacity, 64);
    heap->items = g_renew(struct heap_item, heap->items, heap->capacity);
  }
  sift_up(heap, heap->size++, item);
}

// The hole sinks to a leaf without a branch on the keys. The last item seldom has far to rise from there.
struct heap_item heap_pop(struct heap *heap) {
  struct heap_item top = heap->items[0], last = heap->items[--heap->size];
  size_t hole = 0;
  for (size_t child = 1; child < heap->size; hole = child, child = 2 * hole + 1) {
    child += (child + 1 < heap->size) & precedes(&heap->items[child + 1], &heap->items[child]);
    heap->items[hole] = heap->items[child];
  }
  sift_up(heap, hole, last);
  return top;
}

void heap_clear(struct heap *heap) {
  g_free(heap->items);
  *heap = (struct heap){0};
}
