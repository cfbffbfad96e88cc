#include "layout/placement.h"

#include "base/arrays.h"
#include "layout/function_order.h"

// Where a hot node is: in which chain, and how far into it.
struct spot {
  uint32_t chain, offset;
};

struct placer {
  const struct address_map *map;
  GArray *chains, *first_clusters; // struct chain_node, and a guint for each and for the end
  GArray *edges, *sites;
  struct spot **spots; // by function in the map, for each node
};

static void add_cluster(struct placer *placer, const struct cluster *cluster) {
  const struct graph *graph = cluster->function->graph;
  if (!placer->spots[graph->function]) {
    placer->spots[graph->function] = g_new(struct spot, graph->nodes->len);
    memset(placer->spots[graph->function], 0xff, graph->nodes->len * sizeof(struct spot));
  }
  struct chain_node *chain = &array_items(placer->chains, struct chain_node)[placer->chains->len - 1];
  array_for (const uint32_t, node, cluster->nodes) {
    uint32_t size = node_block(placer->map, graph, *node)->size;
    placer->spots[graph->function][*node] = (struct spot){placer->chains->len - 1, chain->size + size / 2};
    chain->size += size;
    chain->count += (double)graph_node(graph, *node)->count;
  }
}

static void add_edge(struct placer *placer, struct spot from, struct spot to, uint64_t count) {
  if (from.chain == to.chain || from.chain == NO_NODE)
    return;
  array_add(placer->edges, struct edge, from.chain, to.chain, count);
  g_array_append_val(placer->sites, from.offset);
}

static void add_edges(struct placer *placer, const struct function_layout *function) {
  const struct spot *spots = placer->spots[function->graph->function];
  array_for (const struct edge, call, function->graph->calls)
    if (placer->spots[call->to])
      add_edge(placer, spots[call->from], placer->spots[call->to][0], call->count);
  if (function->clusters->len > 1)
    array_for (const struct edge, edge, function->graph->edges)
      add_edge(placer, spots[edge->from], spots[edge->to], edge->count);
}

void place_clusters(struct layout *layout, const GArray *chain_starts, const struct layout_options *options) {
  const struct address_map *map = layout->cfg->map;
  g_autoptr(GPtrArray) clusters = layout->clusters;
  g_autoptr(GArray) chains = array_new(struct chain_node), first_clusters = array_new(guint),
                    edges = array_new(struct edge), sites = array_new(uint32_t);
  g_autofree struct spot **spots = g_new0(struct spot *, map->function_count);
  struct placer placer = {map, chains, first_clusters, edges, sites, spots};
  for (guint i = 0; i < clusters->len; i++) {
    if (!i || !chain_starts || array_items(chain_starts, bool)[i]) {
      array_add(chains, struct chain_node, .glued_to = NO_NODE);
      g_array_append_val(first_clusters, i);
    }
    add_cluster(&placer, clusters->pdata[i]);
  }
  g_array_append_val(first_clusters, clusters->len);
  array_for (const struct function_layout, function, layout->functions)
    if (function->clusters->len)
      add_edges(&placer, function);

  struct call_graph graph = {
      {array_items(chains, struct chain_node), array_items(edges, struct edge), chains->len, edges->len},
      array_items(sites, uint32_t)};
  g_autofree uint32_t *order = g_new(uint32_t, chains->len);
  if (options->call_chains == CHOICE_YES)
    order_by_call_chains(&graph, (uint64_t)options->max_cluster_bytes, order);
  else
    order_by_cache_sort(&graph, order);
  layout->clusters = g_ptr_array_sized_new(clusters->len);
  const guint *firsts = array_items(first_clusters, guint);
  for (guint i = 0; i < chains->len; i++)
    for (guint k = firsts[order[i]]; k < firsts[order[i] + 1]; k++)
      g_ptr_array_add(layout->clusters, clusters->pdata[k]);
  for (uint32_t i = 0; i < map->function_count; i++)
    g_free(spots[i]);
}
