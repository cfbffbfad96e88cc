// The copy of the user's files that no build touches.
#pragma once

#include "pipeline/scratch_copy.h"

// Brings it up to date with `copy->paths`, which have `size` bytes, and sets the digests.
void snapshot_take(struct scratch_copy *copy, guint64 size);

// The files arrive marked as unread.
void snapshot_copy_to_tree(const struct scratch_copy *copy, const GPtrArray *paths);
