// Making each target again in its layout.
#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/strings.h"
#include "layout/verify.h"
#include "pipeline/build.h"
#include "pipeline/modules.h"
#include "pipeline/relink.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"

// A function in a section of its own name keeps to that section, out of order.
static const double MIN_SHARE_AS_ASKED = 0.98;

static void require_layout(struct pipeline *pipeline, guint target, const struct stored_layout *layout,
                           struct layout_match *totals) {
  g_autoptr(binary_t) binary = binary_open(stage_binary(pipeline, stage_name(STAGE_PROPELLER), target));
  require_address_map(pipeline, binary);
  g_autoptr(address_map_t) map = address_map_read(binary);
  struct layout_match match = layout_verify(layout, map);
  const char *name = target_at(pipeline, target)->name;
  if (match.blocks_as_asked < MIN_SHARE_AS_ASKED * match.functions)
    fatal("only %u of the %u hot functions of %s have the block order that the list of basic-block-sections "
          "asked for; %s does not.\n%s",
          match.blocks_as_asked, match.functions, name, match.first_mismatch, ignored_flag_cure(pipeline));
  if (match.placed_as_asked < MIN_SHARE_AS_ASKED * match.functions)
    fatal(
        "only %u of the %u hot functions of %s are in the order that --symbol-ordering-file asked for; %s is "
        "not.\nEither the flag was dropped, or a linker script fixes the order. Link without that script.",
        match.placed_as_asked, match.functions, name, match.first_mismatch);
  totals->functions += match.functions;
  totals->blocks_as_asked += match.blocks_as_asked;
  totals->placed_as_asked += match.placed_as_asked;
  totals->split += match.split;
  totals->cloned_paths += match.cloned_paths;
}

// Without LTO the compiler lays out the blocks, so the build runs again.
static void build_in_layout(struct pipeline *pipeline, guint target, const GPtrArray *ordering) {
  g_autofree char *list =
      g_strconcat("-fbasic-block-sections=list=", layout_file(pipeline, target, CC_PROFILE), NULL);
  pgo_build(pipeline, STRINGS(list, "-mllvm", KEEP_LAYOUT_OPTION), strings_vector(ordering));
  build_keep_target(pipeline, stage_name(STAGE_PROPELLER), target);
}

static void link_in_layout(struct pipeline *pipeline, guint target, const struct stored_layout *layout,
                           const GPtrArray *ordering, struct module_counts *modules) {
  g_autoptr(GPtrArray) flags = modules_regenerate(pipeline, target, layout, modules);
  if (!flags) {
    if (pipeline->options->launcher)
      progress_note("  %s takes a whole link, on this machine", target_at(pipeline, target)->name);
    flags = cs_profile_flags(pipeline);
    strings_addf(flags, "--lto-basic-block-sections=%s", layout_file(pipeline, target, CC_PROFILE));
    strings_add(flags, "-mllvm", KEEP_LAYOUT_OPTION);
  }
  strings_add_all(flags, strings_vector(ordering));
  relink(pipeline, stage_name(STAGE_PROPELLER), target, flags, 0);
}

static void lay_out(struct pipeline *pipeline, guint target, struct layout_match *totals,
                    struct module_counts *modules) {
  const char *ld = layout_file(pipeline, target, LD_PROFILE);
  g_autoptr(stored_layout_t) layout = stored_layout_read(layout_file(pipeline, target, CC_PROFILE), ld);
  g_autoptr(GPtrArray) ordering = strings_of("--no-warn-symbol-ordering");
  strings_addf(ordering, "--symbol-ordering-file=%s", ld);
  if (pipeline->options->lto == LTO_NONE)
    build_in_layout(pipeline, target, ordering);
  else
    link_in_layout(pipeline, target, layout, ordering, modules);
  require_layout(pipeline, target, layout, totals);
}

static json_t *run_propeller(struct pipeline *pipeline) {
  struct layout_match totals = {0};
  struct module_counts modules = {0};
  for (guint i = 0; i < pipeline->targets->len; i++) {
    if (path_exists(layout_file(pipeline, i, CC_PROFILE)))
      lay_out(pipeline, i, &totals, &modules);
    else
      stage_keep(pipeline, stage_name(STAGE_PROPELLER), i,
                 stage_binary(pipeline, stage_name(layout_base(pipeline)), i));
  }
  g_autoptr(GString) proof = g_string_new(NULL);
  g_string_printf(
      proof,
      "of %u hot functions, %u have their blocks and %u their place as asked; %u have a cold part split off",
      totals.functions, totals.blocks_as_asked, totals.placed_as_asked, totals.split);
  if (totals.cloned_paths || pipeline->variant.clones_paths)
    g_string_append_printf(proof, "; %u path(s) are cloned", totals.cloned_paths);
  if (modules.all)
    g_string_append_printf(proof, "; code was generated for %u of %u modules", modules.generated,
                           modules.all);
  int namesakes = (int)json_number_at(step_result(pipeline, &layout_step), "namesakes");
  return json_pack("{s:s,s:{s:i,s:i,s:i,s:i,s:i,s:i,s:i,s:i,s:i}}", "proof", proof->str, "evidence",
                   "hot_functions", totals.functions, "blocks_as_asked", totals.blocks_as_asked,
                   "placed_as_asked", totals.placed_as_asked, "split", totals.split, "cloned_paths",
                   totals.cloned_paths, "namesakes_left_out", namesakes, "modules", modules.all,
                   "modules_touched", modules.touched, "modules_generated", modules.generated);
}

const struct step propeller_step = {"propeller", "link with the layout", run_propeller};
