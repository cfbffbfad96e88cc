// Makes sampled counts consistent: what enters a block leaves it.
#pragma once

#include "cfg/cfg.h"

// Returns the sum of the changes to the edges' counts.
uint64_t repair_flow(const struct address_map *map, struct graph *graph);
