// The layout of a binary: which blocks of each function are hot, in what order, and the order of the
// functions. All other blocks of a hot function are split off into its cold part.
#pragma once

#include "cfg/cfg.h"

struct function_layout {
  uint32_t function;
  uint32_t *blocks; // indices into the map's blocks, the entry first
  uint32_t block_count;
};

struct layout {
  const struct cfg *cfg;
  struct function_layout *functions; // in their new order
  uint32_t function_count;
  uint32_t namesakes; // hot functions left out because a hotter one has their name
};

// Stops the program if no function is hot.
struct layout *layout_compute(const struct cfg *cfg);

void layout_free(struct layout *layout);
typedef struct layout layout_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(layout_t, layout_free)

// Writes the compiler's and the linker's file, with only the lines that this version of LLVM reads.
void layout_write(const struct layout *layout, unsigned llvm_version, const char *cc_path,
                  const char *ld_path);
