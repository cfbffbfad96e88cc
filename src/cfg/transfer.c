#include "cfg/transfer.h"

struct transfer transfer_of(const struct address_map *map, uint64_t from, uint64_t to) {
  uint32_t source = address_map_block_at(map, from), target = address_map_branch_target(map, to);
  struct transfer transfer = {.kind = TRANSFER_AWAY, .source = source, .target = target};
  if (target == NO_BLOCK)
    return transfer;

  uint32_t function = block_function(map, target);
  bool to_entry = to == function_address(map, function), to_start = to == map->blocks[target].address;
  bool from_return = source != NO_BLOCK && map->blocks[source].flags & BLOCK_RETURNS;
  bool local = source != NO_BLOCK && block_function(map, source) == function;
  // A conditional tail call shares its block with ordinary branches.
  bool jumps = local && (!from_return || map->blocks[source].flags & BLOCK_TAIL_CALLS);

  if (to_entry && jumps && !map->blocks[target].size && block_falls_to_next(map, target)) {
    // Nothing jumps to an entry block. Here it is empty, and a loop starts at its address.
    transfer.kind = TRANSFER_JUMP;
    transfer.target++;
  } else if (to_entry) {
    transfer.kind = TRANSFER_CALL;
  } else if (to_start && map->blocks[target].flags & BLOCK_IS_LANDING_PAD) {
    transfer.kind = TRANSFER_UNWIND;
  } else if (to_start && jumps) {
    transfer.kind = TRANSFER_JUMP;
  } else {
    transfer.kind = TRANSFER_RETURN;
    transfer.falls_in = to_start && target > 0 && block_falls_to_next(map, target - 1);
    transfer.is_stray = source != NO_BLOCK && !from_return && source != target;
  }
  return transfer;
}

bool runs_straight(const struct address_map *map, uint32_t first, uint32_t last) {
  if (first == NO_BLOCK || last == NO_BLOCK || first > last)
    return false;
  for (uint32_t block = first; block < last; block++)
    if (!block_falls_to_next(map, block))
      return false;
  return true;
}
