// What every input format is read into: counts of taken branches and of straight-line runs in one binary.
#pragma once

#include "base/pair_counts.h"

#include <stdbool.h>

// Stands for any address that is not in the binary.
#define OUTSIDE_BINARY 0

// Addresses are those of the ELF file, wherever it was loaded.
struct branches {
  struct pair_counts taken; // from the branch to its target
  struct pair_counts runs;  // from the first address to the last, with no taken branch between

  // Branches that were sampled one by one. The runs between them have to be inferred.
  struct pair_counts lone_taken;
  struct pair_counts not_taken; // by the branch's address and 0
};

// Moves the counts of `more` into `sum`, each multiplied by `weight` and rounded up.
void branches_absorb(struct branches *sum, struct branches *more, double weight);

bool branches_are_empty(const struct branches *branches);

void branches_clear(struct branches *branches);
typedef struct branches branches_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(branches_t, branches_clear)
