// What every input format is read into: counts of taken branches and of straight-line runs in one binary.
#pragma once

#include "base/pair_counts.h"

// Stands for any address that is not in the binary.
#define OUTSIDE_BINARY 0

// Addresses are those of the ELF file, wherever it was loaded.
struct branches {
  struct pair_counts taken; // from the branch to its target
  struct pair_counts runs;  // from the first address to the last, with no taken branch between
};

static inline void branches_clear(struct branches *branches) {
  pair_counts_clear(&branches->taken);
  pair_counts_clear(&branches->runs);
}
typedef struct branches branches_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(branches_t, branches_clear)
