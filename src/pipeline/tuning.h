// Trying variants of the propeller stage against it, within --tune-time.
#pragma once

#include "pipeline/pipeline.h"

// Leaves the fastest as the pipeline's variant. `benchmark` is the key of all that the timing depends on.
void tune(struct pipeline *pipeline, const char *benchmark);

// What report.json has under `trials`.
json_t *tuning_report(const struct pipeline *pipeline);
