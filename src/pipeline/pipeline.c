#include "pipeline/pipeline.h"

#include "base/files.h"
#include "base/process.h"
#include "base/progress.h"

#include <time.h>

const char *stage_name(enum stage stage) {
  static const char *const names[STAGES] = {"baseline", "pgo", "cspgo", "propeller", "bolt"};
  return names[stage];
}

const char *lto_name(enum lto lto) {
  static const char *const names[LTO_KINDS] = {"thin", "full", "none"};
  return names[lto];
}

enum stage stage_named(const char *name) {
  enum stage stage = 0;
  while (stage < STAGES && g_strcmp0(name, stage_name(stage)) != 0)
    stage++;
  return stage;
}

enum lto lto_named(const char *name) {
  enum lto lto = 0;
  while (lto < LTO_KINDS && g_strcmp0(name, lto_name(lto)) != 0)
    lto++;
  return lto;
}

const char *in_variant(struct pipeline *pipeline, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *name = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return workspace_path(&pipeline->workspace, "%s%s", pipeline->variant.folder, name);
}

static const char *stamp_path(struct pipeline *pipeline, const struct step *step) {
  return workspace_path(&pipeline->workspace, "%ssteps/%s.json", pipeline->steps_folder, step->name);
}

static json_t *stamp_of(const struct pipeline *pipeline, const struct step *step) {
  return json_object_get(pipeline->stamps, step->name);
}

void step_forget(struct pipeline *pipeline, const struct step *step) {
  path_remove(stamp_path(pipeline, step));
}

static json_t *valid_stamp(struct pipeline *pipeline, const struct step *step, const char *key) {
  json_auto_t *stamp = json_load_file(stamp_path(pipeline, step), 0, NULL);
  bool valid = g_strcmp0(json_string_at(stamp, "key"), key) == 0 &&
               scratch_copy_still_has(&pipeline->copy, json_object_get(stamp, "reads"));
  return valid ? json_incref(stamp) : NULL;
}

static const char *parts_folder(struct pipeline *pipeline) {
  return workspace_path(&pipeline->workspace, "%sparts", pipeline->steps_folder);
}

const char *step_part(struct pipeline *pipeline, const char *name, guint index) {
  folder_create(parts_folder(pipeline));
  return workspace_path(&pipeline->workspace, "%sparts/%s-%u", pipeline->steps_folder, name, index);
}

void step_drop_parts(struct pipeline *pipeline) {
  path_remove(parts_folder(pipeline));
}

// Returns the time that the parts which stay have taken. An attempt lasted until it last wrote to its log.
static double begin_attempt(struct pipeline *pipeline, const char *key) {
  g_autofree char *whole_key = g_strconcat(key, pipeline->copy.contents_digest, NULL);
  json_auto_t *earlier = json_load_file(step_part(pipeline, "attempt", 0), 0, NULL);
  g_autoptr(GPtrArray) parts = folder_list(parts_folder(pipeline));
  struct stat log;
  double seconds = 0;
  if (g_strcmp0(json_string_at(earlier, "key"), whole_key) != 0)
    step_drop_parts(pipeline);
  else if (parts->len > 1 && stat(pipeline->log, &log) == 0)
    seconds =
        json_number_at(earlier, "seconds") + MAX((double)log.st_mtime - json_number_at(earlier, "began"), 0);
  json_auto_t *attempt =
      json_pack("{s:s,s:f,s:f}", "key", whole_key, "seconds", seconds, "began", (double)time(NULL));
  json_write(step_part(pipeline, "attempt", 0), attempt);
  return seconds;
}

// Each execution gets a new ID, which is part of the next step's key.
static json_t *execute(struct pipeline *pipeline, const struct step *step, const char *key) {
  step_forget(pipeline, step);
  pipeline->log = workspace_path(&pipeline->workspace, "%slogs/%s.log", pipeline->steps_folder, step->name);
  double earlier_seconds = begin_attempt(pipeline, key);
  folder_create_for(pipeline->log);
  file_write(pipeline->log, "", 0);
  process_take_peak_bytes();
  progress_begin(step->label);
  pipeline->running_step = step;
  json_t *result = step->run(pipeline);
  json_t *reads = scratch_copy_take_reads(&pipeline->copy);
  g_autofree char *id = g_uuid_string_random();
  json_t *stamp = json_pack("{s:s,s:s,s:f,s:f,s:o,s:o}", "key", key, "id", id, "seconds",
                            earlier_seconds + progress_end(), "peak_bytes", process_take_peak_bytes(),
                            "result", result ? result : json_object(), "reads", reads);
  folder_create_for(stamp_path(pipeline, step));
  json_write(stamp_path(pipeline, step), stamp);
  step_drop_parts(pipeline);
  return stamp;
}

static char *full_key(const struct pipeline *pipeline, const char *key) {
  const struct step *previous = pipeline->last_step;
  g_autofree char *parts =
      g_strconcat(previous ? json_string_at(stamp_of(pipeline, previous), "id") : "", "\n", key, NULL);
  return text_digest(parts);
}

bool step_is_done(struct pipeline *pipeline, const struct step *step, const char *key) {
  g_autofree char *digest = full_key(pipeline, key);
  json_auto_t *stamp = valid_stamp(pipeline, step, digest);
  return stamp != NULL;
}

bool step_run(struct pipeline *pipeline, const struct step *step, const char *key) {
  g_autofree char *digest = full_key(pipeline, key);
  json_t *stamp = valid_stamp(pipeline, step, digest);
  bool is_kept = stamp != NULL;
  if (is_kept)
    progress_note("%s: kept from the earlier run", step->label);
  else
    stamp = execute(pipeline, step, digest);
  json_object_set_new(pipeline->stamps, step->name, stamp);
  pipeline->last_step = step;
  const char *proof = json_string_at(step_result(pipeline, step), "proof");
  if (proof)
    progress_note("  %s", proof);
  return !is_kept;
}

json_t *step_result(const struct pipeline *pipeline, const struct step *step) {
  return json_object_get(stamp_of(pipeline, step), "result");
}

void step_replace_result(struct pipeline *pipeline, const char *name, json_t *result) {
  json_object_set(json_object_get(pipeline->stamps, name), "result", result);
}

double step_seconds(const struct pipeline *pipeline, const struct step *step) {
  return json_number_at(stamp_of(pipeline, step), "seconds");
}

json_t *step_reads(const struct pipeline *pipeline, const struct step *step) {
  return json_object_get(stamp_of(pipeline, step), "reads");
}
