// Which stage ships: the last one, unless it fails the user's check or is measurably slower than an earlier
// one. BOLT ships only if it is measurably faster than that.
#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/strings.h"

#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/timing.h"
#include "pipeline/workload.h"

// A stage is compared with up to three others. Without a margin, noise alone would drop one too often.
static const double SLOWER_MARGIN = 1.01;

bool passes_check(struct pipeline *pipeline, enum stage stage) {
  if (!pipeline->options->check)
    return true;
  pipeline->log =
      workspace_path(&pipeline->workspace, "%slogs/check-%s.log", pipeline->steps_folder, stage_name(stage));
  path_remove(pipeline->log);
  int status = workload_run_witnessed(pipeline, (struct workload){"--check", pipeline->options->check},
                                      stage_name(stage))
                   .status;
  if (status != 0)
    progress_note("  the %s stage fails the check with status %d", stage_name(stage), status);
  return status == 0;
}

static enum stage stage_before(const struct pipeline *pipeline, enum stage stage) {
  do
    stage--;
  while (!pipeline->makes[stage]);
  return stage;
}

static enum stage last_passing(struct pipeline *pipeline, struct workload check) {
  enum stage last = stage_before(pipeline, STAGE_BOLT), stage = last;
  for (; !passes_check(pipeline, stage); stage = stage_before(pipeline, stage)) {
    if (stage == last && !passes_check(pipeline, STAGE_BASELINE))
      workload_fail(
          pipeline, check, "the --check command failed, on the baseline too",
          "Make it succeed at the root of the source, then run turboprop again: it resumes at this step.");
    if (stage == STAGE_PGO)
      workload_fail(pipeline, check,
                    "the --check command failed on every optimized stage, and passes on the baseline",
                    "The program may rely on undefined behaviour that LTO exposes: try it under "
                    "-fsanitize=address,undefined.");
  }
  return stage;
}

// Stored profiles name their stage, and no other may ship.
static json_t *run_check(struct pipeline *pipeline) {
  const struct stored_profiles *stored = pipeline->options->stored;
  struct workload check = {"--check", pipeline->options->check};
  if (stored && !passes_check(pipeline, stored->stage))
    workload_fail(pipeline, check, "the --check command failed on the stage that the profiles name",
                  "If it passes on the project's own build, train again with `turboprop optimize`.");
  enum stage last = stored ? stored->stage : last_passing(pipeline, check);
  json_t *kept = json_array(), *failed = json_array();
  for (enum stage stage = 0; stage < STAGES; stage++)
    if (pipeline->makes[stage])
      json_array_append_new(stage <= last || (stage == STAGE_BOLT && passes_check(pipeline, stage)) ? kept
                                                                                                    : failed,
                            json_string(stage_name(stage)));
  g_autofree char *proof = g_strdup_printf("the %s stage was started and passes", stage_name(last));
  return json_pack("{s:i,s:o,s:o,s:s}", "last_passing", last, "kept", kept, "failed", failed, "proof",
                   check.line ? proof : "no --check was given");
}

static const char *timed_stage(const struct pipeline *pipeline, size_t index) {
  return json_string_value(
      json_array_get(json_object_get(step_result(pipeline, &check_step), "kept"), index));
}

static json_t *stage_timing(const struct pipeline *pipeline, const struct timings *timings, size_t index) {
  json_t *result = json_pack("{s:s}", "name", timed_stage(pipeline, index));
  json_object_update_new(result, comparison_json(timings_compare(timings, index, STAGE_BASELINE)));
  json_object_set_new(
      result, "against_pgo",
      comparison_json(timings_compare(timings, index, MIN(STAGE_PGO, timings->candidates - 1))));
  json_t *slower_than = json_array(), *faster_than = json_array();
  for (size_t earlier = 0; earlier < index; earlier++) {
    struct comparison comparison = timings_compare(timings, index, earlier);
    if (comparison.low > SLOWER_MARGIN || comparison.verdict == VERDICT_FASTER)
      json_array_append_new(comparison.verdict == VERDICT_FASTER ? faster_than : slower_than,
                            json_string(timed_stage(pipeline, earlier)));
  }
  json_object_update_new(result,
                         json_pack("{s:o,s:o}", "slower_than", slower_than, "faster_than", faster_than));
  if (!pipeline->options->metric)
    json_object_set_new(result, "median_seconds", json_real(timings_median(timings, index)));
  return result;
}

static json_t *run_benchmark(struct pipeline *pipeline) {
  g_autoptr(GPtrArray) stages =
      json_bytes_list_value(json_object_get(step_result(pipeline, &check_step), "kept"));
  struct timings timings = time_stages(pipeline, strings_vector(stages), pipeline->options->bench_seconds);
  json_t *results = json_array();
  for (size_t i = 0; i < stages->len; i++)
    json_array_append_new(results, stage_timing(pipeline, &timings, i));
  json_t *result = json_pack("{s:I,s:o}", "rounds", (json_int_t)timings.rounds, "stages", results);
  timings_clear(&timings);
  return result;
}

// The earlier stages that one was found "slower_than" or "faster_than": none if it was not timed.
static GPtrArray *compared(const struct pipeline *pipeline, enum stage stage, const char *relation) {
  const json_t *stages = json_object_get(step_result(pipeline, &benchmark_step), "stages");
  for (size_t i = 0; i < json_array_size(stages); i++)
    if (stage_named(json_string_at(json_array_get(stages, i), "name")) == stage)
      return json_bytes_list_value(json_object_get(json_array_get(stages, i), relation));
  return strings_new();
}

enum stage choose_stage(struct pipeline *pipeline) {
  enum stage checked = (enum stage)json_number_at(step_result(pipeline, &check_step), "last_passing"),
             stage = checked;
  if (pipeline->options->stored)
    return checked;
  for (; stage > STAGE_BASELINE; stage = stage_before(pipeline, stage)) {
    g_autoptr(GPtrArray) faster_ones = compared(pipeline, stage, "slower_than");
    if (!faster_ones->len && (stage == checked || passes_check(pipeline, stage)))
      break;
  }
  g_autoptr(GPtrArray) beaten_by_bolt = compared(pipeline, STAGE_BOLT, "faster_than");
  if (strings_contain(beaten_by_bolt, stage_name(stage)))
    return STAGE_BOLT;
  if (stage == STAGE_BASELINE && !passes_check(pipeline, stage))
    workload_fail(pipeline, (struct workload){"--check", pipeline->options->check},
                  "the baseline is the fastest stage, and the --check command failed on it",
                  "Make the check pass on the project's own build.");
  return stage;
}

const struct step check_step = {"check", "check", run_check};
const struct step benchmark_step = {"benchmark", "benchmark", run_benchmark};
