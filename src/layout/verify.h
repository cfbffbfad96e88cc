// Reads back from a binary whether it has the layout that was asked for.
#pragma once

#include "layout/stored.h"

struct layout_match {
  uint32_t functions;
  uint32_t blocks_as_asked;   // functions whose hot part has exactly the blocks asked for, in order
  uint32_t placed_as_asked;   // functions that follow the one before them in the layout
  uint32_t split;             // functions with a cold part
  uint32_t cloned_paths;      // in the functions that are as asked
  const char *first_mismatch; // the name of a function that is not as asked, or NULL
};

// `result` is the address map of the binary that was linked with the layout.
struct layout_match layout_verify(const struct stored_layout *layout, const struct address_map *result);
