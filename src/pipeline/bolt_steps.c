// BOLT on top of the `pgo` stage, as a rival to turboprop's own layout.
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pgo/bolt_counts.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "pipeline/training.h"
#include "pipeline/workload.h"

#define BOLT_INSTRUMENTED "bolt-instrumented"
#define CURE "BOLT cannot rewrite every binary. Leave out --bolt."

// The usual best, with only the folding that keeps functions' addresses apart.
#define BEST_FLAGS                                                                                           \
  "-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold",             \
      "-split-eh", "-icf=safe", "-infer-stale-profile"

char *bolt_find(void) {
  g_autofree char *named = newest_llvm_program("llvm-bolt");
  if (!named)
    fatal("the bolt stage needs llvm-bolt, and none is in PATH.\nInstall it: sudo apt-get install bolt-%d",
          TESTED_LLVM);
  return path_resolve(named);
}

char *bolt_tool(const struct pipeline *pipeline, const char *name) {
  g_autofree char *folder = g_path_get_dirname(pipeline->bolt);
  return path_join(folder, name);
}

static const char *bolt_profile(struct pipeline *pipeline, guint target) {
  return in_variant(pipeline, PROFILES_FOLDER "/%s/" BOLT_PROFILE, target_at(pipeline, target)->name);
}

static void rewrite(struct pipeline *pipeline, const char *stage, guint target, const char *const *flags) {
  const char *output = stage_binary(pipeline, stage, target);
  folder_create_for(output);
  g_autoptr(GPtrArray) command =
      strings_of(pipeline->bolt, stage_binary(pipeline, stage_name(STAGE_PGO), target), "-o", output);
  strings_add_all(command, flags);
  command_require(&(struct command){.argv = strings_vector(command), .log = pipeline->log}, "BOLT", CURE);
}

static json_t *run_bolt_training(struct pipeline *pipeline) {
  const char *folder = training_reset_counts(pipeline);
  g_autoptr(GPtrArray) profiles = strings_new();
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autofree char *file = bolt_counts_file(folder, i),
                    *flag = g_strconcat("-instrumentation-file=", file, NULL);
    rewrite(pipeline, BOLT_INSTRUMENTED, i, STRINGS("-instrument", flag, "-instrumentation-file-append-pid"));
    strings_add(profiles, bolt_profile(pipeline, i));
  }
  struct workload training = {"--train", pipeline->options->train};
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, BOLT_INSTRUMENTED);
  g_autofree char *merger = bolt_tool(pipeline, "merge-fdata");
  struct bolt_counts *counts =
      bolt_counts_watch(merger, folder, binaries->len, in_work(pipeline, "logs/bolt-merging.log"));
  workload_require(pipeline, training, binaries);
  if (!bolt_counts_finish(counts, profiles))
    workload_fail(
        pipeline, training, "BOLT's instrumented binary saved no counts",
        "It saves them only when a process ends by exit. Have the training end so, or leave out --bolt.");
  return NULL;
}

// From BOLT's line "N out of M functions in the binary (P%) have non-empty execution profile".
static unsigned profiled_functions(const char *log) {
  g_autofree char *text = file_read(log, NULL);
  unsigned total = 0;
  char *rest = text;
  for (const char *line; (line = take_line(&rest));)
    if (strstr(line, "have non-empty execution profile") && strchr(line, ' '))
      total += (unsigned)g_ascii_strtoull(strchr(line, ' '), NULL, 10);
  return total;
}

static json_t *run_bolt(struct pipeline *pipeline) {
  for (guint i = 0; i < pipeline->targets->len; i++) {
    if (!path_exists(bolt_profile(pipeline, i)))
      fatal("the stored profiles have no %s for %s. Copy the whole profiles folder.", BOLT_PROFILE,
            target_at(pipeline, i)->name);
    g_autoptr(binary_t) input = binary_open(stage_binary(pipeline, stage_name(STAGE_PGO), i));
    const char *debug = elf_find_section(input->elf, ".debug_info") ? "-update-debug-sections" : NULL;
    rewrite(pipeline, stage_name(STAGE_BOLT), i,
            STRINGS("-data", bolt_profile(pipeline, i), BEST_FLAGS, debug));
    g_autoptr(binary_t) output = binary_open(stage_binary(pipeline, stage_name(STAGE_BOLT), i));
    if (!elf_find_section(output->elf, ".bolt.org.text"))
      fatal("BOLT did not move the functions of %s, so its link lost --emit-relocs. %s",
            target_at(pipeline, i)->name, CURE);
  }
  unsigned profiled = profiled_functions(pipeline->log);
  if (!profiled)
    fatal("BOLT applied its profile to no function. %s", CURE);
  g_autofree char *proof = g_strdup_printf("BOLT moved the code, with a profile for %u functions", profiled);
  return json_pack("{s:s,s:{s:i}}", "proof", proof, "evidence", "functions_profiled", profiled);
}

const struct step bolt_training_step = {"bolt-training", "training for BOLT", run_bolt_training};
const struct step bolt_step = {"bolt", "rewriting with BOLT", run_bolt};
