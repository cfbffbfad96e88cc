// Ext-TSP (Newell and Pupyrev, "Improved Basic Block Reordering") scores an order by its jumps: one that
// falls through earns ten times its count, and a short one up to once, fading to nothing at about 1 KiB.
//
// The best order is NP-hard to find, so chains grow greedily. A merge may cut one chain S in two and arrange
// S1, S2 and the other chain U in any order, which undoes early choices that turned out badly.
//
// Only jumps between S and U, and between S1 and S2, change their score. The latter score only if they start
// within reach of the cut or of an end of S, so a candidate's cost does not grow with the length of S. Most
// are turned down sooner still, for the fall-through that the cut would break.
#include "layout/ext_tsp.h"

const struct tsp_parameters TSP_DEFAULTS = {.fall_through_weight = 10,
                                            .forward_weight = 1,
                                            .backward_weight = 1,
                                            .forward_reach = 1024,
                                            .backward_reach = 680,
                                            .cuts_chains = true,
                                            .cut_anywhere_limit = 0};

// Cutting a chain moves up to half its nodes.
enum { LONGEST_CUT_CHAIN = 8192 };

static const double MIN_GAIN = 1e-6;

static const uint8_t UNCUT[PIECES] = {S1, S2, U};
static const uint8_t cut_orders[][PIECES] = {{S1, U, S2}, {S2, S1, U}, {U, S2, S1}, {S2, U, S1}};

struct jump {
  double count;
  double adjacent; // its score when the target follows at once
  uint32_t site;   // from the start of its block
};

struct tsp_scorer {
  const struct tsp_graph *graph;
  const struct tsp_parameters *parameters;
  struct jump *jumps; // by edge
  int64_t *offsets;   // by node, for scoring an order
  double forward_slope, backward_slope;
};

// Each node's one successor, or one predecessor, besides itself; NO_NODE if it has none or several.
static uint32_t *only_neighbours(const struct tsp_graph *graph, bool successors) {
  enum { SEVERAL = INT32_MAX };
  uint32_t *only = g_new0(uint32_t, graph->blocks.node_count); // plus one
  for (const struct edge *edge = graph->blocks.edges; edge != graph->blocks.edges + graph->first_call;
       edge++) {
    uint32_t node = successors ? edge->from : edge->to;
    if (edge->from != edge->to)
      only[node] = only[node] ? SEVERAL : edge_other_end(edge, node) + 1;
  }
  for (uint32_t i = 0; i < graph->blocks.node_count; i++)
    only[i] = only[i] == SEVERAL ? NO_NODE : only[i] - 1;
  return only;
}

void ext_tsp_glue(struct chain_node *nodes, const struct tsp_graph *graph) {
  g_autofree uint32_t *successor = only_neighbours(graph, true);
  g_autofree uint32_t *predecessor = only_neighbours(graph, false);
  uint32_t count = graph->blocks.node_count;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t next = successor[i];
    nodes[i].glued_to = next != NO_NODE && next != graph->entry && predecessor[next] == i ? next : NO_NODE;
  }
  // A cycle is opened ahead of its first block.
  g_autofree bool *seen = g_new0(bool, count);
  for (uint32_t i = 0; i < count; i++)
    for (uint32_t node = i; node != NO_NODE && !seen[node]; node = nodes[node].glued_to) {
      seen[node] = true;
      if (nodes[node].glued_to == i)
        nodes[node].glued_to = NO_NODE;
    }
}

struct tsp_scorer *tsp_scorer_new(const struct tsp_graph *graph, const struct tsp_parameters *parameters) {
  struct tsp_scorer *scorer = g_new(struct tsp_scorer, 1);
  *scorer = (struct tsp_scorer){graph,
                                parameters,
                                g_new(struct jump, graph->blocks.edge_count),
                                g_new(int64_t, graph->blocks.node_count),
                                1 / (double)MAX(parameters->forward_reach, 1),
                                1 / (double)MAX(parameters->backward_reach, 1)};
  // A bonus for being taken is the same as a penalty for falling through.
  int64_t bonus = parameters->only_fall_through_bonus - parameters->only_taken_bonus;
  g_autofree uint32_t *successor = bonus ? only_neighbours(graph, true) : NULL;
  for (uint32_t i = 0; i < graph->blocks.edge_count; i++) {
    const struct edge *edge = &graph->blocks.edges[i];
    bool is_call = i >= graph->first_call, is_only = successor && successor[edge->from] == edge->to;
    int64_t weight =
        is_call ? parameters->forward_weight : parameters->fall_through_weight + (is_only ? bonus : 0);
    scorer->jumps[i] = (struct jump){(double)edge->count, (double)edge->count * (double)weight,
                                     graph->blocks.nodes[edge->from].size >> is_call};
  }
  return scorer;
}

