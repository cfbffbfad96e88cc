// Ext-TSP (Newell and Pupyrev, "Improved Basic Block Reordering") scores an order by its jumps: one that
// falls through earns ten times its count, and a short one up to once, fading to nothing at about 1 KiB.
//
// The best order is NP-hard to find, so chains grow greedily. Every block starts as a chain, and the two
// chains whose merge gains most are merged until none gains. A merge may cut one chain S in two and arrange
// S1, S2 and the other chain U in any order, which undoes early choices that turned out badly.
//
// Only jumps between S and U, and between S1 and S2, change their score. The latter score only if they start
// within 1 KiB of the cut or of an end of S, so a candidate's cost does not grow with the length of S.
#include "layout/ext_tsp.h"

#include "base/arrays.h"

#include <stdbool.h>
#include <stdlib.h>

enum { FALL_THROUGH_WEIGHT = 10, FORWARD_REACH = 1024, BACKWARD_REACH = 680 };

// A chain of up to this many blocks is cut everywhere; a longer one only where a new fall-through results.
enum { CUT_ANYWHERE_LIMIT = 16 };

static const double MIN_GAIN = 1e-6;

enum piece { S1, S2, U, PIECES };
static const enum piece arrangements[][PIECES] = {
    {S1, S2, U}, {S1, U, S2}, {S2, S1, U}, {U, S2, S1}, {S2, U, S1}};

struct node {
  uint32_t chain, position;
  int64_t offset; // in its chain
  uint32_t first_edge, edge_count;
};

struct chain {
  GArray *nodes;     // NULL once merged into another
  GHashTable *links; // neighbouring chain to struct link
  int64_t size;
  double count;
};

struct merge {
  double gain;
  uint32_t s, u, cut; // S2 starts at position `cut`
  unsigned arrangement;
};

// The edges between two chains, and the best way to merge the two.
struct link {
  GArray *edges;
  struct merge best;
  GSequenceIter *queued;
};

struct solver {
  const struct tsp_graph *graph;
  struct node *nodes;
  uint32_t *incident; // each node's edges in either direction
  struct chain *chains;
  GSequence *queue; // links that gain, best first
};

static double jump_score(uint64_t count, int64_t source_end, int64_t target) {
  int64_t distance = target - source_end;
  if (distance == 0)
    return FALL_THROUGH_WEIGHT * (double)count;
  if (distance > 0)
    return distance < FORWARD_REACH ? (double)count * (1 - (double)distance / FORWARD_REACH) : 0;
  return -distance < BACKWARD_REACH ? (double)count * (1 + (double)distance / BACKWARD_REACH) : 0;
}

static uint32_t node_at(const struct chain *chain, uint32_t position) {
  return array_items(chain->nodes, uint32_t)[position];
}

static enum piece piece_of(const struct merge *merge, const struct node *node) {
  if (node->chain == merge->u)
    return U;
  return node->position < merge->cut ? S1 : S2;
}

static double edge_score(const struct solver *solver, const struct tsp_edge *edge, const struct merge *merge,
                         const int64_t shifts[PIECES]) {
  const struct node *from = &solver->nodes[edge->from], *to = &solver->nodes[edge->to];
  return jump_score(edge->count,
                    from->offset + shifts[piece_of(merge, from)] + solver->graph->nodes[edge->from].size,
                    to->offset + shifts[piece_of(merge, to)]);
}

// The change in score on the edges between one node of S1 and all of S2.
static double change_across_cut(const struct solver *solver, uint32_t index, const struct merge *merge,
                                const int64_t shifts[PIECES]) {
  static const int64_t unmoved[PIECES] = {0};
  const struct node *node = &solver->nodes[index];
  double change = 0;
  for (uint32_t i = 0; i < node->edge_count; i++) {
    const struct tsp_edge *edge = &solver->graph->edges[solver->incident[node->first_edge + i]];
    const struct node *other = &solver->nodes[edge->from == index ? edge->to : edge->from];
    if (other->chain == merge->s && other->position >= merge->cut)
      change += edge_score(solver, edge, merge, shifts) - edge_score(solver, edge, merge, unmoved);
  }
  return change;
}

static double merge_gain(const struct solver *solver, const struct link *link, const struct merge *merge) {
  const struct chain *s = &solver->chains[merge->s];
  int64_t cut_offset = merge->cut < s->nodes->len ? solver->nodes[node_at(s, merge->cut)].offset : s->size;
  int64_t sizes[PIECES] = {cut_offset, s->size - cut_offset, solver->chains[merge->u].size};
  int64_t shifts[PIECES] = {0, -cut_offset, 0}, start = 0;
  for (int i = 0; i < PIECES; i++) {
    shifts[arrangements[merge->arrangement][i]] += start;
    start += sizes[arrangements[merge->arrangement][i]];
  }

  double gain = 0;
  for (guint i = 0; i < link->edges->len; i++)
    gain += edge_score(solver, &solver->graph->edges[array_items(link->edges, uint32_t)[i]], merge, shifts);
  if (gain == 0 || merge->cut == s->nodes->len)
    return gain;

  uint32_t near_cut = merge->cut;
  while (near_cut > 0 && cut_offset - solver->nodes[node_at(s, near_cut)].offset < FORWARD_REACH)
    gain += change_across_cut(solver, node_at(s, --near_cut), merge, shifts);
  bool swapped = shifts[S2] < shifts[S1];
  for (uint32_t i = 0; swapped && i < near_cut && solver->nodes[node_at(s, i)].offset < FORWARD_REACH; i++)
    gain += change_across_cut(solver, node_at(s, i), merge, shifts);
  return gain;
}

