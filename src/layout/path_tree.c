#include "layout/path_tree.h"

#include "base/arrays.h"

static uint32_t child_of(GArray *tree, struct pair_counts *children, uint32_t parent, uint32_t node) {
  uint32_t child = (uint32_t)pair_counts_get(children, parent, node);
  if (child)
    return child;
  child = tree->len;
  struct path_step *above = &array_items(tree, struct path_step)[parent];
  struct path_step step = {
      .node = node, .depth = above->depth + 1, .parent = parent, .next_sibling = above->first_child};
  above->first_child = child;
  g_array_append_val(tree, step);
  pair_counts_add(children, parent, node, child);
  return child;
}

GArray *path_tree_build(const struct graph *graph, const GPtrArray *paths, uint64_t threshold) {
  g_autofree uint32_t *ways_in = g_new0(uint32_t, graph->nodes->len);
  array_for (const struct edge, edge, graph->edges)
    ways_in[edge->to] +=
        edge->from != edge->to && edge->to && graph_node(graph, edge->to)->count >= threshold;

  GArray *tree = g_array_set_size(array_new(struct path_step), 1);
  struct pair_counts children = {0};
  for (guint i = 0; i < paths->len; i++) {
    const struct path *path = paths->pdata[i];
    for (uint32_t start = 0; start + 1 < path->length; start++) {
      if (ways_in[graph_node_of(graph, path->blocks[start + 1])] < 2)
        continue;
      uint32_t step = 0;
      for (uint32_t k = start; k < path->length; k++)
        step = child_of(tree, &children, step, graph_node_of(graph, path->blocks[k]));
      struct path_step *steps = array_items(tree, struct path_step);
      steps[step].count += path->count;
      steps[steps[step].parent].onward_count += path->count;
    }
  }
  pair_counts_clear(&children);
  return tree;
}
