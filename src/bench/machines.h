// Results from several machines, merged.
#pragma once

#include "base/json.h"

// `paths` are files that `bench --json` wrote. Each result is the median of the machines' ratios, in an
// interval that holds all of theirs.
json_t *machines_merge(const char *const *paths);
