// The whole pipeline.
#pragma once

#include "base/json.h"

#include <stdbool.h>

enum stage { STAGE_BASELINE, STAGE_PGO, STAGE_CSPGO, STAGE_PROPELLER, STAGE_BOLT, STAGES };
enum lto { LTO_THIN, LTO_FULL, LTO_NONE, LTO_KINDS };

const char *stage_name(enum stage stage);
const char *lto_name(enum lto lto);

// STAGES, or LTO_KINDS, for any other name.
enum stage stage_named(const char *name);
enum lto lto_named(const char *name);

// The commands are shell lines, and any may be NULL.
struct optimize_options {
  char *source, *out; // absolute and resolved
  char *work, *compiler;
  char **binaries, **includes, **prebuilt;
  char *build, *train, *check, *bench, *prepare, *cleanup, *install;
  char *metric;
  gboolean metric_is_time;
  double bench_seconds;
  int bench_rounds;
  double tune_seconds;
  enum lto lto;
  gboolean bolt, portable, clone_paths;
  char *launcher;
  int jobs;
  gboolean keep_work, allow_scratch_path;

  // In place of a training:
  char **imports;
  enum stage exported; // the stage whose training is to run elsewhere; STAGES for none
  const struct stored_profiles *stored;
  char *target, **target_flags; // to cross-compile for
  double min_fit;               // a share
};

// With stored profiles, makes the stage that they name. Prints the result.
void optimize(const struct optimize_options *options);

// How much of the stored profiles fits the source, as report.json has it under `fit`. Writes nothing.
json_t *optimize_measure_fit(const struct optimize_options *options);
