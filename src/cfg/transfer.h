// What a taken branch means in terms of blocks.
#pragma once

#include "elf/address_map.h"

enum transfer_kind {
  TRANSFER_JUMP,   // to the start of a block of the same function
  TRANSFER_CALL,   // to a function's entry; a tail call too
  TRANSFER_UNWIND, // to a landing pad
  TRANSFER_RETURN, // to any other place
  TRANSFER_AWAY,   // to code that is not in the map
};

struct transfer {
  enum transfer_kind kind;
  uint32_t source, target; // blocks, or NO_BLOCK
  bool falls_in;           // a return from a call that ends the block before the target
  bool is_stray;           // no branch of this binary could do this
};

struct transfer transfer_of(const struct address_map *map, uint64_t from, uint64_t to);

// Whether execution can get from one block to another without a taken branch.
bool runs_straight(const struct address_map *map, uint32_t first, uint32_t last);
