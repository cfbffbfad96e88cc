// Each trial changes one choice of the variant that leads so far. It makes the later stages again in a copy
// of the leader's folder, and in a process of its own, so that its failure loses nothing. A first timing only
// sorts out the hopeless: a trial takes the lead by passing the check and winning a second, on fresh runs.
#include "pipeline/tuning.h"

#include "base/files.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pipeline/modules.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "pipeline/timing.h"
#include "report/report.h"

#define LEADER "leader"
#define OUTCOME "outcome.json"

// Of --tune-time.
static const double FIRST_TIMING_SHARE = 0.04, SECOND_TIMING_SHARE = 0.1;

static const struct step *const later_steps[] = {
    &cs_instrumented_step, &cs_training_step, &cspgo_step, &record_step, &layout_step, &propeller_step, NULL};
enum { FIRST_OF_LAYOUT = 3 };

struct trial {
  struct step step;
  enum code_size code_size; // CODE_SIZES for the trial of cloning, which keeps the leader's
  double slowness;          // of its steps, against the same ones before it
};

static json_t *run_trial(struct pipeline *pipeline);

// The cheapest comes first.
static const struct trial trials[] = {
    {{"trial-cloning", "trying cloned paths", run_trial}, CODE_SIZES, 1},
    {{"trial-compact", "trying compact code", run_trial}, CODE_COMPACT, 1},
    {{"trial-roomy", "trying roomy code", run_trial}, CODE_ROOMY, 2.2},
};

static const struct trial *running_trial(const struct pipeline *pipeline) {
  return (const struct trial *)pipeline->running_step;
}

static const struct step *const *steps_of(const struct trial *trial) {
  return later_steps + (trial->code_size == CODE_SIZES ? FIRST_OF_LAYOUT : 0);
}

static const char *folder_of(struct pipeline *pipeline, const struct trial *trial) {
  return workspace_path(&pipeline->workspace, "%s/", trial->step.name);
}

static void take_variant(struct pipeline *pipeline, const struct trial *trial) {
  pipeline->variant.folder = path_within(folder_of(pipeline, trial), pipeline->workspace.root);
  if (trial->code_size == CODE_SIZES)
    pipeline->variant.clones_paths = true;
  else
    pipeline->variant.code_size = trial->code_size;
}

static void copy_leader(struct pipeline *pipeline, const char *folder) {
  folder_reset(folder);
  for (const char *const *part = STRINGS(STAGES_FOLDER, PROFILES_FOLDER, MODULES_FOLDER); *part; part++) {
    g_autofree char *copy = path_join(folder, *part);
    folder_copy(in_variant(pipeline, "%s", *part), copy);
  }
  g_autofree char *leader = path_join(folder, STAGES_FOLDER, LEADER);
  folder_copy(stage_folder(pipeline, stage_name(STAGE_PROPELLER)), leader);
}

static bool differs_from_leader(struct pipeline *pipeline) {
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autofree char *leader = build_id_of(stage_binary(pipeline, LEADER, i)),
                    *own = build_id_of(stage_binary(pipeline, stage_name(STAGE_PROPELLER), i));
    if (!g_str_equal(leader, own))
      return true;
  }
  return false;
}

static struct comparison time_against_leader(struct pipeline *pipeline, double share) {
  pipeline->log = in_variant(pipeline, "logs/benchmark.log");
  struct timings timings = time_stages(pipeline, STRINGS(LEADER, stage_name(STAGE_PROPELLER)),
                                       share * pipeline->options->tune_seconds);
  struct comparison comparison = timings_compare(&timings, 1, 0);
  timings_clear(&timings);
  return comparison;
}

static json_t *dropped(const char *proof) {
  return json_pack("{s:b,s:s}", "kept", false, "proof", proof);
}

static json_t *judge(struct pipeline *pipeline) {
  if (!differs_from_leader(pipeline))
    return dropped("dropped: it changes nothing");
  struct comparison comparison = time_against_leader(pipeline, FIRST_TIMING_SHARE);
  bool is_timed_again = comparison.ratio < 1;
  if (is_timed_again)
    comparison = time_against_leader(pipeline, SECOND_TIMING_SHARE);
  bool is_faster = is_timed_again && comparison.verdict == VERDICT_FASTER;
  if (is_faster && !passes_check(pipeline, STAGE_PROPELLER))
    return dropped("dropped: it fails the check");
  json_t *outcome = comparison_json(comparison);
  g_autofree char *interval = report_interval(outcome);
  json_object_update_new(outcome,
                         json_pack("{s:b,s:o}", "kept", is_faster, "proof",
                                   json_sprintf("%s: %s, in the %s timing", is_faster ? "kept" : "dropped",
                                                interval, is_timed_again ? "second" : "first")));
  return outcome;
}

