#include "pgo/reach.h"
#include "unit.h"

#define PROFILE                                                                                              \
  "# IR level Instrumentation Flag\n:ir\n"                                                                   \
  "main\n# Func Hash:\n1152921504606846977\n# Num Counters:\n2\n# Counter Values:\n20\n10\n"                 \
  "# Num Value Kinds:\n1\n# ValueKind = IPVK_IndirectCallTarget:\n0\n# NumValueSites:\n1\n1\na.c;f:70\n\n"   \
  "a.c;f\n# Func Hash:\n1152921504606846999\n# Num Counters:\n1\n# Counter Values:\n70\n\n"                  \
  "idle\n# Func Hash:\n5\n# Num Counters:\n1\n# Counter Values:\n0\n\n"

TEST(a_renamed_static_function_is_a_miss) {
  char profile[] = PROFILE;
  char accepted[] = "main Hash: 1152921504606846977\na.c;f.__uniq.1 Hash: 1152921504606846999\n";
  struct reach reach = reach_of_compiles(profile, accepted);
  assert_int_equal(reach.functions, 2);
  assert_int_equal(reach.reached_functions, 1);
  assert_true(reach.counts == 100 && reach.reached_counts == 30 && reach.only_static_missed);
  assert_string_equal(reach.misses[0].name, "a.c;f");
  reach_clear(&reach);
}

TEST(hashes_are_found_in_mixed_output) {
  char profile[] = PROFILE;
  struct reach reach = reach_of_links(profile, "Hash: Count=411529215046068469771152921504606846999\t");
  assert_int_equal(reach.reached_functions, 2);
  assert_null(reach.misses[0].name);
}

TEST(a_shared_hash_goes_to_the_function_that_the_linker_named) {
  char profile[] = ":csir\n"
                   "edited\n# Func Hash:\n1152921504606846977\n# Num Counters:\n1\n# Counter Values:\n9\n\n"
                   "kept\n# Func Hash:\n1152921504606846977\n# Num Counters:\n1\n# Counter Values:\n5\n\n";
  struct reach reach =
      reach_of_links(profile, "Dump Function   BB: kept Hash: Index=1152921504606846977\t\n");
  assert_int_equal(reach.reached_functions, 1);
  assert_string_equal(reach.misses[0].name, "edited");
  reach_clear(&reach);
}

TEST(diagnostics_pass_through) {
  char output[] = "pgo-view-raw-counts: f\nDump Function a.c;f Hash: 7\t\n  BB: FakeNode  Index=0\n"
                  "a.c:1:1: warning: unused\n  Edge 0: 2-->3\n";
  g_autoptr(GString) accepted = g_string_new(NULL);
  g_autoptr(GString) diagnostics = g_string_new(NULL);
  reach_split_output(output, accepted, diagnostics);
  assert_string_equal(accepted->str, "a.c;f Hash: 7\n");
  assert_string_equal(diagnostics->str, "a.c:1:1: warning: unused\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_renamed_static_function_is_a_miss),
      cmocka_unit_test(hashes_are_found_in_mixed_output),
      cmocka_unit_test(a_shared_hash_goes_to_the_function_that_the_linker_named),
      cmocka_unit_test(diagnostics_pass_through),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
