// The steps, in the order they run. A run takes those that its stages need.
#pragma once

#include "pipeline/pipeline.h"

// baseline.c
extern const struct step baseline_step;

// profile_steps.c: the counts come from a training, from an import or from stored profiles.
extern const struct step instrumented_step, training_step, import_step, stored_step;
extern const struct step cs_instrumented_step, cs_training_step, cs_import_step;

bool profile_is_portable(struct pipeline *pipeline);

// pgo_steps.c
extern const struct step pgo_step, cspgo_step;

// Runs the optimized build with more flags, and keeps the targets' links. Either list may be NULL.
void pgo_build(struct pipeline *pipeline, const char *const *compile_flags, const char *const *link_flags);

// What the compiles of the optimized build said that they accepted.
char *accepted_functions(struct pipeline *pipeline);

// cross_steps.c: for another target, these take the place of all but the stored step.
extern const struct step cross_baseline_step, port_step, cross_pgo_step, cross_check_step;

// The flags with which the stage that is laid out was linked again, if it was.
GPtrArray *cs_profile_flags(struct pipeline *pipeline);

// layout_steps.c: a layout is made from branches, or a stored one is fitted to the code.
extern const struct step record_step, layout_step, fit_step;

// Of a target's layout, as the compiler and the linker get it. The files are missing if it has none.
const char *layout_file(struct pipeline *pipeline, guint target, const char *name);

// propeller_step.c
extern const struct step propeller_step;

// bolt_steps.c
extern const struct step bolt_training_step, bolt_step;

// Stops the program if BOLT is missing.
char *bolt_find(void);
char *bolt_tool(const struct pipeline *pipeline, const char *name);

// choice.c: the check finds the stages that pass, and the benchmark the one that ships.
extern const struct step check_step, benchmark_step;

bool passes_check(struct pipeline *pipeline, enum stage stage);

// Runs the check on the stage that the benchmark chose, if that is another, and returns the one to ship.
enum stage choose_stage(struct pipeline *pipeline);

// picture_step.c
extern const struct step picture_step;
