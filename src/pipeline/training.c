#include "pipeline/training.h"

#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pgo/counters.h"
#include "pgo/gcov.h"
#include "pipeline/targets.h"
#include "pipeline/workload.h"

GPtrArray *training_link_flags(struct pipeline *pipeline, enum stage stage) {
  const char *folder = pipeline->options->exported == stage ? NULL : workspace_counters(&pipeline->workspace);
  GPtrArray *flags = counters_prepare(pipeline->toolchain.compiler, folder,
                                      in_work(pipeline, "save-counts.o"), pipeline->log);
  strings_add(flags, tool_path(pipeline, TOOL_PROFILE_RUNTIME));
  return flags;
}

const char *training_reset_counts(struct pipeline *pipeline) {
  const char *folder = workspace_counters(&pipeline->workspace);
  g_autoptr(GPtrArray) earlier = folder_list(folder);
  for (guint i = 0; i < earlier->len; i++)
    path_remove(earlier->pdata[i]);
  return folder;
}

static void require_few_lost(struct pipeline *pipeline, struct workload training,
                             const struct raw_profiles *raw) {
  if (raw->lost <= raw->saved)
    return;
  g_autofree char *cause =
      g_strdup_printf("%u of the training's processes did not save their counts, and only %u did: they were "
                      "killed by SIGKILL, crashed, or are still running",
                      raw->lost, raw->saved);
  workload_fail(pipeline, training, cause,
                "Have the training stop them with SIGTERM and wait for them to end.");
}

static void require_counts_of_targets(struct pipeline *pipeline, struct workload training,
                                      const GPtrArray *binaries, const struct raw_profiles *raw) {
  g_autoptr(GPtrArray) ids = strings_new();
  for (guint i = 0; i < binaries->len; i++)
    g_ptr_array_add(ids, build_id_of(binaries->pdata[i]));
  for (guint i = 0; i < raw->files->len; i++) {
    if (strings_contain(ids, raw->build_ids->pdata[i]))
      continue;
    g_autofree char *cause =
        g_strdup_printf("the training left a profile of another program: %s was written by build ID %s",
                        path_name(raw->files->pdata[i]), (char *)raw->build_ids->pdata[i]);
    workload_fail(
        pipeline, training, cause,
        "Have it run the binary in the scratch copy, and not one that it kept from an earlier stage.");
  }
  for (guint i = 0; i < ids->len; i++) {
    if (strings_contain(raw->build_ids, ids->pdata[i]))
      continue;
    if (raw->damaged)
      workload_fail(pipeline, training, "the profile that the training wrote is damaged",
                    "Check that the disk has room, and that no process is killed while it exits.");
    workload_fail_not_run(pipeline, training, i);
  }
}

// GCC's files do not say which binary wrote them, so those are watched as they start.
json_t *train(struct pipeline *pipeline, const char *stage, GArray *counts) {
  const char *folder = training_reset_counts(pipeline);
  struct workload training = {"--train", pipeline->options->train};
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage);
  bool is_gcc = pipeline->toolchain.is_gcc;
  int status = (is_gcc ? workload_run_witnessed(pipeline, training, stage)
                       : workload_run(pipeline, training, binaries))
                   .status;
  if (status != 0)
    workload_fail_status(pipeline, training, status);
  struct raw_profiles raw = raw_profiles_find(tool_path(pipeline, TOOL_MERGER), folder);
  require_few_lost(pipeline, training, &raw);
  if (is_gcc)
    weighted_paths_add(counts, folder, 1);
  else
    require_counts_of_targets(pipeline, training, binaries, &raw);
  for (guint i = 0; i < raw.files->len; i++)
    weighted_paths_add(counts, raw.files->pdata[i], 1);

  g_autoptr(GString) proof = g_string_new(NULL);
  g_string_append_printf(proof, "counts were saved %u time(s), all by this stage's binaries", raw.saved);
  if (raw.lost)
    g_string_append_printf(proof, "; %u process(es) were killed and lost theirs", raw.lost);
  if (raw.damaged)
    g_string_append_printf(proof, "; %u damaged raw profile(s) were left out", raw.damaged);
  raw_profiles_clear(&raw);
  return json_pack("{s:s}", "proof", proof->str);
}
