// A block has one fall-through in and one out. If two hot paths cross in it, one of them pays for taken
// branches, which a copy of the shared blocks removes.
//
// A candidate is a predecessor and a path from a hot join. Laying out the function anew for each would be
// slow, so its gain is estimated nearby: the heaviest edges around the path are matched into fall-throughs,
// with and without the copy. The best candidates are applied in turn, and one real layout then decides on
// them all.
//
// A copy costs its bytes, and costs them again each time that the program changes between copy and original.
#include "layout/cloning.h"

#include "base/arrays.h"
#include "base/heap.h"
#include "layout/path_tree.h"

#include <math.h>
#include <stdlib.h>

// A neighbour with more edges is a switch, whose other edges say little about the path.
enum { MAX_RIVALS = 16 };

// Two clonings conflict if one changes the edge by which the other is entered.
enum use { UNUSED, CHANGED, ENTRY };

struct cloner {
  const struct address_map *map;
  const struct layout_options *options;
  const struct graph *graph; // as it was
  const struct path_step *tree;
  struct adjacency adjacency;
  struct edge *edges; // the graph's, with the counts that are left
  enum use *uses;
  bool has_landing_pads;
  struct graph result; // its edges are those of the clones
  uint32_t *clone_counts;
  GArray *moves, *before, *after;
};

// Some of an edge's count goes to an edge of a copy. The copies are numbered from the graph's node count.
struct move {
  uint32_t edge;
  struct edge copy;
};

struct candidate {
  uint32_t steps[MAX_PATH_BLOCKS]; // the predecessor, then the path
  uint64_t flows[MAX_PATH_BLOCKS]; // into each copy
  uint32_t length;
  double penalty;
};

