// The sequences of nodes that run through a function's hot joins, as a tree. The root's children are the
// blocks that lead into a join, theirs are the joins, and so on along each path.
#pragma once

#include "cfg/cfg.h"
#include "cfg/paths.h"

struct path_step {
  uint32_t node, depth;
  uint32_t parent, first_child, next_sibling; // 0, the root, stands for none
  double count, onward_count;                 // of the path up to here, and of its children together
};

// An array of struct path_step. A join is a block of at least `threshold` that two others lead to.
GArray *path_tree_build(const struct graph *graph, const GPtrArray *paths, uint64_t threshold);
