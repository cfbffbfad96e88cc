// A greedy form of minimum-cost flow. A block with a surplus sends it along the cheapest path to one with a
// shortfall, or out of the function; what shortfall remains is then drawn in the same way. A step either
// raises an edge or, against its direction, lowers it. Samples miss edges rather than invent them, so raising
// is cheaper, and an edge that was seen keeps a count.
//
// Any block can absorb a difference at a high price, which bounds each search. That is also what happens
// where the missing edge is a jump that no sample had.
#include "cfg/repair.h"

#include "base/arrays.h"
#include "base/heap.h"
#include "cfg/adjacency.h"

#include <math.h>

enum { COST_RAISE = 1, COST_LOWER = 2, COST_NEW_EDGE = 3, COST_ABSORB = 64, MAX_VISITS = 1024 };
#define NONE UINT32_MAX

struct visit {
  uint32_t search, cost, edge; // `edge` led here
};

struct repair {
  const struct address_map *map;
  struct graph *graph;
  struct edge *edges;
  struct adjacency adjacency;
  double *surplus;
  struct visit *visits;
  uint32_t search;
  struct heap queue;
  int direction; // 1 to pass on a surplus, -1 to make up a shortfall
};

static uint32_t flags_of(const struct repair *repair, uint32_t node) {
  return repair->map->blocks[graph_node(repair->graph, node)->block].flags;
}

static bool is_exit(const struct repair *repair, uint32_t node) {
  bool has_successor = flags_of(repair, node) & BLOCK_CAN_FALL_THROUGH;
  adjacency_for (index, &repair->adjacency, node)
    has_successor |= repair->edges[*index].from == node;
  return flags_of(repair, node) & BLOCK_RETURNS || !has_successor;
}

static bool is_entrance(const struct repair *repair, uint32_t node) {
  return node == 0 || flags_of(repair, node) & BLOCK_IS_LANDING_PAD;
}

static uint32_t cost_to_end(const struct repair *repair, uint32_t node) {
  if (repair->surplus[node] * repair->direction < 0 || (repair->direction > 0 && is_exit(repair, node)))
    return 0;
  return repair->direction < 0 && is_entrance(repair, node) ? COST_RAISE : COST_ABSORB;
}

static bool raises(const struct repair *repair, const struct edge *edge, uint32_t from) {
  return (edge->from == from) == (repair->direction > 0);
}

static void reach(struct repair *repair, uint32_t node, uint32_t cost, uint32_t edge) {
  struct visit *visit = &repair->visits[node];
  if (visit->search == repair->search && visit->cost <= cost)
    return;
  *visit = (struct visit){repair->search, cost, edge};
  heap_push(&repair->queue, (struct heap_item){-(double)cost, node, cost});
}

// Dijkstra's search. Returns the node where the cheapest path ends.
static uint32_t find_path(struct repair *repair, uint32_t start) {
  uint32_t end = start, best = UINT32_MAX;
  repair->search++;
  repair->queue.size = 0;
  reach(repair, start, 0, NONE);
  for (int visited = 0; repair->queue.size && repair->queue.items[0].tag < best && visited < MAX_VISITS;
       visited++) {
    struct heap_item item = heap_pop(&repair->queue);
    if (item.tag + cost_to_end(repair, item.id) < best) {
      best = item.tag + cost_to_end(repair, item.id);
      end = item.id;
    }
    adjacency_for (index, &repair->adjacency, item.id) {
      const struct edge *edge = &repair->edges[*index];
      bool up = raises(repair, edge, item.id);
      if (up || edge->count > 1)
        reach(repair, edge_other_end(edge, item.id),
              item.tag + (!up           ? COST_LOWER
                          : edge->count ? COST_RAISE
                                        : COST_NEW_EDGE),
              *index);
    }
  }
  return end;
}

