// The order of the blocks within one function.
#pragma once

#include "layout/options.h"

struct block_order {
  GArray *nodes;                    // uint32_t: the hot nodes in their new order, the entry first
  double score_before, score_after; // by Ext-TSP
};

struct block_order order_blocks(const struct address_map *map, const struct graph *graph,
                                const struct layout_options *options);

static inline const struct block *node_block(const struct address_map *map, const struct graph *graph,
                                             uint32_t node) {
  return &map->blocks[graph_node(graph, node)->block];
}

// Landing pads must share a section, so one hot pad makes them all hot.
bool has_hot_landing_pad(const struct address_map *map, const struct graph *graph);
