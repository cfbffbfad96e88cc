// A queue holds the best merge of each pair of joined chains. After a merge, scoring every neighbour of the
// new chain again would take quadratic time, and few of those scores change much. So a large chain has only
// the neighbours of its seams and of the newcomer scored at once. Any other score is renewed when it reaches
// the front of the queue, or when the queue runs dry.
#include "layout/chains.h"

#include "base/arrays.h"
#include "base/heap.h"

#include <stdlib.h>

// A degree counts the ends of edges. A chain up to the first is small; a node above the second is a hub, such
// as a switch, whose neighbours are too many to score after each merge.
enum { SMALL_DEGREE = 24, HUB_DEGREE = 64, MAX_SWEEPS = 4 };

struct merger {
  struct chains state;
  merge_search *search;
  const void *context;
  struct heap queue;    // an ID is an edge between the two chains, and a tag is when it was scored
  struct merge *merges; // by that edge
  uint32_t *scored_at;  // by edge
  uint32_t *between;
  uint32_t clock;
};

static uint32_t degree_of(const struct chains *state, uint32_t node) {
  return state->adjacency.starts[node + 1] - state->adjacency.starts[node];
}

// Scores the pair of chains that an edge joins, unless that was done since either changed.
static void renew(struct merger *merger, uint32_t edge) {
  const struct chains *state = &merger->state;
  uint32_t a = state->links[state->graph->edges[edge].from].chain,
           b = state->links[state->graph->edges[edge].to].chain;
  if (a == b || merger->scored_at[edge] > MAX(state->chains[a].changed_at, state->chains[b].changed_at))
    return;
  uint32_t small = state->chains[a].degree <= state->chains[b].degree ? a : b, large = a ^ b ^ small,
           count = 0;
  merger->clock++;
  for (uint32_t node = state->chains[small].head; node != NO_NODE; node = state->links[node].next)
    adjacency_for (index, &state->adjacency, node) {
      merger->between[count] = *index;
      count += state->links[edge_other_end(&state->graph->edges[*index], node)].chain == large;
    }
  for (uint32_t i = 0; i < count; i++)
    merger->scored_at[merger->between[i]] = merger->clock;
  struct merge *best = &merger->merges[edge];
  best->gain = 0;
  merger->search(state, a, b, merger->between, count, best, merger->context);
  if (best->gain > 0)
    heap_push(&merger->queue, (struct heap_item){best->gain, edge, merger->clock});
}

static void renew_around(struct merger *merger, uint32_t node) {
  adjacency_for (index, &merger->state.adjacency, node)
    renew(merger, *index);
}

struct span {
  uint32_t first, last; // NO_NODE if it is empty
};

static void join(struct chains *state, uint32_t before, uint32_t after) {
  if (before != NO_NODE)
    state->links[before].next = after;
  if (after != NO_NODE)
    state->links[after].previous = before;
}

// Numbers the chain outward from a part that stays as it is.
static void renumber(struct chains *state, struct span fixed, uint32_t chain) {
  struct link *links = state->links;
  const struct chain_node *nodes = state->graph->nodes;
  for (uint32_t node = fixed.last, next; (next = links[node].next) != NO_NODE; node = next)
    links[next] = (struct link){chain, node, links[next].next, links[node].rank + 1,
                                links[node].offset + nodes[node].size};
  for (uint32_t node = fixed.first, before; (before = links[node].previous) != NO_NODE; node = before)
    links[before] = (struct link){chain, links[before].previous, node, links[node].rank - 1,
                                  links[node].offset - nodes[before].size};
}

static int32_t span_length(const struct chains *state, struct span span) {
  return span.first == NO_NODE ? 0 : state->links[span.last].rank - state->links[span.first].rank + 1;
}

// Returns the new chain.
static uint32_t rearrange(struct merger *merger, const struct merge *merge,
                          const struct span pieces[PIECES]) {
  struct chains *state = &merger->state;
  struct chain *s = &state->chains[merge->s], *u = &state->chains[merge->u];
  struct chain merged = {NO_NODE,         NO_NODE,           s->length + u->length, s->degree + u->degree,
                         ++merger->clock, s->size + u->size, s->count + u->count};
  struct span longest = pieces[U];
  for (int i = 0; i < PIECES; i++) {
    struct span piece = pieces[merge->order[i]];
    if (piece.first == NO_NODE)
      continue;
    if (span_length(state, piece) > span_length(state, longest))
      longest = piece;
    join(state, merged.tail, piece.first);
    merged.head = merged.head == NO_NODE ? piece.first : merged.head;
    merged.tail = piece.last;
  }
  join(state, merged.tail, NO_NODE);
  uint32_t kept = state->links[longest.first].chain;
  s->head = u->head = NO_NODE;
  state->chains[kept] = merged;
  renumber(state, longest, kept);
  return kept;
}

static void renew_span(struct merger *merger, struct span span) {
  for (uint32_t node = span.first; node != NO_NODE;
       node = node == span.last ? NO_NODE : merger->state.links[node].next)
    renew_around(merger, node);
}

