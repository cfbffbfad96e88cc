#include "layout/function_order.h"
#include "base/arrays.h"
#include "unit.h"

TEST(a_callee_follows_its_heaviest_caller) {
  struct call_node nodes[] = {{100, 900}, {100, 1000}, {100, 500}, {100, 800}};
  g_autoptr(GArray) calls = array_new(struct pair_count);
  array_add(calls, struct pair_count, 0, 1, 10);
  array_add(calls, struct pair_count, 2, 1, 400);
  uint32_t order[4];
  function_order(nodes, 4, calls, order);
  assert_memory_equal(order, ((uint32_t[]){0, 3, 2, 1}), sizeof order);
}

TEST(a_large_cold_callee_does_not_dilute_a_hot_caller) {
  struct call_node nodes[] = {{100, 100000}, {10000, 10}, {100, 50}};
  g_autoptr(GArray) calls = array_new(struct pair_count);
  array_add(calls, struct pair_count, 0, 1, 1);
  uint32_t order[3];
  function_order(nodes, 3, calls, order);
  assert_memory_equal(order, ((uint32_t[]){0, 2, 1}), sizeof order);
}

TEST(mutual_recursion_lists_each_function_once) {
  struct call_node nodes[] = {{100, 100}, {100, 100}};
  g_autoptr(GArray) calls = array_new(struct pair_count);
  array_add(calls, struct pair_count, 0, 1, 50);
  array_add(calls, struct pair_count, 1, 0, 40);
  uint32_t order[2];
  function_order(nodes, 2, calls, order);
  assert_memory_equal(order, ((uint32_t[]){0, 1}), sizeof order);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_callee_follows_its_heaviest_caller),
      cmocka_unit_test(a_large_cold_callee_does_not_dilute_a_hot_caller),
      cmocka_unit_test(mutual_recursion_lists_each_function_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
