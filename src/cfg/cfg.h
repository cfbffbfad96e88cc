// The weighted control-flow graphs of a binary: branch addresses turned into counts on the blocks of its
// address map.
#pragma once

#include "elf/address_map.h"
#include "input/branches.h"

struct node {
  uint32_t block; // an index into the map's blocks
  uint32_t clone; // 0, or the number of this clone of the block
  uint64_t count;
  uint64_t entered; // by calls or by unwinding
};

struct edge {
  uint32_t from, to;
  uint64_t count;
};

// A function's nodes are its blocks in the map's order, so node 0 is the entry, and then any clones.
struct graph {
  uint32_t function;
  GArray *nodes;
  GArray *edges;       // between nodes, sorted, each pair once
  GArray *calls;       // struct edge from a node to a function's index, likewise
  uint32_t *node_of;   // NULL, or for each block its node: a binary built with clones has IDs that repeat
  GPtrArray *clonings; // NULL, or arrays of nodes: a predecessor, then the path that was cloned for it
};

struct cfg_statistics {
  uint64_t jumps, calls, returns, unwinds, branches_away, stray_branches;
  uint64_t ranges, impossible_ranges, inferred_fall_throughs;
};

struct cfg {
  const struct address_map *map;
  struct graph **graphs; // by function; NULL for one that never ran
  struct cfg_statistics statistics;
};

// Stops the program if the branches cannot have come from this binary.
struct cfg *cfg_build(const struct address_map *map, const struct branches *branches);

void cfg_free(struct cfg *cfg);
typedef struct cfg cfg_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cfg_t, cfg_free)

// Makes a graph with no counts if the function has none.
struct graph *cfg_graph(struct cfg *cfg, uint32_t function);

void graph_clear(struct graph *graph);

// Orders struct edge by source, then target.
int edges_compare(const void *left, const void *right);

// Sorts an array of struct edge, adds up equal pairs, and drops those with no count.
void edges_normalize(GArray *edges);

// The sum of the nodes' counts.
double graph_count(const struct graph *graph);

static inline struct node *graph_node(const struct graph *graph, uint32_t index) {
  return (struct node *)(void *)graph->nodes->data + index;
}

static inline uint32_t graph_node_of(const struct graph *graph, uint32_t block) {
  uint32_t index = block - graph_node(graph, 0)->block;
  return graph->node_of ? graph->node_of[index] : index;
}

// Whether the node is a repeat of an ID, whose counts have gone to the first.
static inline bool graph_is_repeat(const struct graph *graph, uint32_t index) {
  return !graph_node(graph, index)->clone && graph_node_of(graph, graph_node(graph, index)->block) != index;
}
