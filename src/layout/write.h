// The text of cc_profile.txt and ld_profile.txt. docs/formats.md describes both.
#pragma once

#include "layout/layout.h"

// The lines that a compiler's profile is to have.
struct dialect {
  bool v1, modules, counts, hashes, prefetch_sites, comments;
};

// Only what the consuming LLVM reads. Stops the program if an option needs more.
struct dialect dialect_choose(const struct binary *binary, const struct layout_options *options);

// `prefetches` may be NULL.
GString *compiler_profile(const struct layout *layout, const struct dialect *dialect,
                          const GArray *prefetches);
GString *linker_profile(const struct layout *layout);
