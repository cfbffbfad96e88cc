// Local search on a finished order of blocks.
#pragma once

#include "layout/ext_tsp.h"

// Changes `order`, whose first node stays first, only where that raises its score. The edges must be sorted.
void polish_order(const struct tsp_graph *graph, struct tsp_scorer *scorer, uint32_t *order);
