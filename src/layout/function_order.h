// Orders hot functions so that callers and callees share pages and cache lines.
#pragma once

#include "layout/chains.h"

struct call_graph {
  struct chain_graph functions; // a node's count is the sum of its blocks'; a pair may have several edges
  const uint32_t *sites;        // for each edge, how far into the caller the call is
};

// Each fills `order` with every node.
void order_by_call_chains(const struct call_graph *graph, uint64_t max_cluster_bytes, uint32_t *order);
void order_by_cache_sort(const struct call_graph *graph, uint32_t *order);
