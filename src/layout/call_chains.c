// Call-chain clustering (Ottoni and Maher, "Optimizing Function Placement for Large-Scale Data-Center
// Applications"). From the most called function down, each one's cluster goes behind that of its heaviest
// caller, unless that would dilute the caller's with much colder code. The densest clusters come first.
#include "layout/function_order.h"

#include "base/arrays.h"

#include <stdlib.h>

enum { MAX_DILUTION = 8, MIN_CALLER_SHARE_INVERSE = 10 };

struct call_node {
  uint64_t size;
  double count;
};

// Node i's record also describes the cluster that starts with it.
struct member {
  uint32_t leader, next, last;
  uint32_t caller;
  uint64_t caller_calls, calls;
  struct call_node cluster;
};

static uint32_t find_leader(struct member *members, uint32_t node) {
  while (members[node].leader != node)
    node = members[node].leader = members[members[node].leader].leader;
  return node;
}

static double density(struct call_node cluster) {
  return cluster.count / (double)MAX(cluster.size, 1);
}

static int by_falling_calls(const void *left, const void *right, void *members) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  uint64_t calls_a = ((struct member *)members)[a].calls, calls_b = ((struct member *)members)[b].calls;
  return calls_a != calls_b ? COMPARE(calls_b, calls_a) : COMPARE(a, b);
}

static int by_falling_density(const void *left, const void *right, void *members) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  double density_a = density(((struct member *)members)[a].cluster);
  double density_b = density(((struct member *)members)[b].cluster);
  return density_a != density_b ? COMPARE(density_b, density_a) : COMPARE(a, b);
}

static void join_caller(struct member *members, uint32_t node, uint64_t max_cluster_bytes) {
  struct member *callee = &members[node];
  if (callee->caller == NO_NODE || callee->caller_calls < callee->calls / MIN_CALLER_SHARE_INVERSE)
    return;
  uint32_t leader = find_leader(members, callee->caller);
  struct member *host = &members[leader];
  struct call_node merged = {host->cluster.size + callee->cluster.size,
                             host->cluster.count + callee->cluster.count};
  if (leader == node || merged.size > max_cluster_bytes ||
      density(merged) * (double)MAX_DILUTION < density(host->cluster))
    return;
  members[host->last].next = node;
  host->last = callee->last;
  host->cluster = merged;
  callee->leader = leader;
}

void order_by_call_chains(const struct call_graph *graph, uint64_t max_cluster_bytes, uint32_t *order) {
  const struct chain_node *nodes = graph->functions.nodes;
  uint32_t node_count = graph->functions.node_count;
  g_autoptr(GArray) calls =
      g_array_append_vals(array_new(struct edge), graph->functions.edges, graph->functions.edge_count);
  edges_normalize(calls);
  g_autofree struct member *members = g_new0(struct member, node_count);
  g_autofree uint32_t *sorted = g_new(uint32_t, node_count);
  for (uint32_t i = 0; i < node_count; i++) {
    members[i] = (struct member){.leader = i,
                                 .next = NO_NODE,
                                 .last = i,
                                 .caller = NO_NODE,
                                 .cluster = {nodes[i].size, nodes[i].count}};
    sorted[i] = i;
  }
  array_for (const struct edge, call, calls) {
    struct member *callee = &members[call->to];
    if (call->from == call->to)
      continue;
    callee->calls += call->count;
    if (call->count > callee->caller_calls) {
      callee->caller = call->from;
      callee->caller_calls = call->count;
    }
  }

  qsort_r(sorted, node_count, sizeof *sorted, by_falling_calls, members);
  for (uint32_t i = 0; i < node_count; i++)
    join_caller(members, sorted[i], max_cluster_bytes);

  qsort_r(sorted, node_count, sizeof *sorted, by_falling_density, members);
  for (uint32_t i = 0; i < node_count; i++)
    if (members[sorted[i]].leader == sorted[i])
      for (uint32_t node = sorted[i]; node != NO_NODE; node = members[node].next)
        *order++ = node;
}
