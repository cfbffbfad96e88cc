// Recording the branches of the `cspgo` binaries, and linking them again in the layout that fits.
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "layout/convert.h"
#include "layout/verify.h"
#include "pipeline/relink.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"
#include "pipeline/workload.h"
#include "record/recorder.h"

#define RECORDING "branches.recording"

// A function in a section of its own name keeps to that section, out of order.
static const double MIN_SHARE_AS_ASKED = 0.98;

static json_t *run_record(struct pipeline *pipeline) {
  struct workload training = {"--train", pipeline->options->train};
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage_name(STAGE_CSPGO));
  g_autoptr(recorder_t) recorder =
      recorder_new(strings_vector(binaries), RECORD_BRANCHES, workspace_counters(&pipeline->workspace));
  workload_require(pipeline, training, recorder_stand_ins(recorder));
  for (guint i = 0; i < binaries->len; i++)
    if (!recorder_saw_start(recorder, i))
      workload_fail_not_run(pipeline, training, i);
  g_autofree guint64 *taken = recorder_save(recorder, workspace_path(&pipeline->workspace, RECORDING));
  json_t *ran = json_array();
  for (guint i = 0; i < binaries->len; i++)
    json_array_append_new(ran, json_boolean(taken[i] > 0));
  return json_pack("{s:o}", "ran", ran);
}

struct totals {
  unsigned functions, namesakes;
  struct layout_match match;
};

static void require_layout(struct pipeline *pipeline, guint target, const struct layout *layout,
                           struct totals *totals) {
  g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage_name(STAGE_PROPELLER), target));
  require_address_map(pipeline, binary);
  g_autoptr(address_map_t) map = address_map_read(binary);
  struct layout_match match = layout_verify(layout, map);
  const char *name = target_at(pipeline, target)->name;
  if (match.blocks_as_asked < MIN_SHARE_AS_ASKED * match.functions)
    fatal("only %u of the %u hot functions of %s have the block order that --lto-basic-block-sections asked "
          "for; "
          "%s does not.\n%s",
          match.blocks_as_asked, match.functions, name, match.first_mismatch, ignored_flag_cure(pipeline));
  if (match.placed_as_asked < MIN_SHARE_AS_ASKED * match.functions)
    fatal(
        "only %u of the %u hot functions of %s are in the order that --symbol-ordering-file asked for; %s is "
        "not.\nEither the flag was dropped, or a linker script fixes the order. Link without that script.",
        match.placed_as_asked, match.functions, name, match.first_mismatch);
  totals->functions += match.functions;
  totals->namesakes += layout->left_out.namesakes;
  totals->match.blocks_as_asked += match.blocks_as_asked;
  totals->match.placed_as_asked += match.placed_as_asked;
  totals->match.split += match.split;
}

static void lay_out(struct pipeline *pipeline, guint target, struct totals *totals) {
  const char *name = target_at(pipeline, target)->name;
  const char *cc = workspace_path(&pipeline->workspace, PROFILES_FOLDER "/%s/cc_profile.txt", name);
  const char *ld = workspace_path(&pipeline->workspace, PROFILES_FOLDER "/%s/ld_profile.txt", name);
  g_auto(layout_options_t) options;
  layout_options_init(&options);
  strings_add(options.binaries, stage_binary(pipeline, stage_name(STAGE_CSPGO), target));
  strings_add(options.cc_paths, cc);
  strings_add(options.ld_paths, ld);
  inputs_add(options.inputs, workspace_path(&pipeline->workspace, RECORDING), 1);
  options.llvm_version = pipeline->toolchain.version;
  options.text_only = false;
  g_autoptr(conversion_t) conversion = conversion_run(&options);
  folder_create_for(cc);
  conversion_write(conversion);
  g_autoptr(GPtrArray) flags = cs_profile_flags(pipeline);
  strings_addf(flags, "--lto-basic-block-sections=%s", cc);
  strings_addf(flags, "--symbol-ordering-file=%s", ld);
  // The bitcode is the very same, so no block ID is stale.
  strings_add(flags, "--no-warn-symbol-ordering", "-mllvm", "-bbsections-detect-source-drift=false");
  relink(pipeline, stage_name(STAGE_PROPELLER), target, flags, 0);
  require_layout(pipeline, target, conversion->binaries->layout, totals);
}

static json_t *run_propeller(struct pipeline *pipeline) {
  struct totals totals = {0};
  const json_t *ran = json_object_get(step_result(pipeline, &record_step), "ran");
  for (guint i = 0; i < pipeline->targets->len; i++) {
    // A library may be loaded and never called.
    if (json_is_true(json_array_get(ran, i)))
      lay_out(pipeline, i, &totals);
    else
      stage_keep(pipeline, stage_name(STAGE_PROPELLER), i,
                 stage_binary(pipeline, stage_name(STAGE_CSPGO), i));
  }
  if (!totals.functions)
    fatal("the recording has no branch in any binary. Have the training do the same work each time it runs.");
  g_autofree char *proof = g_strdup_printf(
      "of %u hot functions, %u have their blocks and %u their place as asked; %u have a cold part split off",
      totals.functions, totals.match.blocks_as_asked, totals.match.placed_as_asked, totals.match.split);
  return json_pack("{s:s,s:{s:i,s:i,s:i,s:i,s:i}}", "proof", proof, "evidence", "hot_functions",
                   totals.functions, "blocks_as_asked", totals.match.blocks_as_asked, "placed_as_asked",
                   totals.match.placed_as_asked, "split", totals.match.split, "namesakes_left_out",
                   totals.namesakes);
}

const struct step record_step = {"record", "recording branches", run_record};
const struct step propeller_step = {"propeller", "link with the layout", run_propeller};
