// Running the user's training, check and benchmark commands against one stage's binaries.
#pragma once

#include "base/process.h"
#include "pipeline/pipeline.h"

struct workload {
  const char *option; // "--train", "--check" or "--bench"
  const char *line;
};

struct workload workload_of_benchmark(const struct optimize_options *options);

// Puts `files` in the targets' places, then runs the command between --prepare and --cleanup. Stops the
// program if the command has replaced any of them.
struct outcome workload_run(struct pipeline *pipeline, struct workload workload, const GPtrArray *files);

// The same for a command that must succeed.
struct outcome workload_require(struct pipeline *pipeline, struct workload workload, const GPtrArray *files);

// Runs the command on a stage's binaries, changed only to note that they start. Stops the program if the
// command succeeds without having started any.
struct outcome workload_run_witnessed(struct pipeline *pipeline, struct workload workload, const char *stage);

_Noreturn void workload_fail(struct pipeline *pipeline, struct workload workload, const char *cause,
                             const char *cure);
_Noreturn void workload_fail_status(struct pipeline *pipeline, struct workload workload, int status);
_Noreturn void workload_fail_not_run(struct pipeline *pipeline, struct workload workload, guint target);
