// Getting the counts for PGO and for context-sensitive PGO into profiles/.
#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pgo/counters.h"
#include "pgo/frontend.h"
#include "pgo/gcov.h"
#include "pipeline/build.h"
#include "pipeline/relink.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "pipeline/training.h"

// Room for all the targets that the runtime keeps for an indirect call. With less it drops some, and says so
// on the program's standard error, which can fail a training.
#define VALUE_COUNTERS "-vp-counters-per-site=24"

static void require_counters(struct pipeline *pipeline, const char *stage, const char *flag) {
  for (guint i = 0; i < pipeline->targets->len; i++) {
    g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage, i));
    if (!binary_is_instrumented(binary))
      fatal("%s has no counters, although it was built with %s.\n%s", target_at(pipeline, i)->name, flag,
            ignored_flag_cure(pipeline));
  }
}

static GPtrArray *counting_flags(struct pipeline *pipeline) {
  if (pipeline->options->portable)
    return strings_of("-fprofile-instr-generate", FRONTEND_FLAGS, "-mllvm", VALUE_COUNTERS);
  if (!pipeline->toolchain.is_gcc)
    return strings_of("-fprofile-generate", "-mllvm", VALUE_COUNTERS);
  GPtrArray *flags = strings_of("-fno-lto");
  strings_addf(flags, "-fprofile-generate=%s",
               pipeline->options->exported == STAGE_PGO ? "%q{" COUNTS_VARIABLE "}"
                                                        : workspace_counters(&pipeline->workspace));
  strings_addf(flags, "-fprofile-prefix-path=%s", pipeline->workspace.tree);
  return flags;
}

// Other programs that share objects with a target need the profile runtime too.
static json_t *run_instrumented(struct pipeline *pipeline) {
  g_autoptr(GPtrArray) compile_flags = counting_flags(pipeline);
  g_autoptr(GPtrArray) target_flags = training_link_flags(pipeline, STAGE_PGO);
  build_run(pipeline, BUILD_INSTRUMENTED, strings_vector(compile_flags),
            STRINGS(tool_path(pipeline, TOOL_PROFILE_RUNTIME)), strings_vector(target_flags));
  for (guint i = 0; i < pipeline->targets->len; i++)
    build_keep_target(pipeline, INSTRUMENTED, i);
  require_counters(pipeline, INSTRUMENTED, "-fprofile-generate");
  return NULL;
}

bool profile_is_portable(struct pipeline *pipeline) {
  return profile_kind_of(in_variant(pipeline, PROFILES_FOLDER "/" PGO_PROFILE)) == PROFILE_FRONTEND;
}

// Returns the number of damaged files.
static unsigned store_counts(struct pipeline *pipeline, const GArray *counts) {
  bool is_gcc = pipeline->toolchain.is_gcc;
  array_for (const struct weighted_path, input, counts)
    if (g_file_test(input->path, G_FILE_TEST_IS_DIR) != is_gcc)
      fatal("%s was written by a binary of the other compiler, %s. Give the --compiler that it was exported "
            "with.",
            input->path, is_gcc ? "clang" : "GCC");
  folder_reset(in_variant(pipeline, PROFILES_FOLDER));
  if (!is_gcc)
    return profiles_merge(tool_path(pipeline, TOOL_MERGER), counts,
                          in_variant(pipeline, PROFILES_FOLDER "/" PGO_PROFILE));
  gcov_merge(tool_path(pipeline, TOOL_MERGER), counts,
             in_variant(pipeline, PROFILES_FOLDER "/" GCOV_PROFILE));
  return 0;
}

