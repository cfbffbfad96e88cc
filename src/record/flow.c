// As much control flows into a point as out of it. So counters on the edges outside any spanning tree give
// the counts of those in it (Knuth and Stevenson, 1973), and the tree that holds the costliest edges leaves
// the cheapest counters.
//
// Each piece is two nodes, its start and its end, and all else is one node, OUTSIDE. A call may never return
// (exit, longjmp, a throw) or return twice (setjmp, fork), so a piece that calls flows from its start to
// OUTSIDE and from there to its end, and nothing is assumed of how the two counts relate.
#include "record/flow.h"

#include "base/sort.h"

#include <math.h>

enum { OUTSIDE = 0 };

// What a counter costs, against a plain increment.
static const float KEEPING_FLAGS_COST = 3, EXTRA_JUMP_COST = 3;
static const float LOOP_WEIGHT = 4;
enum { MAX_LOOP_DEPTH = 8 };

struct edge {
  uint32_t from, to;
  uint32_t piece;
  enum site site;
};

static uint32_t start_node(uint32_t piece) {
  return piece == NONE ? OUTSIDE : 1 + 2 * piece;
}

static struct edge *list_edges(const struct code *code, uint32_t *count) {
  struct edge *edges = g_new(struct edge, (size_t)SITES * code->piece_count), *next = edges;
  *next++ = (struct edge){OUTSIDE, start_node(0), 0, SITE_CALLED};
  for (uint32_t i = 0; i < code->piece_count; i++) {
    const struct piece *piece = &code->pieces[i];
    uint32_t start = start_node(i), end = start + 1;
    enum control control = piece_end(code, piece)->control;
    if (piece->is_landing_pad)
      *next++ = (struct edge){OUTSIDE, start, i, SITE_UNWOUND};
    *next++ = (struct edge){start, piece->last_call == NONE ? end : OUTSIDE, i, SITE_START};
    if (piece->last_call != NONE)
      *next++ = (struct edge){OUTSIDE, end, i, SITE_AFTER_CALL};
    if (control >= CONTROL_BRANCH && !piece->dispatches)
      *next++ = (struct edge){end, start_node(piece->taken), i, SITE_TAKEN};
    if (control_continues(control))
      *next++ = (struct edge){end, start_node(piece->next), i, SITE_NEXT};
  }
  *count = (uint32_t)(next - edges);
  return edges;
}

struct estimate {
  float frequency;
  uint32_t predecessors;
  int loop_change;
};

// The compiler's frequencies where the map has them, and otherwise the depth of backward branches.
static struct estimate *estimate_pieces(const struct code *code) {
  struct estimate *estimates = g_new0(struct estimate, code->piece_count + 1);
  for (uint32_t i = 0; i < code->piece_count; i++) {
    const struct piece *piece = &code->pieces[i];
    if (piece->next != NONE)
      estimates[piece->next].predecessors++;
    if (piece->taken != NONE)
      estimates[piece->taken].predecessors++;
    if (piece->taken <= i) {
      estimates[piece->taken].loop_change++;
      estimates[i + 1].loop_change--;
    }
  }
  bool known = code->map->blocks[code->function->first_block].frequency > 0;
  int depth = 0;
  for (uint32_t i = 0; i < code->piece_count; i++) {
    depth += estimates[i].loop_change;
    estimates[i].frequency = known ? code->map->blocks[code->pieces[i].block].frequency
                                   : powf(LOOP_WEIGHT, (float)MIN(depth, MAX_LOOP_DEPTH));
  }
  return estimates;
}

static float branch_frequency(const struct estimate *estimates, uint32_t source, uint32_t target,
                              uint32_t other) {
  float total = estimates[source].frequency;
  if (target != NONE && estimates[target].predecessors == 1)
    return MIN(total, estimates[target].frequency);
  bool other_known =
      other != NONE && estimates[other].predecessors == 1 && estimates[other].frequency < total;
  float share = other_known ? total - estimates[other].frequency : total / 2;
  return target == NONE ? share : MIN(share, estimates[target].frequency);
}

static float counter_cost(const struct code *code, const struct estimate *estimates,
                          const struct edge *edge) {
  const struct piece *piece = &code->pieces[edge->piece];
  if (edge->site == SITE_UNWOUND)
    return INFINITY;
  float cost = estimates[edge->piece].frequency;
  uint32_t arrival = edge->site == SITE_AFTER_CALL ? NONE : edge->piece;
  if (edge->site >= SITE_TAKEN) {
    bool taken = edge->site == SITE_TAKEN;
    arrival = taken ? piece->taken : piece->next;
    if (piece_end(code, piece)->control == CONTROL_BRANCH)
      cost = branch_frequency(estimates, edge->piece, arrival, taken ? piece->next : piece->taken) *
             (taken ? EXTRA_JUMP_COST : 1);
  }
  return arrival != NONE && code->pieces[arrival].live_flags ? cost * KEEPING_FLAGS_COST : cost;
}

// A cost's order is that of its bits, and the leading ones are precise enough.
static uint64_t falling_key(float cost) {
  uint32_t bits = 0;
  memcpy(&bits, &cost, sizeof bits);
  return (uint16_t)~(bits >> 15);
}

static uint32_t find_root(uint32_t *parents, uint32_t node) {
  while (parents[node] != node)
    node = parents[node] = parents[parents[node]];
  return node;
}