static void apply(struct merger *merger, struct merge merge) {
  struct chains *state = &merger->state;
  const struct chain *s = &state->chains[merge.s], *u = &state->chains[merge.u];
  struct span pieces[PIECES] = {{s->head, s->tail}, {NO_NODE, NO_NODE}, {u->head, u->tail}};
  if (merge.cut != NO_NODE) {
    pieces[S1].last = state->links[merge.cut].previous;
    pieces[S2] = (struct span){merge.cut, s->tail};
  }
  bool u_is_newcomer = u->degree <= s->degree;
  bool is_small = state->chains[rearrange(merger, &merge, pieces)].degree <= SMALL_DEGREE;
  for (int i = 0; i < PIECES; i++) {
    if (is_small || (i == U) == u_is_newcomer) {
      renew_span(merger, pieces[i]);
    } else if (pieces[i].first != NO_NODE) {
      if (degree_of(state, pieces[i].first) <= HUB_DEGREE)
        renew_around(merger, pieces[i].first);
      if (degree_of(state, pieces[i].last) <= HUB_DEGREE)
        renew_around(merger, pieces[i].last);
    }
  }
}

// Returns whether anything was merged.
static bool sweep(struct merger *merger) {
  bool merged = false;
  for (uint32_t edge = 0; edge < merger->state.graph->edge_count; edge++)
    renew(merger, edge);
  while (merger->queue.size) {
    struct heap_item item = heap_pop(&merger->queue);
    const struct merge *merge = &merger->merges[item.id];
    if (item.tag != merger->scored_at[item.id])
      continue;
    const struct chain *s = &merger->state.chains[merge->s], *u = &merger->state.chains[merge->u];
    if (s->head == NO_NODE || u->head == NO_NODE || item.tag < MAX(s->changed_at, u->changed_at)) {
      renew(merger, item.id);
    } else {
      apply(merger, *merge);
      merged = true;
    }
  }
  return merged;
}

static void start_chains(struct chains *state) {
  const struct chain_graph *graph = state->graph;
  for (uint32_t i = 0; i < graph->node_count; i++)
    state->links[i] = (struct link){.chain = i, .previous = NO_NODE};
  for (uint32_t i = 0; i < graph->node_count; i++)
    join(state, i, graph->nodes[i].glued_to);
  for (uint32_t i = 0; i < graph->node_count; i++) {
    struct chain *chain = &state->chains[i];
    *chain = (struct chain){.head = state->links[i].previous == NO_NODE ? i : NO_NODE};
    if (chain->head == i)
      renumber(state, (struct span){i, i}, i);
    for (uint32_t node = chain->head; node != NO_NODE; node = state->links[node].next) {
      chain->tail = node;
      chain->length++;
      chain->degree += degree_of(state, node);
      chain->size += graph->nodes[node].size;
      chain->count += graph->nodes[node].count;
    }
  }
}

static int by_falling_density(const void *left, const void *right) {
  const struct chain *a = left, *b = right;
  double density_a = a->count / (double)MAX(a->size, 1), density_b = b->count / (double)MAX(b->size, 1);
  return density_a != density_b ? COMPARE(density_b, density_a) : COMPARE(a->head, b->head);
}

static void list_nodes(struct chains *state, uint32_t first, uint32_t *order, bool *starts) {
  if (first != NO_NODE)
    state->chains[state->links[first].chain].count = G_MAXDOUBLE;
  uint32_t count = 0, place = 0;
  for (uint32_t i = 0; i < state->graph->node_count; i++)
    if (state->chains[i].head != NO_NODE)
      state->chains[count++] = state->chains[i];
  qsort(state->chains, count, sizeof *state->chains, by_falling_density);
  for (uint32_t i = 0; i < count; i++)
    for (uint32_t node = state->chains[i].head; node != NO_NODE; node = state->links[node].next, place++) {
      order[place] = node;
      if (starts)
        starts[place] = node == state->chains[i].head;
    }
}

void chains_order(const struct chain_graph *graph, merge_search *search, const void *context, uint32_t first,
                  uint32_t *order, bool *starts) {
  struct merger merger = {.state = {graph, adjacency_of(graph->edges, graph->edge_count, graph->node_count),
                                    g_new(struct link, graph->node_count),
                                    g_new(struct chain, graph->node_count)},
                          .search = search,
                          .context = context,
                          .merges = g_new(struct merge, graph->edge_count),
                          .scored_at = g_new0(uint32_t, graph->edge_count),
                          .between = g_new0(uint32_t, (size_t)graph->edge_count + 1)};
  start_chains(&merger.state);
  for (int i = 0; i < MAX_SWEEPS && sweep(&merger); i++)
    ;
  list_nodes(&merger.state, first, order, starts);
  adjacency_clear(&merger.state.adjacency);
  heap_clear(&merger.queue);
  g_free(merger.state.links);
  g_free(merger.state.chains);
  g_free(merger.merges);
  g_free(merger.scored_at);
  g_free(merger.between);
}
