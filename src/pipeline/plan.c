#include "pipeline/plan.h"

#include "base/error.h"
#include "pipeline/modules.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "port/port.h"

static const char *why_impossible(const struct pipeline *pipeline, enum stage stage) {
  if (pipeline->toolchain.is_gcc && stage == STAGE_CSPGO)
    return "context-sensitive PGO needs clang";
  if (pipeline->toolchain.is_gcc && stage == STAGE_PROPELLER)
    return "layout needs clang";
  return pipeline->options->lto == LTO_NONE && stage == STAGE_CSPGO ? "context-sensitive PGO needs LTO"
                                                                    : NULL;
}

static void plan_for_target(struct pipeline *pipeline, const struct stored_profiles *stored) {
  if (stored->is_gcc)
    fatal("GCC's counts fit no other target. Record a profile that does with clang and `turboprop optimize "
          "--portable`.");
  g_autofree char *counts = stored_profiles_counts(stored);
  port_require_portable(counts);
  if (pipeline->options->bench || pipeline->options->install)
    fatal_usage("--bench and --install are for a build for this machine. Leave them out with --target.");
  pipeline->makes[STAGE_PGO] = true;
  pipeline->why_not[STAGE_CSPGO] = pipeline->why_not[STAGE_PROPELLER] =
      "its profile fits only the machine that was trained";
}

static void plan_from_stored(struct pipeline *pipeline, const struct stored_profiles *stored) {
  if (stored->is_gcc != pipeline->toolchain.is_gcc)
    fatal("the profiles were made with %s, and %s cannot use them. Name that compiler with --compiler.",
          stored->is_gcc ? "GCC" : "clang", pipeline->toolchain.compiler);
  if (pipeline->options->target) {
    plan_for_target(pipeline, stored);
    return;
  }
  pipeline->makes[stored->stage] = true;
  pipeline->makes[STAGE_PGO] = stored->stage != STAGE_BASELINE || pipeline->only_measures;
  pipeline->makes[STAGE_CSPGO] = stored->uses_context;
  if (stored->uses_context && why_impossible(pipeline, STAGE_CSPGO))
    fatal_usage("the profiles were made with LTO, and %s. Leave out --lto.",
                why_impossible(pipeline, STAGE_CSPGO));
}

static void plan_from_training(struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  for (enum stage stage = STAGE_PGO; stage <= STAGE_PROPELLER; stage++) {
    bool elsewhere = options->exported == stage || pipeline->imports.of[stage]->len;
    pipeline->why_not[stage] = why_impossible(pipeline, stage);
    if (elsewhere && pipeline->why_not[stage])
      fatal_usage("the %s stage cannot be exported or imported here, as %s.", stage_name(stage),
                  pipeline->why_not[stage]);
    if (!elsewhere && !options->train && !pipeline->why_not[stage])
      pipeline->why_not[stage] = "neither --train nor --import gave it a profile";
    pipeline->makes[stage] = !pipeline->why_not[stage];
  }
  if (!pipeline->makes[STAGE_PGO])
    fatal_usage("the pgo stage comes first, and has no counts. Give --train, or --import what the binaries "
                "of `--export pgo` wrote.");
  if (options->portable && pipeline->toolchain.is_gcc)
    fatal_usage("--portable needs clang.");
  if (options->bolt && !options->train)
    fatal_usage("--bolt needs --train.");
  pipeline->makes[STAGE_BOLT] = options->bolt;
}

void plan_stages(struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  pipeline->makes[STAGE_BASELINE] = true;
  if (options->stored)
    plan_from_stored(pipeline, options->stored);
  else
    plan_from_training(pipeline);
  if (pipeline->makes[STAGE_BOLT])
    pipeline->bolt = bolt_find();
  if (options->launcher && !modules_are_possible(pipeline))
    fatal_usage("--launcher needs ThinLTO, and clang %d or newer with its llc.", TESTED_LLVM);
}
