// Which stage ships: the last one, unless it fails the user's check or is measurably slower than an earlier
// one.
#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/strings.h"
#include "bench/rounds.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"
#include "pipeline/workload.h"

// A stage is compared with up to three others. Without a margin, noise alone would drop one too often.
static const double SLOWER_MARGIN = 1.01;

static bool passes_check(struct pipeline *pipeline, enum stage stage) {
  if (!pipeline->options->check)
    return true;
  pipeline->log = workspace_path(&pipeline->workspace, "logs/check-%s.log", stage_name(stage));
  path_remove(pipeline->log);
  int status =
      workload_run_witnessed(pipeline, (struct workload){"--check", pipeline->options->check}, stage).status;
  if (status != 0)
    progress_note("  the %s stage fails the check with status %d", stage_name(stage), status);
  return status == 0;
}

static json_t *run_check(struct pipeline *pipeline) {
  struct workload check = {"--check", pipeline->options->check};
  enum stage stage = STAGES - 1;
  for (; !passes_check(pipeline, stage); stage--) {
    if (stage == STAGES - 1 && !passes_check(pipeline, STAGE_BASELINE))
      workload_fail(
          pipeline, check, "the --check command failed, on the baseline too",
          "Make it succeed at the root of the source, then run turboprop again: it resumes at this step.");
    if (stage == STAGE_PGO)
      workload_fail(pipeline, check,
                    "the --check command failed on every optimized stage, and passes on the baseline",
                    "The program may rely on undefined behaviour that ThinLTO exposes: try it under "
                    "-fsanitize=address,undefined.");
  }
  g_autofree char *proof = g_strdup_printf("the %s stage was started and passes", stage_name(stage));
  return json_pack("{s:i,s:s}", "last_passing", stage, "proof", check.line ? proof : "no --check was given");
}

static struct workload benchmark_of(const struct optimize_options *options) {
  return options->bench ? (struct workload){"--bench", options->bench}
                        : (struct workload){"--train", options->train};
}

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
        pipeline, benchmark_of(pipeline->options),
        "--metric finds no positive number in the benchmark's output",
        "Give a regular expression whose first group is just the number, such as 'tps = ([0-9.]+)'.");
  return pipeline->options->metric_is_time ? figure : 1 / figure;
}

// The warm-up shows that the command runs the stage's binary. The timed runs use that binary untouched.
static double measure(size_t stage, bool warm_up, void *context) {
  struct pipeline *pipeline = context;
  struct workload benchmark = benchmark_of(pipeline->options);
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage_name((enum stage)stage));
  path_remove(pipeline->log);
  struct outcome outcome = warm_up ? workload_run_witnessed(pipeline, benchmark, (enum stage)stage)
                                   : workload_run(pipeline, benchmark, binaries);
  if (outcome.status != 0) {
    progress_note("  the benchmark failed on the %s stage", stage_name((enum stage)stage));
    workload_fail_status(pipeline, benchmark, outcome.status);
  }
  return pipeline->options->metric ? read_metric(pipeline) : outcome.wall_seconds;
}

static json_t *run_benchmark(struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  size_t stages = (size_t)json_number_at(step_result(pipeline, &check_step), "last_passing") + 1;
  struct timings timings = bench_run(
      &(struct bench_plan){stages, (size_t)options->bench_rounds, options->bench_seconds, measure, pipeline});
  json_t *results = json_array();
  for (size_t stage = 0; stage < stages; stage++) {
    json_t *result = json_pack("{s:s}", "name", stage_name((enum stage)stage)), *slower_than = json_array();
    json_object_update_new(result, comparison_json(timings_compare(&timings, stage, STAGE_BASELINE)));
    json_object_set_new(result, "against_pgo", comparison_json(timings_compare(&timings, stage, STAGE_PGO)));
    for (size_t earlier = 0; earlier < stage; earlier++)
      if (timings_compare(&timings, stage, earlier).low > SLOWER_MARGIN)
        json_array_append_new(slower_than, json_string(stage_name((enum stage)earlier)));
    json_object_set_new(result, "slower_than", slower_than);
    if (!options->metric)
      json_object_set_new(result, "median_seconds", json_real(timings_median(&timings, stage)));
    json_array_append_new(results, result);
  }
  json_t *result = json_pack("{s:I,s:o}", "rounds", (json_int_t)timings.rounds, "stages", results);
  timings_clear(&timings);
  return result;
}

enum stage choose_stage(struct pipeline *pipeline) {
  const json_t *stages = json_object_get(step_result(pipeline, &benchmark_step), "stages");
  enum stage checked = (enum stage)(json_array_size(stages) - 1), stage = checked;
  for (; stage > STAGE_BASELINE; stage--)
    if (!json_array_size(json_object_get(json_array_get(stages, stage), "slower_than")) &&
        (stage == checked || passes_check(pipeline, stage)))
      break;
  if (stage == STAGE_BASELINE && !passes_check(pipeline, stage))
    workload_fail(pipeline, (struct workload){"--check", pipeline->options->check},
                  "the baseline is the fastest stage, and the --check command failed on it",
                  "Make the check pass on the project's own build.");
  return stage;
}

const struct step check_step = {"check", "check", run_check};
const struct step benchmark_step = {"benchmark", "benchmark", run_benchmark};
