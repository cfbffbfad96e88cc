#include "cfg/cfg.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/parallel.h"
#include "cfg/inference.h"
#include "cfg/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

// Above this share of jumps into the middle of a block, the addresses belong to another build.
static const double MAX_STRAY_SHARE = 0.3;

enum { BATCH_PAIRS = 1 << 15, SHARE_PAIRS = 1 << 9 };

struct flow {
  uint64_t falls;   // into the next block
  uint64_t returns; // out of the function
};

struct builder {
  struct cfg *cfg;
  struct flow **flows; // by function, for each block
};

struct graph *cfg_graph(struct cfg *cfg, uint32_t function) {
  if (cfg->graphs[function])
    return cfg->graphs[function];
  const struct function *blocks = &cfg->map->functions[function];
  struct graph *graph = cfg->graphs[function] = g_new(struct graph, 1);
  *graph = (struct graph){.function = function,
                          .nodes = g_array_set_size(array_new(struct node), blocks->block_count),
                          .edges = array_new(struct edge),
                          .calls = array_new(struct edge)};
  for (uint32_t i = 0; i < blocks->block_count; i++)
    graph_node(graph, i)->block = blocks->first_block + i;
  return graph;
}

struct place {
  struct graph *graph;
  uint32_t index;
  struct node *node;
  struct flow *flow;
};

static struct place place_of(struct builder *builder, uint32_t block) {
  uint32_t function = block_function(builder->cfg->map, block);
  struct graph *graph = cfg_graph(builder->cfg, function);
  if (!builder->flows[function])
    builder->flows[function] = g_new0(struct flow, graph->nodes->len);
  uint32_t index = graph_node_of(graph, block);
  return (struct place){graph, index, graph_node(graph, index), &builder->flows[function][index]};
}

static void add_to(uint64_t *sum, uint64_t count) {
  *sum = saturating_add(*sum, count);
}

// Calls and returns show that a block ran, but may repeat within one visit.
static void note_ran(struct node *node, uint64_t count) {
  node->count = MAX(node->count, count);
}

static void add_branch(struct builder *builder, struct transfer transfer, uint64_t count) {
  const struct address_map *map = builder->cfg->map;
  struct cfg_statistics *statistics = &builder->cfg->statistics;
  struct place source = {0};
  if (transfer.source != NO_BLOCK) {
    source = place_of(builder, transfer.source);
    note_ran(source.node, count);
  }
  if (transfer.kind == TRANSFER_AWAY) {
    add_to(&statistics->branches_away, count);
    return;
  }
  struct place target = place_of(builder, transfer.target);
  if (transfer.kind == TRANSFER_JUMP && source.graph) {
    add_to(&statistics->jumps, count);
    array_add(source.graph->edges, struct edge, source.index, target.index, count);
  } else if (transfer.kind == TRANSFER_RETURN) {
    add_to(transfer.is_stray ? &statistics->stray_branches : &statistics->returns, count);
    note_ran(target.node, count);
    if (transfer.falls_in)
      add_to(&target.flow[-1].falls, count);
    if (source.graph && map->blocks[transfer.source].flags & BLOCK_RETURNS)
      add_to(&source.flow->returns, count);
  } else {
    add_to(transfer.kind == TRANSFER_CALL ? &statistics->calls : &statistics->unwinds, count);
    add_to(&target.node->entered, count);
    if (transfer.kind == TRANSFER_CALL && source.graph)
      array_add(source.graph->calls, struct edge, source.index, target.graph->function, count);
  }
}

static void add_run(struct builder *builder, uint32_t first, uint32_t last, uint64_t count) {
  bool possible = first != NO_BLOCK;
  add_to(possible ? &builder->cfg->statistics.ranges : &builder->cfg->statistics.impossible_ranges, count);
  if (!possible || first == last)
    return;
  struct flow *flows = place_of(builder, first).flow;
  for (uint32_t i = 0; i < last - first; i++)
    add_to(&flows[i].falls, count);
}

