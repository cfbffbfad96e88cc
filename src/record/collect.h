// Turns the counters of a shadow text into branches of the original.
#pragma once

#include "input/branches.h"
#include "record/shadow.h"

// Adds those of one lane.
void collect_indirect_calls(const struct shadow *shadow, const uint64_t *lane, struct pair_counts *calls);

// `counters` is the sum of all lanes. Takes over `indirect_calls`.
void collect_branches(const struct shadow *shadow, const uint64_t *counters,
                      struct pair_counts *indirect_calls, struct branches *branches);
