// The state that the steps of one run share, and the running of a step so that it can be resumed.
#pragma once

#include "pipeline/optimize.h"
#include "pipeline/scratch_copy.h"
#include "pipeline/toolchain.h"

enum stage { STAGE_BASELINE, STAGE_PGO, STAGE_CSPGO, STAGE_PROPELLER, STAGES };

// Binaries that are made on the way and never ship. They lie beside the stages' own.
#define INSTRUMENTED "instrumented"
#define CS_INSTRUMENTED "cs-instrumented"

const char *stage_name(enum stage stage);

struct pipeline {
  const struct optimize_options *options;
  struct toolchain toolchain;
  struct workspace workspace;
  struct scratch_copy copy;
  char *build_command;
  GPtrArray *targets; // struct target
  GPtrArray *carried; // pairs: the name and the path of a library of the project that is not compiled here
  json_t *stamps;     // of the steps so far, by name
  const char *log;    // of the running step
};

struct step {
  const char *name, *label;
  // Returns what later steps and the report need. A string under "proof" is shown.
  json_t *(*run)(struct pipeline *pipeline);
};

// Runs a step, unless an earlier run did so with the same `key` after the same `previous` step (which may be
// NULL), and the source files that it read are unchanged.
void step_run(struct pipeline *pipeline, const struct step *step, const struct step *previous,
              const char *key);
bool step_is_done(struct pipeline *pipeline, const struct step *step, const struct step *previous,
                  const char *key);
void step_forget(struct pipeline *pipeline, const struct step *step);

json_t *step_result(const struct pipeline *pipeline, const struct step *step);