static void make_and_judge(void *context) {
  struct pipeline *pipeline = context;
  const struct trial *trial = running_trial(pipeline);
  take_variant(pipeline, trial);
  pipeline->steps_folder = pipeline->variant.folder;
  json_auto_t *results = json_object();
  for (const struct step *const *step = steps_of(trial); *step; step++) {
    step_run(pipeline, *step, "");
    json_object_set(results, (*step)->name, step_result(pipeline, *step));
  }
  json_auto_t *outcome = judge(pipeline);
  json_object_set(outcome, "results", results);
  json_write(in_variant(pipeline, OUTCOME), outcome);
}

static json_t *run_trial(struct pipeline *pipeline) {
  const char *folder = folder_of(pipeline, running_trial(pipeline)),
             *copied = step_part(pipeline, "copied", 0);
  if (!path_exists(copied))
    copy_leader(pipeline, folder);
  file_write(copied, "", 0);
  g_autofree char *path = path_join(folder, OUTCOME);
  json_t *outcome = process_attempt(make_and_judge, pipeline, pipeline->log)
                        ? json_read(path)
                        : dropped("dropped: it failed, and its log says how");
  step_drop_parts(pipeline);
  if (!json_is_true(json_object_get(outcome, "kept")))
    path_remove(folder);
  return outcome;
}

static void take_lead(struct pipeline *pipeline, const struct trial *trial) {
  take_variant(pipeline, trial);
  const char *name = NULL;
  json_t *result = NULL;
  json_object_foreach (json_object_get(step_result(pipeline, &trial->step), "results"), name, result)
    step_replace_result(pipeline, name, result);
}

static json_t *run_pace(struct pipeline *pipeline) {
  warm_up_stage(pipeline, stage_name(STAGE_PROPELLER));
  return NULL;
}

static const struct step pace_step = {"pace", "one run of the benchmark", run_pace};

static double timing_seconds(const struct pipeline *pipeline, double share) {
  int rounds = pipeline->options->bench_rounds;
  double least = 2 * (MAX(rounds, MIN_ROUNDS) + 1) * step_seconds(pipeline, &pace_step);
  return rounds ? least : MAX(least, share * pipeline->options->tune_seconds);
}

// If it wins. Bursts take about twice as long to record.
static double expected_seconds(const struct pipeline *pipeline, const struct trial *trial) {
  double seconds = timing_seconds(pipeline, FIRST_TIMING_SHARE) +
                   timing_seconds(pipeline, SECOND_TIMING_SHARE) + step_seconds(pipeline, &check_step);
  if (trial->code_size == CODE_SIZES || pipeline->variant.clones_paths)
    seconds += step_seconds(pipeline, &record_step);
  for (const struct step *const *step = steps_of(trial); *step; step++)
    seconds += trial->slowness * step_seconds(pipeline, *step);
  return seconds;
}

// A trial trains again, so the first training must have run here too.
static bool can_tune(const struct pipeline *pipeline) {
  return pipeline->options->tune_seconds > 0 && step_result(pipeline, &cs_training_step) &&
         step_result(pipeline, &record_step) &&
         json_number_at(step_result(pipeline, &check_step), "last_passing") == (double)STAGE_PROPELLER;
}

void tune(struct pipeline *pipeline, const char *benchmark) {
  if (!can_tune(pipeline))
    return;
  double left = pipeline->options->tune_seconds;
  if (expected_seconds(pipeline, trials) <= left)
    step_run(pipeline, &pace_step, benchmark);
  for (const struct trial *trial = trials; trial < trials + G_N_ELEMENTS(trials); trial++) {
    if (trial->code_size == CODE_SIZES && pipeline->variant.clones_paths)
      continue;
    double expected = expected_seconds(pipeline, trial);
    if (expected > left) {
      progress_note("%s: left out, as it may take %.0f s, and %.0f s of --tune-time are left",
                    trial->step.label, expected, MAX(left, 0));
      continue;
    }
    step_run(pipeline, &trial->step, "");
    left -= step_seconds(pipeline, &trial->step);
    if (json_is_true(json_object_get(step_result(pipeline, &trial->step), "kept")))
      take_lead(pipeline, trial);
  }
}

json_t *tuning_report(const struct pipeline *pipeline) {
  json_t *report = json_array();
  for (const struct trial *trial = trials; trial < trials + G_N_ELEMENTS(trials); trial++) {
    json_t *outcome = json_copy(step_result(pipeline, &trial->step));
    if (!outcome)
      continue;
    json_object_del(outcome, "results");
    json_object_set_new(outcome, "name", json_string(strchr(trial->step.name, '-') + 1));
    json_array_append_new(report, outcome);
  }
  return report;
}
