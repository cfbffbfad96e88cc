// The project's own release build, and what it tells about the later ones.
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pipeline/build.h"
#include "pipeline/finish.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"

struct unit_tally {
  GHashTable *units;
  unsigned unoptimized;
  bool has_level_3;
};

static void want_units(struct pipeline *pipeline, const struct target *target, struct unit_tally *tally) {
  g_autoptr(link_record_t) link = target_link(pipeline, target->path);
  if (!link->units->len)
    fatal("no code of %s was compiled from C or C++ in this build, so there is nothing to optimize.\nHave "
          "--build compile its sources.",
          target->name);
  for (const char *const *mark = strings_vector(link->units); *mark; mark++) {
    const char *unit = strrchr(*mark, ':') + 1;
    if (!g_hash_table_add(tally->units, g_strdup(unit)))
      continue;
    file_write(workspace_path(&pipeline->workspace, WANTED_FOLDER "/%s", unit), "", 0);
    tally->unoptimized += g_str_has_prefix(*mark, "0:") ? 1 : 0;
    tally->has_level_3 |= g_str_has_prefix(*mark, "3:") || g_str_has_prefix(*mark, "fast:");
  }
}

static void keep_baseline(struct pipeline *pipeline, guint index) {
  const struct target *target = target_at(pipeline, index);
  g_autoptr(binary_t) binary = binary_open(target->path);
  if (binary_is_instrumented(binary))
    fatal("the project's own build of %s is instrumented, so it is no baseline.\nTake -fprofile-generate and "
          "coverage flags out of the build.",
          target->name);
  stage_keep(pipeline, stage_name(STAGE_BASELINE), index, target->path);
  // Finishing it now finds a leaked scratch path before the long steps.
  finish_binary(pipeline, STAGE_BASELINE, index,
                workspace_path(&pipeline->workspace, TEMPORARY_FOLDER "/finished"));
}

static json_t *run_baseline(struct pipeline *pipeline) {
  build_run(pipeline, BUILD_BASELINE, NULL, NULL, NULL);
  json_t *result = targets_discover(pipeline);
  targets_load(pipeline, result);
  folder_reset(workspace_path(&pipeline->workspace, WANTED_FOLDER));
  g_autoptr(GHashTable) units = string_set_new();
  struct unit_tally tally = {.units = units};
  g_autoptr(GString) proof = g_string_new("linked");
  for (guint i = 0; i < pipeline->targets->len; i++) {
    want_units(pipeline, target_at(pipeline, i), &tally);
    keep_baseline(pipeline, i);
    g_string_append_printf(proof, "%s %s", i ? "," : "", target_at(pipeline, i)->name);
  }
  g_string_append_printf(proof, " from %u compile(s)", g_hash_table_size(units));
  if (tally.unoptimized)
    g_string_append_printf(proof, ", %u of them not optimized; later stages add -O2 where no -O is given",
                           tally.unoptimized);
  json_object_set_new(result, "proof", json_text(proof->str));
  json_object_set_new(result, "level_3", json_boolean(tally.has_level_3));
  return result;
}

const struct step baseline_step = {"baseline", "baseline build", run_baseline};
