#include "input/branches.h"

void branches_absorb(struct branches *sum, struct branches *more, double weight) {
  pair_counts_absorb(&sum->taken, &more->taken, weight);
  pair_counts_absorb(&sum->runs, &more->runs, weight);
  pair_counts_absorb(&sum->lone_taken, &more->lone_taken, weight);
  pair_counts_absorb(&sum->not_taken, &more->not_taken, weight);
}

bool branches_are_empty(const struct branches *branches) {
  return !branches->taken.size && !branches->runs.size && !branches->lone_taken.size &&
         !branches->not_taken.size;
}

void branches_clear(struct branches *branches) {
  pair_counts_clear(&branches->taken);
  pair_counts_clear(&branches->runs);
  pair_counts_clear(&branches->lone_taken);
  pair_counts_clear(&branches->not_taken);
}
