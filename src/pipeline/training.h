// Training an instrumented stage, and merging what it counted.
#pragma once

#include "pipeline/pipeline.h"

// The linker's arguments that make a binary save its counts.
GPtrArray *training_link_flags(struct pipeline *pipeline);

// Runs the training on `stage` and writes the counts to `profile`, in text form. Returns the step's result.
json_t *train(struct pipeline *pipeline, const char *stage, const char *profile);

// `arguments` are those of `llvm-profdata merge`.
void merge_profiles(struct pipeline *pipeline, const char *const *arguments);
