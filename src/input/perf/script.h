// Writes the text of `perf script -F pid,brstack --show-mmap-events`, for tools that read nothing else.
#pragma once

#include "input/input.h"

// `traces` holds arrays of struct branch_record. `index` tells the binaries of one text apart.
void perf_script_add(GString *text, const struct binary *binary, unsigned index, const GPtrArray *traces);
