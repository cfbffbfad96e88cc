// The last link generates code only for the modules that the layout touches.
//
// The link before it keeps each module's optimized bitcode, and its object in a ThinLTO cache. A touched
// module goes through the code generator alone, and its new object takes the old one's place in a copy of
// that cache. The same link is then run again: lld resolves every symbol as before, and finds all of its code
// made.
#pragma once

#include "layout/stored.h"
#include "pipeline/pipeline.h"

#define MODULES_FOLDER "modules"

// Shapes have shown that no block ID is stale.
#define KEEP_LAYOUT_OPTION "-bbsections-detect-source-drift=false"

// Whether this toolchain and kind of LTO can do that.
bool modules_are_possible(const struct pipeline *pipeline);

// As relink, and keeps the modules if it can. It goes on after a kill. Returns the linker's error output.
char *modules_link_and_keep(struct pipeline *pipeline, const char *stage, guint target,
                            const GPtrArray *flags);

struct module_counts {
  guint all, touched, generated; // the rest of the touched ones were made by an earlier run
};

// Returns the flags that link the target with the new code, or NULL if it takes a whole link.
GPtrArray *modules_regenerate(struct pipeline *pipeline, guint target, const struct stored_layout *layout,
                              struct module_counts *counts);
