#include "layout/function_order.h"
#include "unit.h"

#define NODE(size, count) {size, NO_NODE, count}
#define GRAPH(nodes, calls)                                                                                  \
  (&(struct call_graph){{nodes, calls, G_N_ELEMENTS(nodes), G_N_ELEMENTS(calls)}, sites})

enum { NO_LIMIT = 1 << 30 };
static const uint32_t sites[] = {10, 90, 50, 50};

TEST(a_callee_follows_its_heaviest_caller) {
  struct chain_node nodes[] = {NODE(100, 900), NODE(100, 1000), NODE(100, 500), NODE(100, 800)};
  struct edge calls[] = {{0, 1, 10}, {2, 1, 400}};
  uint32_t order[4];
  order_by_call_chains(GRAPH(nodes, calls), NO_LIMIT, order);
  assert_memory_equal(order, ((uint32_t[]){0, 3, 2, 1}), sizeof order);
  order_by_call_chains(GRAPH(nodes, calls), 150, order);
  assert_memory_equal(order, ((uint32_t[]){1, 0, 3, 2}), sizeof order);
}

TEST(a_large_cold_callee_does_not_dilute_a_hot_caller) {
  struct chain_node nodes[] = {NODE(100, 100000), NODE(10000, 10), NODE(100, 50)};
  struct edge calls[] = {{0, 1, 1}};
  uint32_t order[3];
  order_by_call_chains(GRAPH(nodes, calls), NO_LIMIT, order);
  assert_memory_equal(order, ((uint32_t[]){0, 2, 1}), sizeof order);
}

TEST(mutual_recursion_lists_each_function_once) {
  struct chain_node nodes[] = {NODE(100, 100), NODE(100, 100)};
  struct edge calls[] = {{0, 1, 50}, {1, 0, 40}};
  uint32_t order[2];
  order_by_call_chains(GRAPH(nodes, calls), NO_LIMIT, order);
  assert_memory_equal(order, ((uint32_t[]){0, 1}), sizeof order);
  order_by_cache_sort(GRAPH(nodes, calls), order);
  assert_int_equal(order[0] + order[1], 1);
}

TEST(cache_sort_puts_each_callee_on_the_side_of_its_call) {
  struct chain_node nodes[] = {NODE(100, 100), NODE(8, 100), NODE(8, 100), NODE(100, 1)};
  struct edge calls[] = {{0, 2, 50}, {0, 1, 50}};
  uint32_t order[4];
  order_by_cache_sort(GRAPH(nodes, calls), order);
  assert_memory_equal(order, ((uint32_t[]){2, 0, 1, 3}), sizeof order);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_callee_follows_its_heaviest_caller),
      cmocka_unit_test(a_large_cold_callee_does_not_dilute_a_hot_caller),
      cmocka_unit_test(mutual_recursion_lists_each_function_once),
      cmocka_unit_test(cache_sort_puts_each_callee_on_the_side_of_its_call),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
