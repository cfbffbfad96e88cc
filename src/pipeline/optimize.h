// The whole pipeline.
#pragma once

#include <glib.h>

// The commands are shell lines; all but `train` may be NULL.
struct optimize_options {
  char *source, *out; // absolute and resolved
  char *work, *compiler;
  char **binaries, **includes, **prebuilt;
  char *build, *train, *check, *bench, *prepare, *cleanup;
  char *metric;
  gboolean metric_is_time;
  double bench_seconds;
  int bench_rounds;
  gboolean keep_work, allow_scratch_path;
};

void optimize(const struct optimize_options *options);
