// The order of the clusters in the binary.
#pragma once

#include "layout/layout.h"

// Reorders `layout->clusters`. `chain_starts` is NULL, or an array of bool: a cluster that starts no chain
// stays behind the one before it.
void place_clusters(struct layout *layout, const GArray *chain_starts, const struct layout_options *options);
