// Running the user's build system in a fresh scratch copy.
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/stand_in/stand_in.h"

// The flags are those of struct build_plan, and each may be NULL. A build by Ninja goes on where an earlier
// attempt at the step left it.
void build_run(struct pipeline *pipeline, enum build_kind kind, const char *const *compile_flags,
               const char *const *link_flags, const char *const *target_link_flags);

// Keeps the tree of the baseline build that has just ended, which leaves none.
void build_set_plain_aside(struct pipeline *pipeline);

// Makes the tree a baseline build: the one that was set aside or that a failed install has left, if no file
// has changed since.
void build_plainly(struct pipeline *pipeline);

// Whether the tree holds a build that ran to its end.
bool build_is_complete(struct pipeline *pipeline);

// Keeps a target in `stage`, as the linker wrote it in the last build.
void build_keep_target(struct pipeline *pipeline, const char *stage, guint target);