// `distance` is from the start of the source to the start of the target.
static inline double jump_score(const struct tsp_scorer *scorer, uint32_t edge, int64_t distance) {
  const struct jump *jump = &scorer->jumps[edge];
  double span = (double)(distance - jump->site);
  double forward = (double)scorer->parameters->forward_weight * (1 - span * scorer->forward_slope);
  double backward = (double)scorer->parameters->backward_weight * (1 + span * scorer->backward_slope);
  double nearness = span > 0 ? forward : backward;
  return span == 0 ? jump->adjacent : jump->count * MAX(nearness, 0);
}

void tsp_scorer_free(struct tsp_scorer *scorer) {
  g_free(scorer->jumps);
  g_free(scorer->offsets);
  g_free(scorer);
}

double tsp_score_offsets(const struct tsp_scorer *scorer, const int64_t *offsets) {
  const struct chain_graph *blocks = &scorer->graph->blocks;
  double score = 0;
  for (uint32_t i = 0; i < blocks->edge_count; i++)
    score += jump_score(scorer, i, offsets[blocks->edges[i].to] - offsets[blocks->edges[i].from]);
  return score;
}

double tsp_score_order(struct tsp_scorer *scorer, const uint32_t *order) {
  int64_t offset = 0;
  for (uint32_t i = 0; i < scorer->graph->blocks.node_count; i++) {
    scorer->offsets[order[i]] = offset;
    offset += scorer->graph->blocks.nodes[order[i]].size;
  }
  return tsp_score_offsets(scorer, scorer->offsets);
}

struct trial {
  const struct tsp_scorer *scorer;
  const struct chains *chains;
  const uint32_t *between;
  uint32_t between_count;
  struct merge *best;
  uint32_t s, u, cut;
  int32_t cut_rank;
  int64_t shifts[PIECES]; // what each piece's offsets move by
};

static inline int64_t new_offset(const struct trial *trial, uint32_t node) {
  const struct link *link = &trial->chains->links[node];
  return link->offset + trial->shifts[link->chain == trial->u ? U : link->rank >= trial->cut_rank];
}

// The change in score on the edges between one node of S1 and all of S2.
static double change_across_cut(const struct trial *trial, uint32_t node) {
  const struct link *links = trial->chains->links;
  double change = 0;
  adjacency_for (index, &trial->chains->adjacency, node) {
    const struct edge *edge = &trial->scorer->graph->blocks.edges[*index];
    const struct link *other = &links[edge_other_end(edge, node)];
    if (other->chain == trial->s && other->rank >= trial->cut_rank)
      change +=
          jump_score(trial->scorer, *index, new_offset(trial, edge->to) - new_offset(trial, edge->from)) -
          jump_score(trial->scorer, *index, links[edge->to].offset - links[edge->from].offset);
  }
  return change;
}

// Adds the effect of the cut to `gain`, or as much of it as shows that the merge is not the best.
static double gain_with_cut(const struct trial *trial, double gain, bool swaps) {
  const struct link *links = trial->chains->links;
  const struct chain *s = &trial->chains->chains[trial->s];
  int64_t reach = MAX(trial->scorer->parameters->forward_reach, trial->scorer->parameters->backward_reach);
  uint32_t node = links[trial->cut].previous;
  bool head_is_done = swaps && node != s->head;
  if (head_is_done)
    gain += change_across_cut(trial, s->head);
  for (bool near = true; node != NO_NODE && near; node = links[node].previous) {
    if (node != s->head || !head_is_done)
      gain += change_across_cut(trial, node);
    if (gain <= trial->best->gain)
      return gain;
    near = links[trial->cut].offset - links[node].offset < reach;
  }
  for (uint32_t early = links[s->head].next;
       swaps && node != NO_NODE && links[early].rank <= links[node].rank &&
       chain_offset(trial->chains, early) < reach;
       early = links[early].next)
    gain += change_across_cut(trial, early);
  return gain;
}

