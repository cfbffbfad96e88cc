// The weighted control-flow graph of a whole binary: branch addresses turned into counts on the blocks of
// its address map.
#pragma once

#include "elf/address_map.h"
#include "input/branches.h"

struct cfg {
  const struct address_map *map;
  uint64_t *block_counts; // by index into the map's blocks
  GArray *edges;          // struct pair_count of block indices within one function, sorted
  GArray *calls;          // struct pair_count from a block index to a function index, sorted
};

// Stops the program if the branches cannot have come from this binary.
struct cfg *cfg_build(const struct address_map *map, const struct branches *branches);

void cfg_free(struct cfg *cfg);
typedef struct cfg cfg_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cfg_t, cfg_free)

// The edges that leave the blocks of one function.
const struct pair_count *cfg_function_edges(const struct cfg *cfg, uint32_t function, size_t *count);
