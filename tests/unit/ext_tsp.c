#include "base/arrays.h"
#include "layout/polish.h"
#include "unit.h"

#include <math.h>
#include <stdbool.h>

enum { MAX_NODES = 7, MAX_EDGES = 14, TRIALS = 300 };

// Written from the definition, apart from the solver's own arithmetic.
static double score(const struct chain_graph *graph, const uint32_t *order) {
  g_autofree double *starts = g_new(double, graph->node_count);
  double offset = 0, total = 0;
  for (uint32_t i = 0; i < graph->node_count; i++) {
    starts[order[i]] = offset;
    offset += graph->nodes[order[i]].size;
  }
  for (uint32_t i = 0; i < graph->edge_count; i++) {
    const struct edge *edge = &graph->edges[i];
    double distance = starts[edge->to] - starts[edge->from] - graph->nodes[edge->from].size;
    double nearness = 1 - (distance > 0 ? distance / 1024 : -distance / 680);
    total += (double)edge->count * (distance == 0 ? 10 : MAX(nearness, 0));
  }
  return total;
}

static double best_score(const struct chain_graph *graph, uint32_t *order, uint32_t fixed) {
  if (fixed == graph->node_count)
    return score(graph, order);
  double best = 0;
  for (uint32_t i = fixed; i < graph->node_count; i++) {
    uint32_t chosen = order[i];
    order[i] = order[fixed];
    order[fixed] = chosen;
    double candidate = best_score(graph, order, fixed + 1);
    best = MAX(best, candidate);
    order[fixed] = order[i];
    order[i] = chosen;
  }
  return best;
}

static void assert_permutation(const uint32_t *order, uint32_t count) {
  g_autofree bool *seen = g_new0(bool, count);
  assert_int_equal(order[0], 0);
  for (uint32_t i = 0; i < count; i++) {
    assert_true(order[i] < count && !seen[order[i]]);
    seen[order[i]] = true;
  }
}

static void solve(const struct chain_graph *graph, uint32_t *order) {
  g_autoptr(GArray) edges = g_array_append_vals(array_new(struct edge), graph->edges, graph->edge_count);
  edges_normalize(edges);
  g_autofree struct chain_node *nodes = g_memdup2(graph->nodes, graph->node_count * sizeof *nodes);
  struct tsp_graph problem = {
      {nodes, array_items(edges, struct edge), graph->node_count, edges->len}, edges->len, 0};
  g_autoptr(tsp_scorer_t) scorer = tsp_scorer_new(&problem, &TSP_DEFAULTS);
  ext_tsp_glue(nodes, &problem);
  ext_tsp_order(scorer, order, NULL);
  polish_order(&problem, scorer, order);
  assert_true(fabs(tsp_score_order(scorer, order) - score(graph, order)) < 1e-6);
}

static uint32_t draw(GRand *random, uint32_t limit) {
  return g_rand_int(random) % limit;
}

TEST(hot_side_of_a_diamond_falls_through) {
  struct chain_node nodes[] = {{8, NO_NODE, 100}, {8, NO_NODE, 1}, {8, NO_NODE, 99}, {8, NO_NODE, 100}};
  struct edge edges[] = {{0, 1, 1}, {0, 2, 99}, {1, 3, 1}, {2, 3, 99}};
  uint32_t order[4];
  solve(&(struct chain_graph){nodes, edges, 4, 4}, order);
  assert_memory_equal(order, ((uint32_t[]){0, 2, 3, 1}), sizeof order);
}

TEST(a_chain_is_cut_when_that_gains) {
  // 0 -> 2 is the heaviest edge, but 0 -> 1 -> 2 makes two fall-throughs.
  struct chain_node nodes[] = {{8, NO_NODE, 100}, {8, NO_NODE, 45}, {8, NO_NODE, 100}};
  struct edge edges[] = {{0, 2, 55}, {0, 1, 45}, {1, 2, 45}};
  uint32_t order[3];
  solve(&(struct chain_graph){nodes, edges, 3, 3}, order);
  assert_memory_equal(order, ((uint32_t[]){0, 1, 2}), sizeof order);
}

TEST(random_graphs_come_close_to_brute_force) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  double found = 0, possible = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    struct chain_node nodes[MAX_NODES];
    struct edge edges[MAX_EDGES];
    struct chain_graph graph = {nodes, edges, 1 + draw(random, MAX_NODES), draw(random, MAX_EDGES)};
    for (uint32_t i = 0; i < graph.node_count; i++)
      nodes[i] = (struct chain_node){1 + draw(random, 400), NO_NODE, draw(random, 1000)};
    for (uint32_t i = 0; i < graph.edge_count; i++)
      edges[i] = (struct edge){draw(random, graph.node_count), draw(random, graph.node_count),
                               1 + draw(random, 1000)};
    uint32_t order[MAX_NODES];
    solve(&graph, order);
    assert_permutation(order, graph.node_count);
    found += score(&graph, order);
    possible += best_score(&graph, order, 1);
  }
  print_message("%.4f of the best\n", found / possible);
  assert_true(found >= 0.99 * possible);
}

TEST(a_long_shuffled_path_is_put_straight) {
  enum { LENGTH = 2000, STRIDE = 617 };
  static struct chain_node nodes[LENGTH];
  static struct edge edges[LENGTH - 1];
  static uint32_t order[LENGTH];
  for (uint32_t i = 0; i < LENGTH; i++)
    nodes[i] = (struct chain_node){4 + i % 30, NO_NODE, 10};
  for (uint32_t i = 0; i + 1 < LENGTH; i++)
    edges[i] = (struct edge){i * STRIDE % LENGTH, (i + 1) * STRIDE % LENGTH, 10 + i % 7};
  solve(&(struct chain_graph){nodes, edges, LENGTH, LENGTH - 1}, order);
  for (uint32_t i = 0; i < LENGTH; i++)
    assert_int_equal(order[i], i * STRIDE % LENGTH);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(hot_side_of_a_diamond_falls_through),
      cmocka_unit_test(a_chain_is_cut_when_that_gains),
      cmocka_unit_test(random_graphs_come_close_to_brute_force),
      cmocka_unit_test(a_long_shuffled_path_is_put_straight),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
