// Typed shorthand for GLib's arrays.
#pragma once

#include <glib.h>

#define array_new(type) g_array_new(FALSE, TRUE, sizeof(type))
#define array_items(array, type) ((type *)(void *)(array)->data)
#define array_add(array, type, ...) g_array_append_vals(array, &(type){__VA_ARGS__}, 1)

// The result of a comparison function.
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
