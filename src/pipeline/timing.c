#include "pipeline/timing.h"

#include "base/files.h"
#include "base/progress.h"
#include "pipeline/targets.h"
#include "pipeline/workload.h"

// The last match counts, as benchmarks print their total last.
static double read_metric(struct pipeline *pipeline) {
  g_autofree char *output = file_read(pipeline->log, NULL);
  g_autoptr(GRegex) regex = g_regex_new(pipeline->options->metric, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  double figure = 0;
  for (g_regex_match(regex, output, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
    g_autofree char *text = g_match_info_fetch(match, g_regex_get_capture_count(regex) > 0);
    char *end = NULL;
    figure = text ? g_ascii_strtod(text, &end) : 0;
    if (end && *end)
      figure = 0;
  }
  if (!(figure > 0))
    workload_fail(
        pipeline, workload_of_benchmark(pipeline->options),
        "--metric finds no positive number in the benchmark's output",
        "Give a regular expression whose first group is just the number, such as 'tps = ([0-9.]+)'.");
  return pipeline->options->metric_is_time ? figure : 1 / figure;
}

// The timed runs use the stage's binary untouched.
static double run_once(struct pipeline *pipeline, const char *stage, bool warm_up) {
  struct workload benchmark = workload_of_benchmark(pipeline->options);
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage);
  path_remove(pipeline->log);
  struct outcome outcome = warm_up ? workload_run_witnessed(pipeline, benchmark, stage)
                                   : workload_run(pipeline, benchmark, binaries);
  if (outcome.status != 0) {
    progress_note("  the benchmark failed on the %s stage", stage);
    workload_fail_status(pipeline, benchmark, outcome.status);
  }
  return pipeline->options->metric ? read_metric(pipeline) : outcome.wall_seconds;
}

void warm_up_stage(struct pipeline *pipeline, const char *stage) {
  run_once(pipeline, stage, true);
}

struct contest {
  struct pipeline *pipeline;
  const char *const *stages;
};

static double measure(size_t candidate, bool warm_up, void *context) {
  const struct contest *contest = context;
  return run_once(contest->pipeline, contest->stages[candidate], warm_up);
}

struct timings time_stages(struct pipeline *pipeline, const char *const *stages, double seconds) {
  return bench_run(&(struct bench_plan){.candidates = g_strv_length((char **)stages),
                                        .rounds = (size_t)pipeline->options->bench_rounds,
                                        .seconds = seconds,
                                        .measure = measure,
                                        .context = &(struct contest){pipeline, stages}});
}