// Finding the blocks of addresses is most of the work, so threads do that ahead, a batch of pairs at a time.
struct batch {
  const struct address_map *map;
  const struct pair_count *pairs;
  size_t size;
  bool are_runs;
  struct transfer found[BATCH_PAIRS]; // for a run, only its first and last block
};

static void find_blocks(size_t share, void *context) {
  struct batch *batch = context;
  for (size_t i = share * SHARE_PAIRS; i < MIN(batch->size, (share + 1) * SHARE_PAIRS); i++) {
    const struct pair_count *pair = &batch->pairs[i];
    if (batch->are_runs) {
      uint32_t first = address_map_branch_target(batch->map, pair->from),
               last = address_map_block_at(batch->map, pair->to);
      batch->found[i] = (struct transfer){.source = runs_straight(batch->map, first, last) ? first : NO_BLOCK,
                                          .target = last};
    } else {
      batch->found[i] = transfer_of(batch->map, pair->from, pair->to);
    }
  }
}

// In the order of their addresses, a large program's blocks stay in the cache from one pair to the next.
static void add_all(struct builder *builder, const struct pair_counts *counts, bool are_runs) {
  g_autoptr(GArray) sorted = pair_counts_sorted(counts);
  g_autofree struct batch *batch = g_new(struct batch, 1);
  batch->map = builder->cfg->map;
  batch->are_runs = are_runs;
  for (size_t start = 0; start < sorted->len; start += BATCH_PAIRS) {
    batch->pairs = array_items(sorted, struct pair_count) + start;
    batch->size = MIN(BATCH_PAIRS, sorted->len - start);
    parallel_for((batch->size + SHARE_PAIRS - 1) / SHARE_PAIRS, find_blocks, batch);
    for (size_t i = 0; i < batch->size; i++) {
      if (are_runs)
        add_run(builder, batch->found[i].source, batch->found[i].target, batch->pairs[i].count);
      else
        add_branch(builder, batch->found[i], batch->pairs[i].count);
    }
  }
}

