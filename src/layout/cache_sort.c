// Cache-directed sort (Pupyrev, as in BOLT and lld). Two chains are joined if that shortens the calls between
// them, or if it packs hot code so that fewer of its entries fall out of a small LRU cache such as the TLB.
// The gain is taken for each byte of the smaller chain, so that short hot functions are placed first.
#include "layout/function_order.h"

#include <math.h>

enum { CACHE_ENTRY_BYTES = 2048, CACHE_ENTRY_DOUBLINGS = 4, MAX_CHAIN_FUNCTIONS = 128 };
static const double FREQUENCY_SCALE = 0.25, ZERO_DISTANCE = 0.1, MIN_GAIN = 1e-9;

struct sorter {
  const struct call_graph *graph;
  double total_count, far_nearness;
};

static double nearness(double distance) {
  return 1 / sqrt(sqrt(MAX(distance, ZERO_DISTANCE)));
}

// An entry is gone if none of the last 16 uses was of it.
static double misses(const struct sorter *sorter, double count, int64_t size) {
  double chance = 1 - count / (double)MAX(size, 1) * (double)CACHE_ENTRY_BYTES / sorter->total_count;
  chance = MAX(chance, 0);
  for (int i = 0; i < CACHE_ENTRY_DOUBLINGS; i++)
    chance *= chance;
  return count * chance;
}

static double distance_gain(const struct sorter *sorter, const struct chains *chains, uint32_t first,
                            const uint32_t *between, uint32_t count) {
  double gain = 0;
  for (uint32_t i = 0; i < count; i++) {
    const struct edge *call = &chains->graph->edges[between[i]];
    int64_t distance =
        chain_offset(chains, call->to) - chain_offset(chains, call->from) - sorter->graph->sites[between[i]];
    distance +=
        chains->links[call->from].chain == first ? chains->chains[first].size : -chains->chains[first].size;
    gain += (double)call->count * (nearness(fabs((double)distance)) - sorter->far_nearness);
  }
  return gain;
}

static void search(const struct chains *chains, uint32_t a, uint32_t b, const uint32_t *between,
                   uint32_t count, struct merge *best, const void *context) {
  const struct chain *x = &chains->chains[a], *y = &chains->chains[b];
  if (x->length + y->length > MAX_CHAIN_FUNCTIONS)
    return;
  double saved = misses(context, x->count, x->size) + misses(context, y->count, y->size) -
                 misses(context, x->count + y->count, x->size + y->size);
  for (int swapped = 0; swapped <= 1; swapped++) {
    uint32_t first = swapped ? b : a;
    double gain = (distance_gain(context, chains, first, between, count) + FREQUENCY_SCALE * saved) /
                  (double)MAX(MIN(x->size, y->size), 1);
    if (gain > best->gain + MIN_GAIN)
      *best = (struct merge){gain, first, a ^ b ^ first, NO_NODE, {S1, S2, U}};
  }
}

void order_by_cache_sort(const struct call_graph *graph, uint32_t *order) {
  // The model counts how often a function is entered or left, which its blocks' counts overstate.
  struct chain_graph functions = graph->functions;
  g_autofree struct chain_node *nodes = g_memdup2(functions.nodes, functions.node_count * sizeof *nodes);
  struct sorter sorter = {.graph = graph, .total_count = 1};
  double total_size = 0;
  for (uint32_t i = 0; i < functions.node_count; i++)
    nodes[i].count = 0;
  for (uint32_t i = 0; i < functions.edge_count; i++) {
    nodes[functions.edges[i].from].count += (double)functions.edges[i].count;
    nodes[functions.edges[i].to].count += (double)functions.edges[i].count;
  }
  for (uint32_t i = 0; i < functions.node_count; i++) {
    sorter.total_count += nodes[i].count;
    total_size += nodes[i].size;
  }
  sorter.far_nearness = nearness(total_size);
  functions.nodes = nodes;
  chains_order(&functions, search, &sorter, NO_NODE, order, NULL);
}