static int compare_counts(const void *left, const void *right) {
  return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

uint64_t cloning_threshold(const struct cfg *cfg, const struct cloning_options *options) {
  g_autoptr(GArray) counts = array_new(uint64_t);
  for (uint32_t i = 0; i < cfg->map->function_count; i++)
    for (guint k = 0; cfg->graphs[i] && k < cfg->graphs[i]->nodes->len; k++)
      if (graph_node(cfg->graphs[i], k)->count)
        g_array_append_val(counts, graph_node(cfg->graphs[i], k)->count);
  g_array_sort(counts, compare_counts);
  return counts->len
             ? array_items(counts, uint64_t)[(counts->len - 1ULL) * (uint64_t)options->hot_percentile / 100]
             : 0;
}

static uint32_t find_edge(const struct cloner *cloner, uint32_t from, uint32_t to) {
  struct edge key = {from, to, 0};
  const struct edge *edge =
      bsearch(&key, cloner->edges, cloner->graph->edges->len, sizeof key, edges_compare);
  return edge ? (uint32_t)(edge - cloner->edges) : NO_NODE;
}

// What LLVM accepts. A call that may throw has labels, which cannot be copied. Where an empty block shares
// its address with the next, the profile cannot tell which of the two a jump went to.
static bool is_legal(const struct cloner *cloner, const struct candidate *candidate) {
  for (uint32_t i = 0; i < candidate->length; i++) {
    uint32_t node = cloner->tree[candidate->steps[i]].node;
    const struct block *block = node_block(cloner->map, cloner->graph, node);
    bool may_be_indirect = i + 1 == candidate->length && cloner->options->cloning.clones_indirect_branches;
    if (!block->size || (block->flags & BLOCK_BRANCHES_INDIRECTLY && !may_be_indirect) ||
        (i && cloner->has_landing_pads && block->flags & BLOCK_MAY_CALL))
      return false;
    for (uint32_t k = 0; k < i; k++)
      if (cloner->tree[candidate->steps[k]].node == node)
        return false;
  }
  const struct path_step *last = &cloner->tree[candidate->steps[candidate->length - 1]];
  return node_block(cloner->map, cloner->graph, last->node)->flags & BLOCK_RETURNS ||
         (last->onward_count > 0 &&
          last->onward_count >= cloner->options->cloning.min_flow_ratio * last->count);
}

// Shares out the flow into the copy of step i as the path's counts go on from there.
static bool plan_step(struct cloner *cloner, struct candidate *candidate, uint32_t i) {
  const struct path_step *step = &cloner->tree[candidate->steps[i]];
  uint32_t first_copy = cloner->graph->nodes->len - 1;
  for (uint32_t child = step->first_child; child; child = cloner->tree[child].next_sibling) {
    uint32_t edge = find_edge(cloner, step->node, cloner->tree[child].node);
    bool goes_on = i + 1 < candidate->length && candidate->steps[i + 1] == child;
    if (edge == NO_NODE || cloner->uses[edge] == ENTRY)
      return false;
    double share = floor((double)candidate->flows[i] * cloner->tree[child].count / step->onward_count);
    uint64_t count = share < (double)cloner->edges[edge].count ? (uint64_t)share : cloner->edges[edge].count;
    array_add(cloner->moves, struct move, edge,
              {first_copy + i, goes_on ? first_copy + i + 1 : cloner->tree[child].node, count});
    if (goes_on)
      candidate->flows[i + 1] = count;
  }
  const struct cloning_options *options = &cloner->options->cloning;
  double copied = (double)candidate->flows[i],
         total = MAX((double)graph_node(&cloner->result, step->node)->count, copied);
  candidate->penalty +=
      node_block(cloner->map, cloner->graph, step->node)->size *
      (options->byte_penalty + options->cache_penalty * copied * (total - copied) / MAX(total, 1));
  return copied > 0;
}

// Fills in the candidate that ends at a step of the tree, and its moves. Returns false if it cannot be
// applied.
static bool plan(struct cloner *cloner, uint32_t last, struct candidate *candidate) {
  *candidate = (struct candidate){.length = cloner->tree[last].depth};
  if (candidate->length < 2 || candidate->length > cloner->options->cloning.max_length + 1)
    return false;
  for (uint32_t step = last; step; step = cloner->tree[step].parent)
    candidate->steps[cloner->tree[step].depth - 1] = step;
  uint32_t predecessor = cloner->tree[candidate->steps[0]].node;
  uint32_t entry = find_edge(cloner, predecessor, cloner->tree[candidate->steps[1]].node);
  if (entry == NO_NODE || cloner->uses[entry] != UNUSED || !is_legal(cloner, candidate))
    return false;
  candidate->flows[1] = cloner->edges[entry].count;
  g_array_set_size(cloner->moves, 0);
  array_add(cloner->moves, struct move, entry, {predecessor, cloner->graph->nodes->len, candidate->flows[1]});
  for (uint32_t i = 1; i < candidate->length; i++)
    if (!plan_step(cloner, candidate, i))
      return false;
  return true;
}

static int by_falling_count(const void *left, const void *right) {
  const struct edge *a = left, *b = right;
  return a->count != b->count ? COMPARE(b->count, a->count) : edges_compare(a, b);
}

// The counts of the edges that could fall through, if the heaviest choose first.
static double matched_count(GArray *edges) {
  g_array_sort(edges, by_falling_count);
  struct edge *items = array_items(edges, struct edge);
  double total = 0;
  for (guint i = 0, matched = 0; i < edges->len; i++) {
    bool is_free = true;
    for (guint k = 0; k < matched; k++)
      is_free &= items[k].from != items[i].from && items[k].to != items[i].to &&
                 (items[k].from != items[i].to || items[k].to != items[i].from);
    if (is_free && items[i].from != items[i].to) {
      total += (double)items[i].count;
      items[matched++] = items[i];
    }
  }
  return total;
}

static void add_rivals(struct cloner *cloner, uint32_t node, bool outgoing) {
  if (cloner->adjacency.starts[node + 1] - cloner->adjacency.starts[node] > MAX_RIVALS)
    return;
  adjacency_for (index, &cloner->adjacency, node)
    if ((cloner->edges[*index].from == node) == outgoing)
      g_array_append_val(cloner->before, cloner->edges[*index]);
}

// An edge may be listed twice, which a matching does not mind.
static double estimate(struct cloner *cloner, const struct candidate *candidate) {
  g_array_set_size(cloner->before, 0);
  for (uint32_t i = 0; i < candidate->length; i++)
    add_rivals(cloner, cloner->tree[candidate->steps[i]].node, true);
  array_for (const struct move, move, cloner->moves) {
    g_array_append_val(cloner->before, cloner->edges[move->edge]);
    add_rivals(cloner, cloner->edges[move->edge].to, false);
  }
  g_array_append_vals(g_array_set_size(cloner->after, 0), cloner->before->data, cloner->before->len);
  array_for (const struct move, move, cloner->moves)
    array_for (struct edge, edge, cloner->after)
      edge->count -= edges_compare(edge, &cloner->edges[move->edge]) ? 0 : move->copy.count;
  array_for (const struct move, move, cloner->moves)
    g_array_append_val(cloner->after, move->copy);
  const struct tsp_parameters *weights = &cloner->options->tsp;
  return (matched_count(cloner->after) - matched_count(cloner->before)) *
             (double)(weights->fall_through_weight - weights->forward_weight) -
         candidate->penalty;
}

static void add_clone(struct cloner *cloner, uint32_t node, uint64_t count) {
  struct graph *result = &cloner->result;
  struct node *original = graph_node(result, node);
  double share = fmin((double)count / (double)MAX(original->count, 1), 1);
  original->count -= MIN(original->count, count);
  for (guint i = 0; i < cloner->graph->calls->len; i++) {
    struct edge *call = &array_items(result->calls, struct edge)[i];
    if (call->from != node)
      continue;
    uint64_t moved = share < 1 ? (uint64_t)((double)call->count * share) : call->count;
    call->count -= MIN(moved, call->count);
    array_add(result->calls, struct edge, result->nodes->len, call->to, moved);
  }
  array_add(result->nodes, struct node, .block = original->block, .clone = ++cloner->clone_counts[node],
            .count = count);
}

static void apply(struct cloner *cloner, const struct candidate *candidate) {
  uint32_t originals = cloner->graph->nodes->len, shift = cloner->result.nodes->len - originals;
  array_for (const struct move, move, cloner->moves) {
    cloner->edges[move->edge].count -= move->copy.count;
    array_add(cloner->result.edges, struct edge, move->copy.from + (move->copy.from >= originals ? shift : 0),
              move->copy.to + (move->copy.to >= originals ? shift : 0), move->copy.count);
    cloner->uses[move->edge] = CHANGED;
  }
  cloner->uses[array_items(cloner->moves, struct move)->edge] = ENTRY;
  GArray *path = array_new(uint32_t);
  for (uint32_t i = 0; i < candidate->length; i++) {
    g_array_append_val(path, cloner->tree[candidate->steps[i]].node);
    if (i)
      add_clone(cloner, cloner->tree[candidate->steps[i]].node, candidate->flows[i]);
  }
  g_ptr_array_add(cloner->result.clonings, path);
}

// Returns the sum of the penalties.
static double apply_best(struct cloner *cloner, guint step_count) {
  struct heap queue = {0};
  struct candidate candidate;
  for (uint32_t step = 1; step < step_count; step++) {
    double gain = plan(cloner, step, &candidate) ? estimate(cloner, &candidate) : -INFINITY;
    if (gain >= cloner->options->cloning.min_initial_gain)
      heap_push(&queue, (struct heap_item){.key = gain, .id = step});
  }
  double penalty = 0;
  while (queue.size)
    if (plan(cloner, heap_pop(&queue).id, &candidate) &&
        estimate(cloner, &candidate) >= cloner->options->cloning.min_final_gain) {
      apply(cloner, &candidate);
      penalty += candidate.penalty;
    }
  heap_clear(&queue);
  return penalty;
}

static void keep_if_better(struct cloner *cloner, struct graph *graph, double penalty,
                           struct block_order *order) {
  struct graph *result = &cloner->result;
  g_array_append_vals(result->edges, cloner->edges, graph->edges->len);
  edges_normalize(result->edges);
  edges_normalize(result->calls);
  // Sampled counts need not add up, and an end of an edge has to be hot.
  array_for (const struct edge, edge, result->edges) {
    graph_node(result, edge->from)->count = MAX(graph_node(result, edge->from)->count, edge->count);
    graph_node(result, edge->to)->count = MAX(graph_node(result, edge->to)->count, edge->count);
  }
  struct block_order cloned = order_blocks(cloner->map, result, cloner->options);
  if (cloned.score_after - order->score_after - penalty < cloner->options->cloning.min_final_gain) {
    g_array_unref(cloned.nodes);
    return;
  }
  g_array_unref(order->nodes);
  *order = (struct block_order){cloned.nodes, order->score_before, cloned.score_after};
  struct graph old = *graph;
  *graph = *result;
  *result = old;
}

void clone_paths(const struct address_map *map, struct graph *graph, const GPtrArray *paths,
                 uint64_t threshold, const struct layout_options *options, struct block_order *order) {
  g_autoptr(GArray) tree = path_tree_build(graph, paths, threshold);
  if (tree->len == 1)
    return;
  g_autofree struct edge *edges = g_memdup2(graph->edges->data, graph->edges->len * sizeof *edges);
  g_autofree enum use *uses = g_new0(enum use, graph->edges->len);
  g_autofree uint32_t *clone_counts = g_new0(uint32_t, graph->nodes->len);
  g_autoptr(GArray) moves = array_new(struct move), before = array_new(struct edge),
                    after = array_new(struct edge);
  struct cloner cloner = {map,
                          options,
                          graph,
                          array_items(tree, struct path_step),
                          adjacency_of(edges, graph->edges->len, graph->nodes->len),
                          edges,
                          uses,
                          false,
                          {graph->function, g_array_copy(graph->nodes), array_new(struct edge),
                           g_array_copy(graph->calls), graph->node_of,
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)},
                          clone_counts,
                          moves,
                          before,
                          after};
  array_for (const struct node, node, graph->nodes)
    cloner.has_landing_pads |= (map->blocks[node->block].flags & BLOCK_IS_LANDING_PAD) != 0;
  double penalty = apply_best(&cloner, tree->len);
  if (cloner.result.clonings->len)
    keep_if_better(&cloner, graph, penalty, order);
  cloner.result.node_of = NULL;
  graph_clear(&cloner.result);
  adjacency_clear(&cloner.adjacency);
}
