// Orders the blocks of one function so that hot jumps fall through or stay short.
#pragma once

#include <stdint.h>

struct tsp_node {
  uint32_t size;
  uint64_t count;
};

struct tsp_edge {
  uint32_t from, to;
  uint64_t count;
};

// Node 0 is the entry.
struct tsp_graph {
  const struct tsp_node *nodes;
  const struct tsp_edge *edges;
  uint32_t node_count, edge_count;
};

// Fills `order` with every node, the entry first.
void ext_tsp_order(const struct tsp_graph *graph, uint32_t *order);