int edges_compare(const void *left, const void *right) {
  const struct edge *a = left, *b = right;
  return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

void edges_normalize(GArray *edges) {
  g_array_sort(edges, edges_compare);
  struct edge *items = array_items(edges, struct edge);
  guint kept = 0;
  for (guint i = 0; i < edges->len; i++) {
    if (kept && edges_compare(&items[kept - 1], &items[i]) == 0)
      add_to(&items[kept - 1].count, items[i].count);
    else if (items[i].count)
      items[kept++] = items[i];
  }
  g_array_set_size(edges, kept);
}

static void merge_repeated_ids(const struct address_map *map, struct graph *graph, struct flow *flows) {
  const struct block *blocks = &map->blocks[graph_node(graph, 0)->block];
  uint32_t count = graph->nodes->len, highest = 0;
  for (uint32_t i = 0; i < count; i++)
    highest = MAX(highest, blocks[i].id);
  g_autofree uint32_t *first_with_id = g_new0(uint32_t, highest + 1); // plus one
  g_autofree uint32_t *node_of = g_new(uint32_t, count);
  bool repeats = false;
  for (uint32_t i = 0; i < count; i++) {
    if (!first_with_id[blocks[i].id])
      first_with_id[blocks[i].id] = i + 1;
    node_of[i] = first_with_id[blocks[i].id] - 1;
    if (node_of[i] == i)
      continue;
    repeats = true;
    add_to(&graph_node(graph, node_of[i])->count, graph_node(graph, i)->count);
    add_to(&flows[node_of[i]].returns, flows[i].returns);
    *graph_node(graph, i) = (struct node){.block = graph_node(graph, i)->block};
    flows[i].returns = 0;
  }
  if (!repeats)
    return;
  array_for (struct edge, edge, graph->edges)
    *edge = (struct edge){node_of[edge->from], node_of[edge->to], edge->count};
  array_for (struct edge, call, graph->calls)
    call->from = node_of[call->from];
  graph->node_of = g_steal_pointer(&node_of);
}

static void add_fall_throughs(const struct address_map *map, struct graph *graph, struct flow *flows) {
  uint32_t count = graph->nodes->len, first = graph_node(graph, 0)->block;
  g_autofree uint64_t *inflow = g_new0(uint64_t, count);
  array_for (const struct edge, edge, graph->edges)
    add_to(&inflow[edge->to], edge->count);
  for (uint32_t i = 0; i + 1 < count; i++) {
    // An empty block has no instruction that could be seen to leave it.
    if (!map->blocks[first + i].size && block_falls_to_next(map, first + i))
      flows[i].falls = MAX(flows[i].falls, saturating_add(inflow[i], graph_node(graph, i)->entered));
    add_to(&inflow[i + 1], flows[i].falls);
    if (flows[i].falls)
      array_add(graph->edges, struct edge, i, i + 1, flows[i].falls);
  }
}

// A block's count is the largest of what enters it, what leaves it, and any one call or return.
static void finish_graph(size_t function, void *context) {
  struct builder *builder = context;
  struct graph *graph = builder->cfg->graphs[function];
  if (!graph)
    return;
  g_autofree struct flow *flows = builder->flows[function];
  add_fall_throughs(builder->cfg->map, graph, flows);
  merge_repeated_ids(builder->cfg->map, graph, flows);
  edges_normalize(graph->edges);
  edges_normalize(graph->calls);
  g_autofree uint64_t *inflow = g_new0(uint64_t, graph->nodes->len);
  array_for (const struct edge, edge, graph->edges) {
    add_to(&inflow[edge->to], edge->count);
    add_to(&flows[edge->from].returns, edge->count);
  }
  for (uint32_t i = 0; i < graph->nodes->len; i++) {
    note_ran(graph_node(graph, i), saturating_add(inflow[i], graph_node(graph, i)->entered));
    note_ran(graph_node(graph, i), flows[i].returns);
  }
}

static void require_same_build(const struct cfg_statistics *seen) {
  double total = (double)seen->jumps + (double)seen->calls + (double)seen->returns + (double)seen->unwinds +
                 (double)seen->stray_branches;
  if ((double)seen->stray_branches > MAX_STRAY_SHARE * total)
    fatal("%" PRIu64 " of the profile's %.0f branches go where no branch of this binary can, so the binary "
          "was rebuilt since the profile was made. Record again.",
          seen->stray_branches, total);
}

struct cfg *cfg_build(const struct address_map *map, const struct branches *branches) {
  struct cfg *cfg = g_new(struct cfg, 1);
  *cfg = (struct cfg){.map = map, .graphs = g_new0(struct graph *, map->function_count)};
  struct builder builder = {cfg, g_new0(struct flow *, map->function_count)};
  add_all(&builder, &branches->taken, false);
  add_all(&builder, &branches->lone_taken, false);
  add_all(&builder, &branches->runs, true);
  g_autoptr(GArray) inferred = infer_fall_throughs(map, branches);
  array_for (const struct fall_through, fall, inferred) {
    add_to(&place_of(&builder, fall->block).flow->falls, fall->count);
    add_to(&cfg->statistics.inferred_fall_throughs, fall->count);
  }
  parallel_for(map->function_count, finish_graph, &builder);
  g_free(builder.flows);
  require_same_build(&cfg->statistics);
  return cfg;
}

double graph_count(const struct graph *graph) {
  double count = 0;
  array_for (const struct node, node, graph->nodes)
    count += (double)node->count;
  return count;
}

void graph_clear(struct graph *graph) {
  g_array_unref(graph->nodes);
  g_array_unref(graph->edges);
  g_array_unref(graph->calls);
  g_clear_pointer(&graph->clonings, g_ptr_array_unref);
  g_free(graph->node_of);
}

void cfg_free(struct cfg *cfg) {
  for (uint32_t i = 0; i < cfg->map->function_count; i++) {
    if (cfg->graphs[i])
      graph_clear(cfg->graphs[i]);
    g_free(cfg->graphs[i]);
  }
  g_free(cfg->graphs);
  g_free(cfg);
}
