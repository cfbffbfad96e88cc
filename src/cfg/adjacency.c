#include "cfg/adjacency.h"

struct adjacency adjacency_of(const struct edge *edges, uint32_t edge_count, uint32_t node_count) {
  struct adjacency adjacency = {g_new0(uint32_t, (size_t)node_count + 2),
                                g_new(uint32_t, 2 * (size_t)edge_count + 1)};
  // Each node's degree is put two places on, so that filling in moves every start to where it belongs.
  for (uint32_t i = 0; i < edge_count; i++)
    if (edges[i].from != edges[i].to) {
      adjacency.starts[edges[i].from + 2]++;
      adjacency.starts[edges[i].to + 2]++;
    }
  for (uint32_t i = 0; i < node_count; i++)
    adjacency.starts[i + 2] += adjacency.starts[i + 1];
  for (uint32_t i = 0; i < edge_count; i++)
    if (edges[i].from != edges[i].to) {
      adjacency.edges[adjacency.starts[edges[i].from + 1]++] = i;
      adjacency.edges[adjacency.starts[edges[i].to + 1]++] = i;
    }
  return adjacency;
}

void adjacency_clear(struct adjacency *adjacency) {
  g_free(adjacency->starts);
  g_free(adjacency->edges);
}
