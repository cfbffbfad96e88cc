// Orders hot functions so that callers and callees share pages and cache lines.
#pragma once

#include "base/pair_counts.h"

struct call_node {
  uint64_t size;
  double count; // how often its blocks ran, summed
};

// `calls` is an array of struct pair_count from caller to callee, each pair once. Fills `order` with every
// node.
void function_order(const struct call_node *nodes, uint32_t node_count, const GArray *calls, uint32_t *order);
