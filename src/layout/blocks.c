#include "layout/blocks.h"

#include "base/arrays.h"
#include "layout/polish.h"

bool has_hot_landing_pad(const struct address_map *map, const struct graph *graph) {
  array_for (const struct node, node, graph->nodes)
    if (node->count && map->blocks[node->block].flags & BLOCK_IS_LANDING_PAD)
      return true;
  return false;
}

// An unreachable block is empty, and breaks exceptions if it opens the cold part. Alone there, its unwind
// entry hides that of the next code in lld's table. Ahead of a landing pad, LLVM may put the pad at offset 0,
// which means "no pad".
static bool stays_hot(const struct address_map *map, const struct graph *graph, uint32_t index,
                      uint32_t hot_flags) {
  const struct block *block = node_block(map, graph, index);
  return (graph_node(graph, index)->count || !index || block->flags & hot_flags ||
          block_is_unreachable(block)) &&
         !graph_is_repeat(graph, index);
}

struct block_order order_blocks(const struct address_map *map, const struct graph *graph,
                                const struct layout_options *options) {
  g_autofree struct chain_node *nodes = g_new(struct chain_node, graph->nodes->len);
  g_autofree uint32_t *hot = g_new(uint32_t, graph->nodes->len);
  g_autofree uint32_t *place_of = g_new(uint32_t, graph->nodes->len);
  g_autofree int64_t *offsets = g_new(int64_t, graph->nodes->len);
  uint32_t hot_flags = has_hot_landing_pad(map, graph) ? BLOCK_IS_LANDING_PAD : 0, count = 0;
  for (uint32_t i = 0; i < graph->nodes->len; i++) {
    if (!stays_hot(map, graph, i, hot_flags))
      continue;
    offsets[count] = (int64_t)(node_block(map, graph, i)->address & INT64_MAX >> 1);
    nodes[count] =
        (struct chain_node){node_block(map, graph, i)->size, NO_NODE, (double)graph_node(graph, i)->count};
    hot[count] = i;
    place_of[i] = count++;
  }
  g_autofree struct edge *edges = g_memdup2(graph->edges->data, graph->edges->len * sizeof *edges);
  for (guint i = 0; i < graph->edges->len; i++)
    edges[i] = (struct edge){place_of[edges[i].from], place_of[edges[i].to], edges[i].count};
  struct tsp_graph problem = {{nodes, edges, count, graph->edges->len}, graph->edges->len, 0};

  g_autoptr(tsp_scorer_t) scorer = tsp_scorer_new(&problem, &options->tsp);
  struct block_order result = {.nodes = g_array_set_size(array_new(uint32_t), count),
                               .score_before = tsp_score_offsets(scorer, offsets)};
  uint32_t *order = array_items(result.nodes, uint32_t);
  for (uint32_t i = 0; i < count; i++)
    order[i] = i;
  if (options->reorders_blocks && count > 2) {
    ext_tsp_glue(nodes, &problem);
    ext_tsp_order(scorer, order, NULL);
    if (options->tsp.cuts_chains)
      polish_order(&problem, scorer, order);
  }
  result.score_after = tsp_score_order(scorer, order);
  for (uint32_t i = 0; i < count; i++)
    order[i] = hot[order[i]];
  return result;
}
