#include "pipeline/deliver.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "elf/search_path.h"
#include "pipeline/finish.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "report/report.h"

#include <stdio.h>
#include <unistd.h>

#define REPORT "report.json"
#define INCOMING ".turboprop-incoming"

enum { REPORT_VERSION = 1 };

void deliver_require_possible(const struct optimize_options *options) {
  if (path_within(options->source, options->out))
    fatal_usage("--out %s holds the source folder. Choose a folder of its own.", options->out);
  g_autofree char *existing = g_strdup(options->out);
  while (!path_exists(existing)) {
    g_autofree char *missing = existing;
    existing = g_path_get_dirname(missing);
  }
  if (!g_file_test(existing, G_FILE_TEST_IS_DIR) || access(existing, W_OK) != 0)
    fatal(
        "cannot write the result to %s: %s is not a folder that you may write to. Choose another with --out.",
        options->out, existing);
}

static char *new_file(const char *folder, const char *subfolder, const char *name) {
  char *path = path_join(folder, subfolder, name);
  folder_create_for(path);
  return path;
}

// The files are on the disk of --out already, so that only renames remain.
static void move_files(const char *incoming, const char *folder, const GPtrArray *files) {
  for (const char *const *file = strings_vector(files); *file; file++) {
    g_autofree char *from = path_join(incoming, *file), *to = new_file(folder, "", *file);
    path_rename(from, to);
  }
  path_remove(incoming);
}

// Returns where each target goes, and copies the libraries that go with them.
static GPtrArray *prepare_places(struct pipeline *pipeline, const char *folder) {
  GPtrArray *places = strings_new();
  for (guint i = 0; i < pipeline->targets->len; i++) {
    const char *name = target_at(pipeline, i)->name;
    enum stage made = pipeline->options->target ? STAGE_PGO : STAGE_BASELINE;
    g_autoptr(binary_t) binary = binary_try_open(stage_binary(pipeline, stage_name(made), i));
    bool is_library = binary ? binary_is_library(binary) : g_str_has_suffix(name, ".dylib");
    g_ptr_array_add(places, new_file(folder, is_library ? "lib" : "bin", name));
  }
  for (guint i = 0; i < pipeline->carried->len; i += 2) {
    g_autofree char *path = new_file(folder, "lib", pipeline->carried->pdata[i]);
    file_copy(pipeline->carried->pdata[i + 1], path);
  }
  return places;
}

char *deliver_export(struct pipeline *pipeline, const char *binaries) {
  char *folder = path_join(pipeline->options->out, "export", stage_name(pipeline->options->exported));
  g_autofree char *incoming = path_join(pipeline->options->out, INCOMING);
  folder_reset(incoming);
  g_autoptr(GPtrArray) places = prepare_places(pipeline, incoming);
  for (guint i = 0; i < places->len; i++) {
    file_copy(stage_binary(pipeline, binaries, i), places->pdata[i]);
    search_path_forget(places->pdata[i], pipeline->workspace.root);
  }
  g_autoptr(GPtrArray) files = folder_files(incoming);
  move_files(incoming, folder, files);
  return folder;
}

static json_t *stage_reports(struct pipeline *pipeline) {
  static const struct step *const makers[STAGES] = {&baseline_step, &pgo_step, &cspgo_step, &propeller_step,
                                                    &bolt_step};
  json_t *timed = json_object_get(step_result(pipeline, &benchmark_step), "stages");
  json_t *stages = timed ? json_deep_copy(timed) : json_array();
  for (size_t i = 0; i < json_array_size(stages); i++) {
    json_t *stage = json_array_get(stages, i);
    json_t *made = step_result(pipeline, makers[stage_named(json_string_at(stage, "name")) % STAGES]);
    json_object_set(stage, "proof", json_object_get(made, "proof"));
    json_object_set(stage, "evidence", json_object_get(made, "evidence"));
  }
  return stages;
}

static json_t *step_reports(const struct pipeline *pipeline) {
  json_t *steps = json_array(), *stamp = NULL;
  const char *name = NULL;
  json_object_foreach (pipeline->stamps, name, stamp) {
    json_array_append_new(steps, json_pack("{s:s,s:f,s:s*}", "name", name, "seconds",
                                           json_number_at(stamp, "seconds"), "proof",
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

json_t *deliver_fit(struct pipeline *pipeline) {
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

static json_t *make_report(struct pipeline *pipeline, enum stage shipped) {
  json_t *left_out = json_object();
  for (enum stage stage = 0; stage < STAGES; stage++)
    if (pipeline->why_not[stage])
      json_object_set_new(left_out, stage_name(stage), json_string(pipeline->why_not[stage]));
  return json_pack("{s:i,s:o,s:s,s:o,s:O,s:o,s:o,s:o*,s:o,s:s,s:o}", "version", REPORT_VERSION, "binary",
                   json_text(target_at(pipeline, 0)->name), "shipped", stage_name(shipped), "stages",
                   stage_reports(pipeline), "failed_check",
                   json_object_get(step_result(pipeline, &check_step), "failed"), "left_out", left_out,
                   "benchmark", benchmark_report(pipeline), "fit",
                   pipeline->options->stored ? deliver_fit(pipeline) : NULL, "compiler",
                   json_text(pipeline->toolchain.description), "lto", lto_name(pipeline->options->lto),
                   "steps", step_reports(pipeline));
}

static void remove_outdated(const char *out, const json_t *earlier, GPtrArray *files) {
  g_autoptr(GPtrArray) listed = json_bytes_list_value(json_object_get(earlier, "files"));
  for (const char *const *file = strings_vector(listed); *file; file++) {
    g_autofree char *path = g_canonicalize_filename(*file, out);
    if (!strings_contain(files, *file) && path_within(path, out))
      unlink(path);
  }
}

// The report is the last of the files.
static void move_into_place(const char *staged, const char *out, GPtrArray *files) {
  g_autofree char *incoming = path_join(out, INCOMING), *report = path_join(out, REPORT);
  json_auto_t *earlier = json_load_file(report, 0, NULL);
  folder_reset(incoming);
  folder_copy(staged, incoming);
  move_files(incoming, out, files);
  remove_outdated(out, earlier, files);
}

json_t *deliver(struct pipeline *pipeline, enum stage shipped) {
  struct workspace *workspace = &pipeline->workspace;
  const char *staged = in_work(pipeline, "result"), *profiles = in_work(pipeline, "result/" PROFILES_FOLDER);
  folder_reset(staged);
  pipeline->log = in_work(pipeline, "finish.log");
  g_autoptr(GPtrArray) places = prepare_places(pipeline, staged);
  for (guint i = 0; i < places->len; i++)
    finish_binary(pipeline, shipped, i, places->pdata[i]);
  folder_copy(in_work(pipeline, PROFILES_FOLDER), profiles);
  folder_copy(in_work(pipeline, "logs"), in_work(pipeline, "result/logs"));
  if (!pipeline->options->stored)
    stored_profiles_describe(pipeline, shipped, profiles);

  json_t *report = make_report(pipeline, shipped);
  g_autofree char *page = report_html(report);
  file_write(workspace_path(workspace, "result/report.html"), page, -1);
  g_autoptr(GPtrArray) files = folder_files(staged);
  strings_add(files, REPORT);
  json_object_set_new(report, "files", json_bytes_list(files));
  json_write(workspace_path(workspace, "result/" REPORT), report);
  move_into_place(staged, pipeline->options->out, files);
  return report;
}
