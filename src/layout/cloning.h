// Path cloning: gives a hot path through a join its own copy of the blocks, where that lets more jumps fall
// through.
#pragma once

#include "cfg/paths.h"
#include "layout/blocks.h"

// The count from which a block is hot enough to start a cloned path.
uint64_t cloning_threshold(const struct cfg *cfg, const struct cloning_options *options);

// Adds clones to the graph, and replaces `*order` with that of the new graph, if this raises the score by
// more than the copies cost. `paths` holds struct path.
void clone_paths(const struct address_map *map, struct graph *graph, const GPtrArray *paths,
                 uint64_t threshold, const struct layout_options *options, struct block_order *order);
