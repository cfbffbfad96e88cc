// Which stages a run makes, given its compiler, its options and the data that it has.
#pragma once

#include "pipeline/pipeline.h"

// Fills in `makes`, `why_not` and `bolt`. Stops the program if the options ask for what cannot be made.
void plan_stages(struct pipeline *pipeline);
