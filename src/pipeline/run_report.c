#include "pipeline/run_report.h"

#include "elf/binary.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "pipeline/tuning.h"
#include "report/report.h"

static json_int_t code_bytes(struct pipeline *pipeline, const char *stage) {
  uint64_t bytes = 0;
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage, i));
    for (size_t k = 0; k < binary->segment_count; k++)
      bytes += segment_is_code(&binary->segments[k]) ? binary->segments[k].p_filesz : 0;
  }
  return (json_int_t)bytes;
}

// Of the steps since the stage before, up to `maker`, whose name is the stage's.
static double build_seconds(const struct pipeline *pipeline, const char *maker) {
  double seconds = 0;
  const char *name = NULL;
  json_t *stamp = NULL;
  json_object_foreach (pipeline->stamps, name, stamp) {
    seconds += json_number_at(stamp, "seconds");
    if (g_str_equal(name, maker))
      break;
    if (stage_named(name) != STAGES)
      seconds = 0;
  }
  return seconds;
}

static json_t *stage_reports(struct pipeline *pipeline) {
  json_t *timed = json_object_get(step_result(pipeline, &benchmark_step), "stages");
  json_t *stages = timed ? json_deep_copy(timed) : json_array();
  for (size_t i = 0; i < json_array_size(stages); i++) {
    json_t *stage = json_array_get(stages, i);
    const char *name = json_string_at(stage, "name");
    json_t *made = json_object_get(json_object_get(pipeline->stamps, name), "result");
    json_object_update_new(stage, json_pack("{s:I,s:f}", "code_bytes", code_bytes(pipeline, name),
                                            "build_seconds", build_seconds(pipeline, name)));
    json_object_set(stage, "proof", json_object_get(made, "proof"));
    json_object_set(stage, "evidence", json_object_get(made, "evidence"));
  }
  return stages;
}

static json_t *step_reports(const struct pipeline *pipeline) {
  json_t *steps = json_array(), *stamp = NULL;
  const char *name = NULL;
  json_object_foreach (pipeline->stamps, name, stamp) {
    json_array_append_new(steps, json_pack("{s:s,s:f,s:f,s:s*}", "name", name, "seconds",
                                           json_number_at(stamp, "seconds"), "peak_bytes",
                                           json_number_at(stamp, "peak_bytes"), "proof",
                                           json_string_at(json_object_get(stamp, "result"), "proof")));
  }
  return steps;
}

static json_t *benchmark_report(struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  const json_t *result = step_result(pipeline, &benchmark_step);
  if (!result)
    return json_null();
  return json_pack("{s:o,s:b,s:O,s:s}", "command",
                   json_text(options->bench ? options->bench : options->train), "is_training",
                   !options->bench || g_strcmp0(options->bench, options->train) == 0, "rounds",
                   json_object_get(result, "rounds"), "measure",
                   options->metric ? "the benchmark's own figure" : "wall time");
}

json_t *run_report_fit(struct pipeline *pipeline) {
  json_t *fit = json_pack("{s:f,s:o}", "minimum", pipeline->options->min_fit, "changed",
                          stored_profiles_changes(pipeline));
  static const struct step *const measures[] = {
      [STAGE_PGO] = &pgo_step, [STAGE_CSPGO] = &cspgo_step, [STAGE_PROPELLER] = &fit_step};
  for (enum stage stage = STAGE_PGO; stage <= STAGE_PROPELLER; stage++)
    if (pipeline->makes[stage])
      json_object_set(fit, stage_name(stage),
                      json_object_get(step_result(pipeline, measures[stage]), "evidence"));
  if (pipeline->options->target)
    json_object_set(fit, "port", json_object_get(step_result(pipeline, &port_step), "evidence"));
  return fit;
}

json_t *run_report(struct pipeline *pipeline, enum stage shipped) {
  json_t *left_out = json_object();
  for (enum stage stage = 0; stage < STAGES; stage++)
    if (pipeline->why_not[stage])
      json_object_set_new(left_out, stage_name(stage), json_string(pipeline->why_not[stage]));
  return json_pack("{s:i,s:o,s:s,s:o,s:O,s:o,s:o,s:o*,s:o,s:s,s:o,s:o,s:O*}", "version", REPORT_VERSION,
                   "binary", json_text(target_at(pipeline, 0)->name), "shipped", stage_name(shipped),
                   "stages", stage_reports(pipeline), "failed_check",
                   json_object_get(step_result(pipeline, &check_step), "failed"), "left_out", left_out,
                   "benchmark", benchmark_report(pipeline), "fit",
                   pipeline->options->stored ? run_report_fit(pipeline) : NULL, "compiler",
                   json_text(pipeline->toolchain.description), "lto", lto_name(pipeline->options->lto),
                   "steps", step_reports(pipeline), "trials", tuning_report(pipeline), "pictures",
                   json_object_get(step_result(pipeline, &picture_step), "pictures"));
}
