// A block ID means something only in the code that it was given for. A function's shape is a hash of its
// blocks' IDs, sizes and kinds, and a stored layout is kept only for functions that still have their shape.
#pragma once

#include "layout/layout.h"
#include "layout/stored.h"

// A line for each function that has a layout: its shape, the bytes of it that ran, and its name.
GPtrArray *shapes_of(const struct layout *layout);

typedef void shape_visitor(const char *name, double work, bool fits, void *context);

// Takes the functions that do not fit `map` out of the layout, and gives the rest their present names. With
// no `shapes`, a function fits if it has the blocks that the layout names. Returns false if the shapes are
// not those of this layout.
bool shapes_fit(struct stored_layout *layout, const GPtrArray *shapes, const struct address_map *map,
                shape_visitor *visit, void *context);
