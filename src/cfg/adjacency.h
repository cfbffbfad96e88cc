// For each node, the edges that start or end there.
#pragma once

#include "cfg/cfg.h"

struct adjacency {
  uint32_t *starts; // node i's edges are edges[starts[i]] up to edges[starts[i + 1]]
  uint32_t *edges;  // indices; an edge from a node to itself is left out
};

struct adjacency adjacency_of(const struct edge *edges, uint32_t edge_count, uint32_t node_count);
void adjacency_clear(struct adjacency *adjacency);

// NOLINTBEGIN(bugprone-macro-parentheses): an argument is declared
#define adjacency_for(index, adjacency, node)                                                                \
  for (const uint32_t *index = (adjacency)->edges + (adjacency)->starts[node],                               \
                      *index##_end = (adjacency)->edges + (adjacency)->starts[(node) + 1];                   \
       index < index##_end; index++)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint32_t edge_other_end(const struct edge *edge, uint32_t node) {
  return edge->from ^ edge->to ^ node;
}