static void consider(struct trial *trial, uint32_t cut, const uint8_t order[PIECES]) {
  const struct link *links = trial->chains->links;
  const struct chain *s = &trial->chains->chains[trial->s], *u = &trial->chains->chains[trial->u];
  uint32_t entry = trial->scorer->graph->entry;
  if ((s->head == entry && order[0] != S1) || (u->head == entry && order[0] != U))
    return;
  int64_t s_start = links[s->head].offset, s_end = s_start + s->size,
          cut_offset = cut == NO_NODE ? s_end : links[cut].offset;
  int64_t starts[PIECES] = {s_start, cut_offset, links[u->head].offset};
  int64_t sizes[PIECES] = {cut_offset - s_start, s_end - cut_offset, u->size}, offset = 0;
  for (int i = 0; i < PIECES; i++) {
    trial->shifts[order[i]] = offset - starts[order[i]];
    offset += sizes[order[i]];
  }
  trial->cut = cut;
  trial->cut_rank = cut == NO_NODE ? INT32_MAX : links[cut].rank;

  double gain = 0;
  for (uint32_t i = 0; i < trial->between_count; i++) {
    const struct edge *edge = &trial->scorer->graph->blocks.edges[trial->between[i]];
    gain += jump_score(trial->scorer, trial->between[i],
                       new_offset(trial, edge->to) - new_offset(trial, edge->from));
  }
  bool swaps = order[0] != S1;
  if (cut != NO_NODE && gain > (swaps ? 0 : trial->best->gain))
    gain = gain_with_cut(trial, gain, swaps);
  if (gain > trial->best->gain + MIN_GAIN)
    *trial->best = (struct merge){gain, trial->s, trial->u, cut, {order[0], order[1], order[2]}};
}

static void consider_cut(struct trial *trial, uint32_t cut) {
  uint32_t before = cut == NO_NODE ? NO_NODE : trial->chains->links[cut].previous;
  if (before == NO_NODE || trial->scorer->graph->blocks.nodes[before].glued_to == cut)
    return;
  for (size_t i = 0; i < G_N_ELEMENTS(cut_orders); i++)
    consider(trial, cut, cut_orders[i]);
}

static void consider_cuts(struct trial *trial) {
  const struct link *links = trial->chains->links;
  const struct chain *s = &trial->chains->chains[trial->s], *u = &trial->chains->chains[trial->u];
  if (s->length <= trial->scorer->parameters->cut_anywhere_limit) {
    for (uint32_t cut = links[s->head].next; cut != NO_NODE; cut = links[cut].next)
      consider_cut(trial, cut);
    return;
  }
  for (uint32_t i = 0; i < trial->between_count && s->length <= LONGEST_CUT_CHAIN; i++) {
    const struct edge *edge = &trial->scorer->graph->blocks.edges[trial->between[i]];
    if (edge->from == u->tail)
      consider_cut(trial, edge->to);
    else if (edge->to == u->head)
      consider_cut(trial, links[edge->from].next);
  }
}

static void search(const struct chains *chains, uint32_t a, uint32_t b, const uint32_t *between,
                   uint32_t count, struct merge *best, const void *context) {
  struct trial trials[] = {{.scorer = context,
                            .chains = chains,
                            .between = between,
                            .between_count = count,
                            .best = best,
                            .s = a,
                            .u = b},
                           {.scorer = context,
                            .chains = chains,
                            .between = between,
                            .between_count = count,
                            .best = best,
                            .s = b,
                            .u = a}};
  consider(&trials[0], NO_NODE, UNCUT);
  consider(&trials[1], NO_NODE, UNCUT);
  if (!trials[0].scorer->parameters->cuts_chains)
    return;
  consider_cuts(&trials[0]);
  consider_cuts(&trials[1]);
}

void ext_tsp_order(const struct tsp_scorer *scorer, uint32_t *order, bool *starts) {
  chains_order(&scorer->graph->blocks, search, scorer, scorer->graph->entry, order, starts);
}
