// The state that the steps of one run share, and the running of a step so that it can be resumed.
#pragma once

#include "pipeline/imports.h"
#include "pipeline/scratch_copy.h"
#include "pipeline/toolchain.h"
#include "pipeline/variant.h"

// Binaries that are made on the way and never ship. They lie beside the stages' own.
#define INSTRUMENTED "instrumented"
#define CS_INSTRUMENTED "cs-instrumented"

struct pipeline {
  const struct optimize_options *options;
  struct toolchain toolchain;
  struct workspace workspace;
  struct scratch_copy copy;
  struct imports imports;
  char *build_command;
  char *bolt; // llvm-bolt, if that stage is made
  bool makes[STAGES];
  const char *why_not[STAGES]; // for a stage that a user would miss
  bool only_measures;          // a poor fit is then no error
  GPtrArray *targets;          // struct target
  GPtrArray *carried; // pairs: the name and the path of a library of the project that is not compiled here
  struct variant variant;
  const char *steps_folder; // below the scratch folder: has the steps' stamps, parts and logs
  json_t *stamps;           // of the steps so far, by name
  const struct step *last_step, *running_step;
  const char *log; // of the running step
};

struct step {
  const char *name, *label;
  // Returns what later steps and the report need. A string under "proof" is shown.
  json_t *(*run)(struct pipeline *pipeline);
};

// Runs a step, unless an earlier run did so with the same `key` after the same last step, and the source
// files that it read are unchanged. Returns whether it ran.
bool step_run(struct pipeline *pipeline, const struct step *step, const char *key);
bool step_is_done(struct pipeline *pipeline, const struct step *step, const char *key);
void step_forget(struct pipeline *pipeline, const struct step *step);

// Where the running step may note a part of its work. The file is still there when the step is begun again
// with the same key and sources, and never otherwise.
const char *step_part(struct pipeline *pipeline, const char *name, guint index);

// For when all parts are made. If the step's proof then fails, the cure has to reach them.
void step_drop_parts(struct pipeline *pipeline);

// NULL for a step that has not run.
json_t *step_result(const struct pipeline *pipeline, const struct step *step);

// Takes the result of a trial's step for that of this run's.
void step_replace_result(struct pipeline *pipeline, const char *name, json_t *result);

double step_seconds(const struct pipeline *pipeline, const struct step *step);

// The source files that it read, with their digests.
json_t *step_reads(const struct pipeline *pipeline, const struct step *step);

// The stage that is recorded and laid out.
static inline enum stage layout_base(const struct pipeline *pipeline) {
  return pipeline->makes[STAGE_CSPGO] ? STAGE_CSPGO : STAGE_PGO;
}

static inline const char *in_work(struct pipeline *pipeline, const char *name) {
  return workspace_path(&pipeline->workspace, "%s", name);
}

// A path below the folder of the present variant.
const char *in_variant(struct pipeline *pipeline, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline const char *tool_path(const struct pipeline *pipeline, enum tool tool) {
  return pipeline->toolchain.tools[tool];
}
