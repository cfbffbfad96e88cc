// Orders the nodes of a graph by merging chains greedily. What a merge is worth is up to the caller: this
// serves for the blocks of a function and for the functions of a binary.
#pragma once

#include "cfg/adjacency.h"

#define NO_NODE UINT32_MAX

struct chain_node {
  uint32_t size;
  uint32_t glued_to; // the node that must follow this one, or NO_NODE; these form no cycle
  double count;
};

struct chain_graph {
  const struct chain_node *nodes;
  const struct edge *edges;
  uint32_t node_count, edge_count;
};

// Ranks and offsets rise along a chain, from any start.
struct link {
  uint32_t chain, previous, next;
  int32_t rank;
  int64_t offset;
};

struct chain {
  uint32_t head, tail; // `head` is NO_NODE once merged into another
  uint32_t length, degree;
  uint32_t changed_at;
  int64_t size;
  double count;
};

struct chains {
  const struct chain_graph *graph;
  struct adjacency adjacency;
  struct link *links;   // by node
  struct chain *chains; // by a node that was once its head
};

// Chain S may be cut in two, S1 and S2, which are then arranged with the other chain, U.
enum piece { S1, S2, U, PIECES };

struct merge {
  double gain;
  uint32_t s, u;
  uint32_t cut; // the first node of S2, or NO_NODE
  uint8_t order[PIECES];
};

// Improves `*best`, which starts with a gain of 0, by merges of two chains. `between` has the edges that join
// them.
typedef void merge_search(const struct chains *chains, uint32_t a, uint32_t b, const uint32_t *between,
                          uint32_t count, struct merge *best, const void *context);

// Merges until nothing gains, and fills `order` with every node: the chain of node `first`, unless that is
// NO_NODE, and then the densest. If `starts` is not NULL, it tells for each place whether a chain starts
// there.
void chains_order(const struct chain_graph *graph, merge_search *search, const void *context, uint32_t first,
                  uint32_t *order, bool *starts);

static inline int64_t chain_offset(const struct chains *chains, uint32_t node) {
  return chains->links[node].offset - chains->links[chains->chains[chains->links[node].chain].head].offset;
}
