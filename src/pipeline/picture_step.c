// Recording the benchmark before and after the layout, for the report.
#include "base/files.h"
#include "base/strings.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "pipeline/workload.h"
#include "record/recorder.h"
#include "report/picture.h"

// NULL if the benchmark fails, as one with a time limit may when it is recorded.
static const char *record_benchmark(struct pipeline *pipeline, enum stage stage) {
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage_name(stage));
  g_autoptr(recorder_t) recorder =
      recorder_new(strings_vector(binaries), RECORD_BRANCHES, workspace_counters(&pipeline->workspace));
  if (workload_run(pipeline, workload_of_benchmark(pipeline->options), recorder_stand_ins(recorder)).status !=
      0)
    return NULL;
  const char *path = workspace_path(&pipeline->workspace, "benchmark-%s.recording", stage_name(stage));
  g_free(recorder_save(recorder, path));
  return path;
}

static json_t *run_picture(struct pipeline *pipeline) {
  const char *before = record_benchmark(pipeline, STAGE_PGO),
             *after = record_benchmark(pipeline, STAGE_PROPELLER);
  json_t *pictures = json_array();
  for (guint i = 0; before && after && i < pipeline->targets->len; i++) {
    if (!path_exists(layout_file(pipeline, i, CC_PROFILE)))
      continue;
    g_autoptr(stored_layout_t) layout =
        stored_layout_read(layout_file(pipeline, i, CC_PROFILE), layout_file(pipeline, i, LD_PROFILE));
    json_t *picture =
        picture_take(&(struct picture_request){stage_binary(pipeline, stage_name(STAGE_PGO), i),
                                               stage_binary(pipeline, stage_name(STAGE_PROPELLER), i), before,
                                               after, layout, tool_path(pipeline, TOOL_DEMANGLER)});
    if (picture) {
      json_object_set_new(picture, "binary", json_text(target_at(pipeline, i)->name));
      json_array_append_new(pictures, picture);
    }
  }
  return json_pack("{s:o,s:s*}", "pictures", pictures, "proof",
                   before && after ? NULL : "the benchmark fails when it is recorded, so there is none");
}

const struct step picture_step = {"picture", "recording the benchmark for the report", run_picture};
