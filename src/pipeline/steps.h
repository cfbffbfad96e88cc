// The steps, in the order they run.
#pragma once

#include "pipeline/pipeline.h"

// baseline.c
extern const struct step baseline_step;

// pgo_steps.c
extern const struct step instrumented_step, training_step, pgo_step;
extern const struct step cs_instrumented_step, cs_training_step, cspgo_step;

// The flags that apply the context-sensitive profile in a link.
GPtrArray *cs_profile_flags(struct pipeline *pipeline);

// propeller_steps.c
extern const struct step record_step, propeller_step;

// choice.c: the check finds the last stage that passes, and the benchmark the one that ships.
extern const struct step check_step, benchmark_step;

// Runs the check on the stage that the benchmark chose, if that is another, and returns the one to ship.
enum stage choose_stage(struct pipeline *pipeline);

// Below the scratch folder. All of it is delivered.
#define PROFILES_FOLDER "profiles"
