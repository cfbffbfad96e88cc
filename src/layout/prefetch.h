// Code prefetches that the user asks for, as pairs of addresses.
#pragma once

#include "elf/address_map.h"

// A place in a block: after that many of its calls.
struct code_point {
  uint32_t block, calls_before;
};

struct prefetch {
  struct code_point site, target;
};

// Reads lines of "SITE,TARGET" into an array of struct prefetch, sorted and each once. The map needs its
// details.
GArray *prefetches_read(const char *path, const struct binary *binary, const struct address_map *map);