static unsigned store_cs_counts(struct pipeline *pipeline, const GArray *counts) {
  const char *merger = tool_path(pipeline, TOOL_MERGER), *alone = in_work(pipeline, "cs-only.profdata");
  unsigned damaged = profiles_merge(merger, counts, alone);
  g_autoptr(GArray) both = weighted_paths_new();
  // Frontend counts do not mix with these, and the link does not need them.
  if (!profile_is_portable(pipeline))
    weighted_paths_add(both, in_variant(pipeline, PROFILES_FOLDER "/" PGO_PROFILE), 1);
  weighted_paths_add(both, alone, 1);
  profiles_merge(merger, both, in_variant(pipeline, PROFILES_FOLDER "/" CS_PROFILE));
  return damaged;
}

static json_t *run_training(struct pipeline *pipeline) {
  g_autoptr(GArray) counts = weighted_paths_new();
  json_t *result = train(pipeline, INSTRUMENTED, counts);
  store_counts(pipeline, counts);
  return result;
}

// The cache keeps the finished modules of a link that is killed.
static void link_with_counters(struct pipeline *pipeline, guint target, const GPtrArray *counting) {
  g_autoptr(GPtrArray) flags = strings_from(strings_vector(counting));
  strings_addf(flags, "--thinlto-cache-dir=%s", step_part(pipeline, "modules", target));
  relink(pipeline, CS_INSTRUMENTED, target, flags, 0);
  file_write(step_part(pipeline, "linked", target), "", 0);
}

static json_t *run_cs_instrumented(struct pipeline *pipeline) {
  g_autoptr(GPtrArray) flags = training_link_flags(pipeline, STAGE_CSPGO);
  strings_add(flags, "--lto-cs-profile-generate", "-mllvm", VALUE_COUNTERS);
  for (guint i = 0; i < pipeline->targets->len; i++)
    if (!path_exists(step_part(pipeline, "linked", i)))
      link_with_counters(pipeline, i, flags);
  step_drop_parts(pipeline);
  require_counters(pipeline, CS_INSTRUMENTED, "--lto-cs-profile-generate");
  return NULL;
}

static json_t *run_cs_training(struct pipeline *pipeline) {
  g_autoptr(GArray) counts = weighted_paths_new();
  json_t *result = train(pipeline, CS_INSTRUMENTED, counts);
  store_cs_counts(pipeline, counts);
  return result;
}

// The stage that uses them proves that they are of this program.
static json_t *import_result(const GArray *counts, unsigned damaged) {
  g_autofree char *proof = g_strdup_printf(
      "%u imported profile(s) were merged; %u damaged one(s) were left out", counts->len - damaged, damaged);
  return json_pack("{s:s}", "proof", proof);
}

static json_t *run_import(struct pipeline *pipeline) {
  const GArray *counts = pipeline->imports.of[STAGE_PGO];
  return import_result(counts, store_counts(pipeline, counts));
}

static json_t *run_cs_import(struct pipeline *pipeline) {
  const GArray *counts = pipeline->imports.of[STAGE_CSPGO];
  return import_result(counts, store_cs_counts(pipeline, counts));
}

// A compiler takes only an indexed profile, and one that stands alone may be raw or text.
static json_t *run_stored(struct pipeline *pipeline) {
  const struct stored_profiles *stored = pipeline->options->stored;
  stored_profiles_copy(stored, in_variant(pipeline, PROFILES_FOLDER));
  if (stored->is_bare && !stored->is_gcc)
    profile_write_indexed(tool_path(pipeline, TOOL_MERGER), stored->path,
                          in_variant(pipeline, PROFILES_FOLDER "/" PGO_PROFILE));
  return NULL;
}

const struct step instrumented_step = {"instrumented", "instrumented build", run_instrumented};
const struct step training_step = {"training", "training", run_training};
const struct step import_step = {"import", "importing counts", run_import};
const struct step stored_step = {"stored", "reading the stored profiles", run_stored};
const struct step cs_instrumented_step = {"cs-instrumented", "link with context-sensitive counters",
                                          run_cs_instrumented};
const struct step cs_training_step = {"cs-training", "context-sensitive training", run_cs_training};
const struct step cs_import_step = {"cs-import", "importing context-sensitive counts", run_cs_import};
