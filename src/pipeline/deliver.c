#include "pipeline/deliver.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pipeline/finish.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"
#include "report/report.h"

#include <stdio.h>
#include <unistd.h>

#define REPORT "report.json"

enum { PROFILES_VERSION = 1, REPORT_VERSION = 1 };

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

static void finish_binaries(struct pipeline *pipeline, enum stage shipped, const char *folder) {
  pipeline->log = workspace_path(&pipeline->workspace, "finish.log");
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage_name(shipped), i));
    g_autofree char *path =
        new_file(folder, binary_is_library(binary) ? "lib" : "bin", target_at(pipeline, i)->name);
    finish_binary(pipeline, shipped, i, path);
  }
  for (guint i = 0; i < pipeline->carried->len; i += 2) {
    g_autofree char *path = new_file(folder, "lib", pipeline->carried->pdata[i]);
    file_copy(pipeline->carried->pdata[i + 1], path);
  }
}

struct listing {
  const char *root;
  GPtrArray *files;
};

static bool list_file(const char *path, const struct stat *status, void *context) {
  struct listing *listing = context;
  if (S_ISREG(status->st_mode))
    strings_add(listing->files, path_within(path, listing->root));
  return true;
}

static GPtrArray *files_below(const char *root) {
  struct listing listing = {root, strings_new()};
  folder_walk(root, list_file, &listing);
  return listing.files;
}

static void copy_files(const char *from, const char *folder, const char *subfolder) {
  g_autoptr(GPtrArray) files = files_below(from);
  for (const char *const *file = strings_vector(files); *file; file++) {
    g_autofree char *original = path_join(from, *file), *copy = new_file(folder, subfolder, *file);
    file_copy(original, copy);
  }
}

static json_t *stage_reports(struct pipeline *pipeline) {
  static const struct step *const makers[STAGES] = {&baseline_step, &pgo_step, &cspgo_step, &propeller_step};
  json_t *stages = json_deep_copy(json_object_get(step_result(pipeline, &benchmark_step), "stages"));
  for (size_t i = 0; i < json_array_size(stages) && i < STAGES; i++) {
    json_t *stage = json_array_get(stages, i), *made = step_result(pipeline, makers[i]);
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

static json_t *make_report(struct pipeline *pipeline, enum stage shipped) {
  const struct optimize_options *options = pipeline->options;
  json_t *stages = stage_reports(pipeline), *failed = json_array();
  for (size_t i = json_array_size(stages); i < STAGES; i++)
    json_array_append_new(failed, json_string(stage_name((enum stage)i)));
  json_t *benchmark =
      json_pack("{s:o,s:b,s:O,s:s}", "command", json_text(options->bench ? options->bench : options->train),
                "is_training", !options->bench || g_str_equal(options->bench, options->train), "rounds",
                json_object_get(step_result(pipeline, &benchmark_step), "rounds"), "measure",
                options->metric ? "the benchmark's own figure" : "wall time");
  return json_pack("{s:i,s:o,s:s,s:o,s:o,s:o,s:o,s:o}", "version", REPORT_VERSION, "binary",
                   json_text(target_at(pipeline, 0)->name), "shipped", stage_name(shipped), "stages", stages,
                   "failed_check", failed, "benchmark", benchmark, "compiler",
                   json_text(pipeline->toolchain.description), "steps", step_reports(pipeline));
}

static void remove_outdated(const char *out, const json_t *earlier, GPtrArray *files) {
  g_autoptr(GPtrArray) listed = json_bytes_list_value(json_object_get(earlier, "files"));
  for (const char *const *file = strings_vector(listed); *file; file++) {
    g_autofree char *path = g_canonicalize_filename(*file, out);
    if (!strings_contain(files, *file) && path_within(path, out))
      unlink(path);
  }
}

// The files first cross to the disk of --out, so that only renames remain. The report is the last of them.
static void move_into_place(const char *staged, const char *out, GPtrArray *files) {
  g_autofree char *incoming = path_join(out, ".turboprop-incoming"), *report = path_join(out, REPORT);
  json_auto_t *earlier = json_load_file(report, 0, NULL);
  folder_reset(incoming);
  copy_files(staged, incoming, "");
  for (const char *const *file = strings_vector(files); *file; file++) {
    g_autofree char *from = path_join(incoming, *file), *to = new_file(out, "", *file);
    if (rename(from, to) != 0)
      fatal_errno("cannot write %s", to);
  }
  path_remove(incoming);
  remove_outdated(out, earlier, files);
}

json_t *deliver(struct pipeline *pipeline, enum stage shipped) {
  struct workspace *workspace = &pipeline->workspace;
  const char *staged = workspace_path(workspace, "result");
  folder_reset(staged);
  finish_binaries(pipeline, shipped, staged);
  copy_files(workspace_path(workspace, PROFILES_FOLDER), staged, "profiles");
  copy_files(workspace_path(workspace, "logs"), staged, "logs");
  json_auto_t *manifest =
      json_pack("{s:i,s:s,s:o}", "version", PROFILES_VERSION, "shipped", stage_name(shipped), "compiler",
                json_text(pipeline->toolchain.description));
  json_write(workspace_path(workspace, "result/profiles/manifest.json"), manifest);

  json_t *report = make_report(pipeline, shipped);
  g_autofree char *page = report_html(report);
  file_write(workspace_path(workspace, "result/report.html"), page, -1);
  g_autoptr(GPtrArray) files = files_below(staged);
  strings_add(files, REPORT);
  json_object_set_new(report, "files", json_bytes_list(files));
  json_write(workspace_path(workspace, "result/" REPORT), report);
  move_into_place(staged, pipeline->options->out, files);
  return report;
}