static double move_along_path(struct repair *repair, uint32_t start, uint32_t end) {
  bool cancels = repair->surplus[end] * repair->direction < 0;
  double amount =
      cancels ? fmin(fabs(repair->surplus[start]), fabs(repair->surplus[end])) : fabs(repair->surplus[start]);
  for (uint32_t node = end; node != start;) {
    const struct edge *edge = &repair->edges[repair->visits[node].edge];
    node = edge_other_end(edge, node);
    if (!raises(repair, edge, node))
      amount = fmin(amount, (double)(edge->count - 1));
  }
  uint64_t step = (uint64_t)fmin(amount, (double)(1ULL << 62));
  double changed = 0;
  for (uint32_t node = end; node != start; changed += amount) {
    struct edge *edge = &repair->edges[repair->visits[node].edge];
    node = edge_other_end(edge, node);
    edge->count = raises(repair, edge, node) ? saturating_add(edge->count, step)
                                             : edge->count - MIN(step, edge->count - 1);
  }
  repair->surplus[start] -= amount * repair->direction;
  if (cancels)
    repair->surplus[end] += amount * repair->direction;
  else if (repair->direction < 0 && is_entrance(repair, end))
    graph_node(repair->graph, end)->entered = saturating_add(graph_node(repair->graph, end)->entered, step);
  return changed;
}

// The fall-throughs that no sample had get edges with no count, which a path may raise.
static void add_possible_edges(const struct address_map *map, struct graph *graph) {
  guint seen = graph->edges->len;
  g_autofree bool *falls = g_new0(bool, graph->nodes->len);
  for (guint i = 0; i < seen; i++) {
    const struct edge *edge = &array_items(graph->edges, struct edge)[i];
    falls[edge->from] |= edge->to == edge->from + 1;
  }
  for (uint32_t i = 0; i < graph->nodes->len; i++) {
    uint32_t block = graph_node(graph, i)->block;
    if (!falls[i] && block_falls_to_next(map, block))
      array_add(graph->edges, struct edge, graph_node_of(graph, block), graph_node_of(graph, block + 1), 0);
  }
}

static void recount_nodes(struct graph *graph) {
  g_autofree uint64_t *inflow = g_new0(uint64_t, graph->nodes->len);
  g_autofree uint64_t *outflow = g_new0(uint64_t, graph->nodes->len);
  array_for (const struct edge, edge, graph->edges) {
    inflow[edge->to] = saturating_add(inflow[edge->to], edge->count);
    outflow[edge->from] = saturating_add(outflow[edge->from], edge->count);
  }
  for (uint32_t i = 0; i < graph->nodes->len; i++) {
    struct node *node = graph_node(graph, i);
    uint64_t flow = MAX(saturating_add(inflow[i], node->entered), outflow[i]);
    node->count = flow ? flow : node->count;
  }
}

uint64_t repair_flow(const struct address_map *map, struct graph *graph) {
  add_possible_edges(map, graph);
  uint32_t count = graph->nodes->len;
  struct repair repair = {.map = map,
                          .graph = graph,
                          .edges = array_items(graph->edges, struct edge),
                          .surplus = g_new0(double, count),
                          .visits = g_new0(struct visit, count)};
  repair.adjacency = adjacency_of(repair.edges, graph->edges->len, count);
  array_for (const struct edge, edge, graph->edges) {
    repair.surplus[edge->to] += (double)edge->count;
    repair.surplus[edge->from] -= (double)edge->count;
  }
  for (uint32_t i = 0; i < count; i++)
    repair.surplus[i] += (double)graph_node(graph, i)->entered;

  double changed = 0;
  for (repair.direction = 1; repair.direction >= -1; repair.direction -= 2)
    for (uint32_t i = 0; i < count; i++)
      for (int paths = 0; repair.surplus[i] * repair.direction > 0 && paths < MAX_VISITS; paths++)
        changed += move_along_path(&repair, i, find_path(&repair, i));

  adjacency_clear(&repair.adjacency);
  heap_clear(&repair.queue);
  g_free(repair.surplus);
  g_free(repair.visits);
  edges_normalize(graph->edges);
  recount_nodes(graph);
  return (uint64_t)fmin(changed, (double)(1ULL << 62));
}
