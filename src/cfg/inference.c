// One pass in the order of addresses. Where a block's last branch was sampled, and the profile has branches
// that were not taken, those are its fall-throughs. Any other block passes on what entered it and did not
// jump away.
#include "cfg/inference.h"

#include "base/arrays.h"
#include "cfg/transfer.h"

enum evidence { ENTERED, JUMPED, RETURNED_TO_NEXT, NOT_TAKEN, EVIDENCE_KINDS };

static void gather_taken(const struct address_map *map, const struct pair_count *branch,
                         struct pair_counts *evidence) {
  struct transfer transfer = transfer_of(map, branch->from, branch->to);
  if (transfer.kind == TRANSFER_JUMP)
    pair_counts_add(evidence, transfer.source, JUMPED, branch->count);
  if (transfer.falls_in)
    pair_counts_add(evidence, transfer.target - 1, RETURNED_TO_NEXT, branch->count);
  else if (transfer.kind != TRANSFER_RETURN && transfer.kind != TRANSFER_AWAY)
    pair_counts_add(evidence, transfer.target, ENTERED, branch->count);
}

static GArray *gather(const struct address_map *map, const struct branches *branches) {
  struct pair_counts evidence = {0};
  pair_counts_for (branch, &branches->lone_taken)
    gather_taken(map, branch, &evidence);
  // Of two conditional branches in a block, the later one decides.
  g_autoptr(GArray) not_taken = pair_counts_sorted(&branches->not_taken);
  for (guint i = not_taken->len; i-- > 0;) {
    const struct pair_count *branch = &array_items(not_taken, struct pair_count)[i];
    uint32_t block = address_map_block_at(map, branch->from);
    if (block != NO_BLOCK && !pair_counts_get(&evidence, block, NOT_TAKEN))
      pair_counts_add(&evidence, block, NOT_TAKEN, branch->count);
  }
  GArray *sorted = pair_counts_sorted(&evidence);
  pair_counts_clear(&evidence);
  return sorted;
}

GArray *infer_fall_throughs(const struct address_map *map, const struct branches *branches) {
  GArray *falls = array_new(struct fall_through);
  g_autoptr(GArray) sorted = gather(map, branches);
  const struct pair_count *evidence = array_items(sorted, struct pair_count);
  uint64_t carried = 0;
  for (uint32_t block = 0, next = 0; carried || next < sorted->len; block++) {
    if (!carried)
      block = (uint32_t)evidence[next].from;
    uint64_t seen[EVIDENCE_KINDS] = {0};
    for (; next < sorted->len && evidence[next].from == block; next++)
      seen[evidence[next].to] = evidence[next].count;
    uint64_t inflow = saturating_add(carried, seen[ENTERED]);
    if (!block_falls_to_next(map, block))
      carried = 0;
    else if (seen[RETURNED_TO_NEXT])
      carried = seen[RETURNED_TO_NEXT]; // the graph has this edge already
    else if (seen[NOT_TAKEN] || (seen[JUMPED] && branches->not_taken.size))
      carried = seen[NOT_TAKEN];
    else
      carried = inflow - MIN(inflow, seen[JUMPED]);
    if (carried && !seen[RETURNED_TO_NEXT])
      array_add(falls, struct fall_through, block, carried);
  }
  return falls;
}
