#include "record/collect.h"

#include "record/flow.h"
#include "record/runtime/memory.h"

void collect_indirect_calls(const struct shadow *shadow, const uint64_t *lane, struct pair_counts *calls) {
  const uint64_t *slot = lane + shadow->first_call_counter;
  for (uint32_t i = 0; i < shadow->call_slots + CALL_PROBES; i++, slot += CALL_SLOT_WORDS)
    if (slot[0] && binary_has_code_at(shadow->binary, slot[0] >> 32))
      pair_counts_add(calls, (uint32_t)slot[0], slot[0] >> 32, slot[1]);
}

static bool any_counted(const uint64_t *counters, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (counters[i])
      return true;
  return false;
}

// A function's entries and a tail call's departures are counted whole, with OUTSIDE_BINARY as the other end.
// Those whose other end is known are taken from that.
static void subtract_known_calls(const struct pair_counts *all, struct branches *branches) {
  struct pair_counts known = {0};
  pair_counts_for (pair, all)
    if (pair->from != OUTSIDE_BINARY && pair->to != OUTSIDE_BINARY) {
      pair_counts_add(&known, OUTSIDE_BINARY, pair->to, pair->count);
      pair_counts_add(&known, pair->from, OUTSIDE_BINARY, pair->count);
    }
  pair_counts_for (pair, all) {
    uint64_t listed = pair_counts_get(&known, pair->from, pair->to);
    pair_counts_add(&branches->taken, pair->from, pair->to, pair->count - MIN(pair->count, listed));
  }
  pair_counts_clear(&known);
}

void collect_branches(const struct shadow *shadow, const uint64_t *counters,
                      struct pair_counts *indirect_calls, struct branches *branches) {
  for (uint32_t i = 0; i < shadow->function_count; i++) {
    const struct shadow_function *copy = &shadow->functions[i];
    if (!any_counted(counters + copy->first_counter, copy->counter_count))
      continue;
    // Few functions run, so decoding those again is cheaper than keeping every plan.
    struct code code;
    struct flow flow;
    code_decode(&code, shadow->binary, shadow->map, i);
    flow_plan(&flow, &code);
    flow_solve(&flow, counters + copy->first_counter, branches);
    flow_clear(&flow);
    code_clear(&code);
  }
  struct pair_counts all = branches->taken;
  branches->taken = (struct pair_counts){0};
  pair_counts_absorb(&all, indirect_calls, 1);
  subtract_known_calls(&all, branches);
  pair_counts_clear(&all);
}
