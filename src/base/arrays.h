// Typed shorthand for GLib's arrays.
#pragma once

#include <glib.h>

#define array_new(type) g_array_new(FALSE, TRUE, sizeof(type))
#define array_items(array, type) ((type *)(void *)(array)->data)
#define array_add(array, type, ...) g_array_append_vals(array, &(type){__VA_ARGS__}, 1)

// An array that calls `clear` on each item that it drops.
#define array_new_owning(type, clear) array_with_clear(array_new(type), clear)

static inline GArray *array_with_clear(GArray *array, GDestroyNotify clear) {
  g_array_set_clear_func(array, clear);
  return array;
}

// Visits the items that the array has at the start. It must not grow meanwhile.
// NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared
#define array_for(type, item, array)                                                                         \
  for (type *item = array_items(array, type), *item##_end = item ? item + (array)->len : NULL;               \
       item != item##_end; item++)
// NOLINTEND(bugprone-macro-parentheses)

// The result of a comparison function.
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