static void consider(const struct solver *solver, struct link *link, struct merge merge) {
  enum piece first = arrangements[merge.arrangement][0];
  uint32_t entry_chain = solver->nodes[0].chain;
  if ((entry_chain == merge.s && first != S1) || (entry_chain == merge.u && first != U))
    return;
  merge.gain = merge_gain(solver, link, &merge);
  if (merge.gain > link->best.gain + MIN_GAIN)
    link->best = merge;
}

static void consider_cut(const struct solver *solver, struct link *link, uint32_t s, uint32_t u,
                         uint32_t cut) {
  if (cut == 0 || cut == solver->chains[s].nodes->len)
    return;
  for (unsigned arrangement = 1; arrangement < G_N_ELEMENTS(arrangements); arrangement++)
    consider(solver, link, (struct merge){.s = s, .u = u, .cut = cut, .arrangement = arrangement});
}

static void consider_merges(const struct solver *solver, struct link *link, uint32_t s, uint32_t u) {
  uint32_t length = solver->chains[s].nodes->len;
  consider(solver, link, (struct merge){.s = s, .u = u, .cut = length});
  if (length <= CUT_ANYWHERE_LIMIT) {
    for (uint32_t cut = 1; cut < length; cut++)
      consider_cut(solver, link, s, u, cut);
    return;
  }
  for (guint i = 0; i < link->edges->len; i++) {
    const struct tsp_edge *edge = &solver->graph->edges[array_items(link->edges, uint32_t)[i]];
    const struct node *from = &solver->nodes[edge->from], *to = &solver->nodes[edge->to];
    if (from->chain == u && from->position + 1 == solver->chains[u].nodes->len)
      consider_cut(solver, link, s, u, to->position);
    else if (to->chain == u && to->position == 0)
      consider_cut(solver, link, s, u, from->position + 1);
  }
}

static int compare_links(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
  const struct merge *a = &((const struct link *)left)->best, *b = &((const struct link *)right)->best;
  if (a->gain != b->gain)
    return COMPARE(b->gain, a->gain);
  return a->s != b->s ? COMPARE(a->s, b->s) : COMPARE(a->u, b->u);
}

static void dequeue(struct link *link) {
  g_clear_pointer(&link->queued, g_sequence_remove);
}

static void link_free(struct link *link) {
  dequeue(link);
  g_array_unref(link->edges);
  g_free(link);
}

// Scores a chain's links to chains numbered `lowest` or higher.
static void score_links(struct solver *solver, uint32_t chain, uint32_t lowest) {
  GHashTableIter links;
  void *key = NULL, *value = NULL;
  g_hash_table_iter_init(&links, solver->chains[chain].links);
  while (g_hash_table_iter_next(&links, &key, &value)) {
    struct link *link = value;
    uint32_t other = GPOINTER_TO_UINT(key);
    if (other < lowest)
      continue;
    dequeue(link);
    link->best = (struct merge){0};
    consider_merges(solver, link, MIN(chain, other), MAX(chain, other));
    consider_merges(solver, link, MAX(chain, other), MIN(chain, other));
    if (link->best.gain > 0)
      link->queued = g_sequence_insert_sorted(solver->queue, link, compare_links, NULL);
  }
}

static struct link *link_between(struct solver *solver, uint32_t a, uint32_t b) {
  struct link *link = g_hash_table_lookup(solver->chains[a].links, GUINT_TO_POINTER(b));
  if (!link) {
    link = g_new0(struct link, 1);
    link->edges = array_new(uint32_t);
    g_hash_table_insert(solver->chains[a].links, GUINT_TO_POINTER(b), link);
    g_hash_table_insert(solver->chains[b].links, GUINT_TO_POINTER(a), link);
  }
  return link;
}

// Hands the links of chain `from` over to chain `to`, or drops them if the two are the same.
static void move_links(struct solver *solver, uint32_t from, uint32_t to) {
  GHashTableIter links;
  void *key = NULL, *value = NULL;
  g_hash_table_iter_init(&links, solver->chains[from].links);
  while (g_hash_table_iter_next(&links, &key, &value)) {
    struct link *link = value;
    uint32_t other = GPOINTER_TO_UINT(key);
    g_hash_table_remove(solver->chains[other].links, GUINT_TO_POINTER(from));
    if (from != to && other != to)
      g_array_append_vals(link_between(solver, to, other)->edges, link->edges->data, link->edges->len);
    link_free(link);
  }
  g_clear_pointer(&solver->chains[from].links, g_hash_table_unref);
}

