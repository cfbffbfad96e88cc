// Timing the user's benchmark on the binaries of several stages.
#pragma once

#include "bench/rounds.h"
#include "pipeline/pipeline.h"

// In --bench-rounds rounds, or else for `seconds`.
struct timings time_stages(struct pipeline *pipeline, const char *const *stages, double seconds);

// One run, as a warm-up: it shows that the command runs the stage's binary.
void warm_up_stage(struct pipeline *pipeline, const char *stage);
