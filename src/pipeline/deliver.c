#include "pipeline/deliver.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "elf/search_path.h"
#include "pipeline/finish.h"
#include "pipeline/run_report.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "report/report.h"

#include <stdio.h>
#include <unistd.h>

#define INCOMING ".turboprop-incoming"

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
  folder_copy(in_variant(pipeline, PROFILES_FOLDER), profiles);
  folder_copy(in_work(pipeline, "logs"), in_work(pipeline, "result/logs"));
  if (!pipeline->options->stored)
    stored_profiles_describe(pipeline, shipped, profiles);

  json_t *report = run_report(pipeline, shipped);
  g_autofree char *page = report_html(report);
  file_write(workspace_path(workspace, "result/report.html"), page, -1);
  g_autoptr(GPtrArray) files = folder_files(staged);
  strings_add(files, REPORT);
  json_object_set_new(report, "files", json_bytes_list(files));
  json_write(workspace_path(workspace, "result/" REPORT), report);
  move_into_place(staged, pipeline->options->out, files);
  return report;
}
