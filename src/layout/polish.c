// Greedy merging never takes back a cut, and ends with chains in the order of their density. This tries to
// swap two neighbouring stretches, A B C D to A C B D, so that a hot jump comes to fall through. Such a swap
// has three new seams. Only if they carry as much as the old ones is the whole order scored, and that only a
// bounded number of times, for the hottest jumps.
#include "layout/polish.h"

#include "base/heap.h"

#include <stdlib.h>

enum { MAX_SCORINGS = 16, MAX_FAN = 8 };
static const double MIN_GAIN = 1e-6;

struct polisher {
  const struct tsp_graph *graph;
  struct tsp_scorer *scorer;
  struct adjacency adjacency;
  uint32_t count;
  uint32_t *order, *trial, *places;
  double score;
  int scorings;
};

// The order is taken as a ring, in which nothing falls into the entry.
static uint32_t node_before(const struct polisher *polisher, uint32_t place) {
  return polisher->order[(place ? place : polisher->count) - 1];
}

static double seam_count(const struct polisher *polisher, uint32_t from, uint32_t place) {
  const struct chain_graph *blocks = &polisher->graph->blocks;
  struct edge key = {from, polisher->order[place], 0};
  const struct edge *edge =
      place ? bsearch(&key, blocks->edges, blocks->edge_count, sizeof key, edges_compare) : NULL;
  return edge ? (double)edge->count : 0;
}

static void note_places(struct polisher *polisher) {
  for (uint32_t i = 0; i < polisher->count; i++)
    polisher->places[polisher->order[i]] = i;
}

// Cuts the ring ahead of three places, which follow each other on it, and joins each end to the next start.
static bool try_swap(struct polisher *polisher, uint32_t a, uint32_t b, uint32_t c) {
  if ((a < b) + (b < c) + (c < a) != 2 || polisher->scorings == MAX_SCORINGS)
    return false;
  uint32_t cuts[] = {a, b, c, a};
  double change = 0;
  for (int i = 0; i < 3; i++)
    change += seam_count(polisher, node_before(polisher, cuts[i]), cuts[i + 1]) -
              seam_count(polisher, node_before(polisher, cuts[i]), cuts[i]);
  if (change < 0)
    return false;
  for (uint32_t i = 0, place = 0; i < polisher->count; i++) {
    polisher->trial[i] = polisher->order[place];
    place = place + 1 < polisher->count ? place + 1 : 0;
    place = place == a ? b : place == b ? c : place == c ? a : place;
  }
  polisher->scorings++;
  double score = tsp_score_order(polisher->scorer, polisher->trial);
  if (score <= polisher->score + MIN_GAIN)
    return false;
  polisher->score = score;
  memcpy(polisher->order, polisher->trial, polisher->count * sizeof *polisher->order);
  note_places(polisher);
  return true;
}

static uint32_t place_after(const struct polisher *polisher, uint32_t node) {
  return (polisher->places[node] + 1) % polisher->count;
}

// The third cut is where one of the two loose ends has a jump, or at the end of the function.
static bool try_edge(struct polisher *polisher, const struct edge *edge) {
  uint32_t a = place_after(polisher, edge->from), b = polisher->places[edge->to];
  uint32_t loose_end = node_before(polisher, b), loose_start = polisher->order[a], tried = 0;
  const struct edge *edges = polisher->graph->blocks.edges;
  if (a == b || !b || edge->from == edge->to)
    return false;
  adjacency_for (index, &polisher->adjacency, loose_end)
    if (edges[*index].from == loose_end && tried++ < MAX_FAN &&
        try_swap(polisher, a, b, polisher->places[edges[*index].to]))
      return true;
  adjacency_for (index, &polisher->adjacency, loose_start)
    if (edges[*index].to == loose_start && tried++ < 2 * MAX_FAN &&
        try_swap(polisher, a, b, place_after(polisher, edges[*index].from)))
      return true;
  return try_swap(polisher, a, b, 0);
}

void polish_order(const struct tsp_graph *graph, struct tsp_scorer *scorer, uint32_t *order) {
  const struct chain_graph *blocks = &graph->blocks;
  g_autofree uint32_t *trial = g_new(uint32_t, blocks->node_count),
                      *places = g_new(uint32_t, blocks->node_count);
  struct polisher polisher = {.graph = graph,
                              .scorer = scorer,
                              .adjacency =
                                  adjacency_of(blocks->edges, blocks->edge_count, blocks->node_count),
                              .count = blocks->node_count,
                              .order = order,
                              .trial = trial,
                              .places = places};
  note_places(&polisher);
  polisher.score = tsp_score_order(polisher.scorer, order);
  struct heap jumps = {0};
  for (uint32_t i = 0; i < blocks->edge_count; i++)
    if (places[blocks->edges[i].to] != places[blocks->edges[i].from] + 1)
      heap_push(&jumps, (struct heap_item){.key = (double)blocks->edges[i].count, .id = i});
  while (jumps.size && polisher.scorings < MAX_SCORINGS)
    try_edge(&polisher, &blocks->edges[heap_pop(&jumps).id]);
  heap_clear(&jumps);
  adjacency_clear(&polisher.adjacency);
}