static void apply_merge(struct solver *solver, struct merge merge) {
  struct chain *s = &solver->chains[merge.s], *u = &solver->chains[merge.u];
  const uint32_t *starts[PIECES] = {array_items(s->nodes, uint32_t),
                                    array_items(s->nodes, uint32_t) + merge.cut,
                                    array_items(u->nodes, uint32_t)};
  guint lengths[PIECES] = {merge.cut, s->nodes->len - merge.cut, u->nodes->len};
  GArray *nodes = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), s->nodes->len + u->nodes->len);
  for (int i = 0; i < PIECES; i++)
    g_array_append_vals(nodes, starts[arrangements[merge.arrangement][i]],
                        lengths[arrangements[merge.arrangement][i]]);
  double count = s->count + u->count;
  g_clear_pointer(&s->nodes, g_array_unref);
  g_clear_pointer(&u->nodes, g_array_unref);

  uint32_t kept = g_hash_table_size(s->links) >= g_hash_table_size(u->links) ? merge.s : merge.u;
  struct chain *chain = &solver->chains[kept];
  *chain = (struct chain){.nodes = nodes, .links = chain->links, .count = count};
  for (uint32_t position = 0; position < nodes->len; position++) {
    struct node *node = &solver->nodes[node_at(chain, position)];
    node->chain = kept;
    node->position = position;
    node->offset = chain->size;
    chain->size += solver->graph->nodes[node_at(chain, position)].size;
  }
  move_links(solver, kept == merge.s ? merge.u : merge.s, kept);
  score_links(solver, kept, 0);
}

static void start_chains(struct solver *solver) {
  const struct tsp_graph *graph = solver->graph;
  for (uint32_t i = 0; i < graph->edge_count; i++) {
    solver->nodes[graph->edges[i].from].edge_count++;
    solver->nodes[graph->edges[i].to].edge_count++;
  }
  for (uint32_t i = 0, first_edge = 0; i < graph->node_count; i++) {
    uint32_t edge_count = solver->nodes[i].edge_count;
    solver->nodes[i] = (struct node){.chain = i, .first_edge = first_edge};
    first_edge += edge_count;
    solver->chains[i] =
        (struct chain){g_array_append_val(array_new(uint32_t), i), g_hash_table_new(NULL, NULL),
                       graph->nodes[i].size, (double)graph->nodes[i].count};
  }
  for (uint32_t i = 0; i < graph->edge_count; i++) {
    const struct tsp_edge *edge = &graph->edges[i];
    if (edge->from == edge->to)
      continue;
    struct node *from = &solver->nodes[edge->from], *to = &solver->nodes[edge->to];
    solver->incident[from->first_edge + from->edge_count++] = i;
    solver->incident[to->first_edge + to->edge_count++] = i;
    g_array_append_val(link_between(solver, edge->from, edge->to)->edges, i);
  }
  for (uint32_t i = 0; i < graph->node_count; i++)
    score_links(solver, i, i);
}

// The entry's chain comes first, then the densest.
static int compare_chains(const void *left, const void *right) {
  const struct chain *a = left, *b = right;
  if (!a->nodes || !b->nodes)
    return COMPARE(!a->nodes, !b->nodes);
  double density_a = a->count / (double)MAX(a->size, 1), density_b = b->count / (double)MAX(b->size, 1);
  if (node_at(a, 0) != 0 && node_at(b, 0) != 0 && density_a != density_b)
    return COMPARE(density_b, density_a);
  return COMPARE(node_at(a, 0), node_at(b, 0));
}

void ext_tsp_order(const struct tsp_graph *graph, uint32_t *order) {
  struct solver solver = {.graph = graph,
                          .nodes = g_new0(struct node, graph->node_count),
                          .incident = g_new(uint32_t, 2 * (size_t)graph->edge_count),
                          .chains = g_new0(struct chain, graph->node_count),
                          .queue = g_sequence_new(NULL)};
  start_chains(&solver);
  while (!g_sequence_is_empty(solver.queue))
    apply_merge(&solver, ((struct link *)g_sequence_get(g_sequence_get_begin_iter(solver.queue)))->best);

  for (uint32_t i = 0; i < graph->node_count; i++)
    if (solver.chains[i].links)
      move_links(&solver, i, i);
  qsort(solver.chains, graph->node_count, sizeof *solver.chains, compare_chains);
  for (uint32_t i = 0; i < graph->node_count && solver.chains[i].nodes; i++) {
    for (uint32_t position = 0; position < solver.chains[i].nodes->len; position++)
      *order++ = node_at(&solver.chains[i], position);
    g_array_unref(solver.chains[i].nodes);
  }
  g_sequence_free(solver.queue);
  g_free(solver.chains);
  g_free(solver.incident);
  g_free(solver.nodes);
}
