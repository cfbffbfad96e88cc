// Estimates how often blocks fell through, from branches that were sampled one by one, as by Arm SPE.
#pragma once

#include "elf/address_map.h"
#include "input/branches.h"

struct fall_through {
  uint32_t block; // into the next
  uint64_t count;
};

// An array of struct fall_through, from the lone and the not-taken branches.
GArray *infer_fall_throughs(const struct address_map *map, const struct branches *branches);
