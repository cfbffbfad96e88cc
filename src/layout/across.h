// Inter-procedural layout: puts a hot callee beside its call, in the middle of the caller if need be.
#pragma once

#include "layout/layout.h"

// Replaces each function's one cluster with several, and fills `layout->clusters`. Returns an array of bool
// that tells for each cluster whether it starts a chain: those of a chain must stay together.
GArray *order_across_functions(struct layout *layout, const struct layout_options *options);