void flow_plan(struct flow *flow, const struct code *code) {
  *flow = (struct flow){.code = code, .counters = g_malloc_n(code->piece_count, sizeof *flow->counters)};
  memset(flow->counters, 0xff, code->piece_count * sizeof *flow->counters);
  uint32_t edge_count = 0;
  g_autofree struct edge *edges = list_edges(code, &edge_count);
  g_autofree struct estimate *estimates = estimate_pieces(code);
  g_autofree struct sort_key *order = g_new(struct sort_key, edge_count);
  for (uint32_t i = 0; i < edge_count; i++)
    order[i] = (struct sort_key){falling_key(counter_cost(code, estimates, &edges[i])), i};
  sort_keys(order, edge_count);

  uint32_t node_count = start_node(code->piece_count);
  g_autofree uint32_t *parents = g_new(uint32_t, node_count);
  for (uint32_t i = 0; i < node_count; i++)
    parents[i] = i;
  // Numbered in this order, the hot counters share cache lines.
  for (uint32_t i = 0; i < edge_count; i++) {
    const struct edge *edge = &edges[order[i].index];
    uint32_t from = find_root(parents, edge->from), to = find_root(parents, edge->to);
    if (from != to)
      parents[MAX(from, to)] = MIN(from, to);
    else
      flow->counters[edge->piece][edge->site] = flow->counter_count++;
  }
  flow->dispatch_counters = flow->counter_count;
  flow->counter_count += code->dispatch_count * code->piece_count;
}

void flow_clear(struct flow *flow) {
  g_free(flow->counters);
}

struct node {
  uint64_t balance;       // known flow in, less known flow out; it wraps
  uint32_t unknown_count; // edges
  uint32_t unknown;       // their indices combined by XOR, which is the index when one is left
};

// A process that dies between two counters leaves the flow one short, which may come out below zero.
static uint64_t not_negative(uint64_t count) {
  return count > INT64_MAX ? 0 : count;
}

static void toggle_unknown(struct node *nodes, const struct edge *edge, uint32_t index, uint32_t change) {
  nodes[edge->from].unknown ^= index;
  nodes[edge->to].unknown ^= index;
  nodes[edge->from].unknown_count += change;
  nodes[edge->to].unknown_count += change;
}

static void settle(struct node *nodes, const struct edge *edge, uint64_t count, uint64_t (*counts)[SITES]) {
  nodes[edge->from].balance -= count;
  nodes[edge->to].balance += count;
  counts[edge->piece][edge->site] = not_negative(count);
}

static void solve_tree(const struct flow *flow, const uint64_t *counters, struct node *nodes,
                       uint64_t (*counts)[SITES]) {
  uint32_t edge_count = 0;
  g_autofree struct edge *edges = list_edges(flow->code, &edge_count);
  for (uint32_t i = 0; i < edge_count; i++) {
    uint32_t counter = flow->counters[edges[i].piece][edges[i].site];
    if (counter == NONE)
      toggle_unknown(nodes, &edges[i], i, 1);
    else
      settle(nodes, &edges[i], counters[counter], counts);
  }
  for (uint32_t leaf = 1; leaf < start_node(flow->code->piece_count); leaf++) {
    for (uint32_t node = leaf; node != OUTSIDE && nodes[node].unknown_count == 1;) {
      uint32_t index = nodes[node].unknown;
      const struct edge *edge = &edges[index];
      settle(nodes, edge, edge->from == node ? nodes[node].balance : -nodes[node].balance, counts);
      toggle_unknown(nodes, edge, index, UINT32_MAX);
      node = edge->from == node ? edge->to : edge->from;
    }
  }
}

static void report_dispatches(const struct flow *flow, const uint64_t *counters, struct node *nodes,
                              struct branches *branches) {
  const struct code *code = flow->code;
  const uint64_t *next = counters + flow->dispatch_counters;
  for (uint32_t source = 0; source < code->piece_count; source++) {
    for (uint32_t target = 0; code->pieces[source].dispatches && target < code->piece_count;
         target++, next++) {
      nodes[start_node(source) + 1].balance -= *next;
      nodes[start_node(target)].balance += *next;
      pair_counts_add(&branches->taken, piece_end(code, &code->pieces[source])->address,
                      piece_address(code, target), *next);
    }
  }
}

static void report_piece(const struct code *code, uint32_t index, const uint64_t counts[SITES],
                         struct branches *branches) {
  const struct piece *piece = &code->pieces[index];
  const struct instruction *end = piece_end(code, piece);
  pair_counts_add(&branches->taken, OUTSIDE_BINARY, piece_address(code, index),
                  counts[SITE_CALLED] + counts[SITE_UNWOUND]);
  // The first call runs whenever the piece does. Of a later one, only a lower bound is known.
  uint64_t call_count = counts[SITE_START];
  for (uint32_t i = piece->first; piece->last_call != NONE && i <= piece->last_call; i++) {
    const struct instruction *call = &code->instructions[i];
    if (call->control == CONTROL_CALL)
      pair_counts_add(&branches->taken, call->address, call->target, call_count);
    if (call->control != CONTROL_PLAIN)
      call_count = counts[SITE_AFTER_CALL];
  }
  bool direct = end->control == CONTROL_BRANCH || end->control == CONTROL_JUMP;
  pair_counts_add(&branches->taken, end->address, direct ? end->target : OUTSIDE_BINARY, counts[SITE_TAKEN]);
  if (piece->next != NONE)
    pair_counts_add(&branches->runs, end->address + end->length - 1, piece_address(code, piece->next),
                    counts[SITE_NEXT]);
}

void flow_solve(const struct flow *flow, const uint64_t *counters, struct branches *branches) {
  const struct code *code = flow->code;
  g_autofree struct node *nodes = g_new0(struct node, start_node(code->piece_count));
  g_autofree uint64_t (*counts)[SITES] = g_malloc0_n(code->piece_count, sizeof *counts);
  report_dispatches(flow, counters, nodes, branches);
  solve_tree(flow, counters, nodes, counts);
  for (uint32_t i = 0; i < code->piece_count; i++)
    report_piece(code, i, counts[i], branches);
}
