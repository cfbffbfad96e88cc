// Ext-TSP runs once more, on the hot blocks of all functions, with calls as edges. The fall-throughs that
// each function has won are glued first, so a function comes apart only where it has a taken branch anyway.
#include "layout/across.h"

#include "base/arrays.h"

struct origin {
  struct function_layout *function;
  uint32_t node;
};

struct whole {
  GArray *nodes, *origins, *edges;
  uint32_t **places; // by function in the map, for each node: where it is in `nodes`, or NO_NODE
};

static void add_function(struct whole *whole, const struct address_map *map,
                         struct function_layout *function) {
  const struct graph *graph = function->graph;
  const GArray *order = ((struct cluster *)function->clusters->pdata[0])->nodes;
  uint32_t *places = whole->places[graph->function] = g_new(uint32_t, graph->nodes->len);
  memset(places, 0xff, graph->nodes->len * sizeof *places);
  bool stays_whole = has_hot_landing_pad(map, graph);
  for (guint i = 0; i < order->len; i++) {
    uint32_t node = array_items(order, uint32_t)[i], size = node_block(map, graph, node)->size;
    places[node] = whole->nodes->len;
    // A part that has no bytes or never ran would only do harm.
    if (i && (stays_whole || !size || !graph_node(graph, node)->count))
      array_items(whole->nodes, struct chain_node)[places[node] - 1].glued_to = places[node];
    array_add(whole->nodes, struct chain_node, size, !size && i + 1 < order->len ? places[node] + 1 : NO_NODE,
              (double)graph_node(graph, node)->count);
    array_add(whole->origins, struct origin, function, node);
  }
  array_for (const struct edge, edge, graph->edges) {
    array_add(whole->edges, struct edge, places[edge->from], places[edge->to], edge->count);
    if (places[edge->to] == places[edge->from] + 1)
      array_items(whole->nodes, struct chain_node)[places[edge->from]].glued_to = places[edge->to];
  }
}

static void add_calls(struct whole *whole, const struct graph *graph) {
  const uint32_t *places = whole->places[graph->function];
  array_for (const struct edge, call, graph->calls)
    if (whole->places[call->to] && places[call->from] != NO_NODE)
      array_add(whole->edges, struct edge, places[call->from], whole->places[call->to][0], call->count);
}

static void cut_into_clusters(struct layout *layout, const struct whole *whole, const uint32_t *order,
                              const bool *starts, GArray *chain_starts) {
  struct cluster *cluster = NULL;
  for (guint i = 0; i < whole->nodes->len; i++) {
    const struct origin *origin = &array_items(whole->origins, struct origin)[order[i]];
    if (!cluster || starts[i] || cluster->function != origin->function || !origin->node) {
      cluster = origin->node ? cluster_add(origin->function, array_new(uint32_t))
                             : origin->function->clusters->pdata[0];
      g_array_set_size(cluster->nodes, 0);
      g_ptr_array_add(layout->clusters, cluster);
      g_array_append_val(chain_starts, starts[i]);
    }
    g_array_append_val(cluster->nodes, origin->node);
  }
}

GArray *order_across_functions(struct layout *layout, const struct layout_options *options) {
  const struct address_map *map = layout->cfg->map;
  g_autoptr(GArray) nodes = array_new(struct chain_node), origins = array_new(struct origin),
                    edges = array_new(struct edge);
  g_autofree uint32_t **places = g_new0(uint32_t *, map->function_count);
  struct whole whole = {nodes, origins, edges, places};
  array_for (struct function_layout, function, layout->functions)
    if (function->clusters->len)
      add_function(&whole, map, function);
  guint first_call = edges->len;
  array_for (const struct function_layout, function, layout->functions)
    if (function->clusters->len)
      add_calls(&whole, function->graph);

  struct tsp_graph graph = {
      {array_items(nodes, struct chain_node), array_items(edges, struct edge), nodes->len, edges->len},
      first_call,
      NO_NODE};
  g_autofree uint32_t *order = g_new(uint32_t, nodes->len);
  g_autofree bool *starts = g_new(bool, nodes->len);
  g_autoptr(tsp_scorer_t) scorer = tsp_scorer_new(&graph, &options->tsp);
  ext_tsp_order(scorer, order, starts);
  GArray *chain_starts = array_new(bool);
  cut_into_clusters(layout, &whole, order, starts, chain_starts);
  for (uint32_t i = 0; i < map->function_count; i++)
    g_free(places[i]);
  return chain_starts;
}
