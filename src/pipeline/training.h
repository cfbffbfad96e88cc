// Training an instrumented stage.
#pragma once

#include "pipeline/pipeline.h"

// The linker's arguments that make a binary save its counts for `stage`.
GPtrArray *training_link_flags(struct pipeline *pipeline, enum stage stage);

// Empties the folder for counts, and returns it.
const char *training_reset_counts(struct pipeline *pipeline);

// Runs the training on the binaries of `stage`. Adds what it wrote to `counts`, an array of struct
// weighted_path, and returns the step's result.
json_t *train(struct pipeline *pipeline, const char *stage, GArray *counts);
