#include "pipeline/training.h"

#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pgo/counters.h"
#include "pipeline/targets.h"
#include "pipeline/workload.h"

GPtrArray *training_link_flags(struct pipeline *pipeline) {
  GPtrArray *flags = counters_prepare(pipeline->toolchain.compiler, workspace_counters(&pipeline->workspace),
                                      workspace_path(&pipeline->workspace, "save-counts.o"), pipeline->log);
  strings_add(flags, pipeline->toolchain.tools[TOOL_PROFILE_RUNTIME]);
  return flags;
}

void merge_profiles(struct pipeline *pipeline, const char *const *arguments) {
  g_autoptr(GPtrArray) command = strings_of(pipeline->toolchain.tools[TOOL_PROFDATA], "merge");
  strings_add_all(command, arguments);
  command_require(&(struct command){.argv = strings_vector(command), .log = pipeline->log},
                  "merging the profile", "Check that the disk has room, and run turboprop again.");
}

static void require_counts_of_targets(struct pipeline *pipeline, struct workload training,
                                      const GPtrArray *binaries, const struct raw_profiles *raw) {
  if (raw->lost > raw->saved) {
    g_autofree char *cause = g_strdup_printf("%u of the training's processes did not save their counts, and "
                                             "only %u did: they were killed by SIGKILL, "
                                             "crashed, or are still running",
                                             raw->lost, raw->saved);
    workload_fail(pipeline, training, cause,
                  "Have the training stop them with SIGTERM and wait for them to end.");
  }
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

json_t *train(struct pipeline *pipeline, const char *stage, const char *profile) {
  const char *folder = workspace_counters(&pipeline->workspace);
  g_autoptr(GPtrArray) earlier = folder_list(folder);
  for (guint i = 0; i < earlier->len; i++)
    path_remove(earlier->pdata[i]);

  struct workload training = {"--train", pipeline->options->train};
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage);
  workload_require(pipeline, training, binaries);
  struct raw_profiles raw = raw_profiles_find(pipeline->toolchain.tools[TOOL_PROFDATA], folder);
  require_counts_of_targets(pipeline, training, binaries, &raw);
  g_autoptr(GPtrArray) arguments = strings_of("--text", "-o", profile);
  strings_add_all(arguments, strings_vector(raw.files));
  merge_profiles(pipeline, strings_vector(arguments));

  g_autoptr(GString) proof = g_string_new(NULL);
  g_string_append_printf(proof, "counts were saved %u time(s), all by this stage's binaries", raw.saved);
  if (raw.lost)
    g_string_append_printf(proof, "; %u process(es) were killed and lost theirs", raw.lost);
  if (raw.damaged)
    g_string_append_printf(proof, "; %u damaged raw profile(s) were left out", raw.damaged);
  raw_profiles_clear(&raw);
  return json_pack("{s:s}", "proof", proof->str);
}
