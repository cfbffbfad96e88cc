#include "pipeline/optimize.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/strings.h"
#include "pgo/counters.h"
#include "pipeline/build.h"
#include "pipeline/build_command.h"
#include "pipeline/deliver.h"
#include "pipeline/install.h"
#include "pipeline/plan.h"
#include "pipeline/run_report.h"
#include "pipeline/steps.h"
#include "pipeline/stored_profiles.h"
#include "pipeline/targets.h"
#include "pipeline/tuning.h"
#include "report/report.h"

#include <stdio.h>

static const char *or_empty(const char *text) {
  return text ? text : "";
}

// All that decides what a build makes, but for the contents of the files that it reads.
static char *build_key(const struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  g_autofree char *tools = toolchain_fingerprint(&pipeline->toolchain);
  g_autoptr(GPtrArray) parts = strings_of(tools, TURBOPROP_VERSION, options->source,
                                          pipeline->copy.names_digest, pipeline->build_command);
  for (const char *const *name = STRINGS(BUILD_VARIABLES); *name; name++)
    strings_add(parts, or_empty(g_getenv(*name)));
  strings_add(parts, or_empty(options->target));
  strings_add_all(parts, (const char *const *)options->target_flags);
  strings_add_all(parts, (const char *const *)options->binaries);
  strings_add_all(parts, (const char *const *)options->prebuilt);
  return strings_quote(strings_vector(parts));
}

static char *workload_key(const struct optimize_options *options, const char *line) {
  return strings_quote(STRINGS(or_empty(line), or_empty(options->prepare), or_empty(options->cleanup)));
}

// An exported binary saves its counts elsewhere, and a portable one has others, so each is another build.
static const char *counting_key(const struct pipeline *pipeline, enum stage stage) {
  static const char *const keys[] = {"", "export", "portable", "export portable"};
  return keys[(pipeline->options->exported == stage) + 2 * pipeline->options->portable];
}

// Each of these three returns the binaries to export, or NULL if the run goes on.
static const char *get_counts(struct pipeline *pipeline, const char *training) {
  const struct optimize_options *options = pipeline->options;
  if (options->stored) {
    g_autofree char *digest = stored_profiles_digest(options->stored);
    step_run(pipeline, &stored_step, digest);
    return NULL;
  }
  if (pipeline->imports.of[STAGE_PGO]->len && options->exported != STAGE_PGO) {
    step_run(pipeline, &import_step, pipeline->imports.digest[STAGE_PGO]);
    return NULL;
  }
  step_run(pipeline, &instrumented_step, counting_key(pipeline, STAGE_PGO));
  if (options->exported == STAGE_PGO)
    return INSTRUMENTED;
  // A training needs a built tree, and an interrupted optimized build leaves half of one.
  if (!build_is_complete(pipeline) && !step_is_done(pipeline, &training_step, training)) {
    step_forget(pipeline, &instrumented_step);
    pipeline->last_step = &baseline_step;
    step_run(pipeline, &instrumented_step, counting_key(pipeline, STAGE_PGO));
  }
  step_run(pipeline, &training_step, training);
  return NULL;
}

static const char *get_cs_counts(struct pipeline *pipeline, const char *training) {
  if (pipeline->options->stored)
    return NULL;
  if (pipeline->imports.of[STAGE_CSPGO]->len && pipeline->options->exported != STAGE_CSPGO) {
    step_run(pipeline, &cs_import_step, pipeline->imports.digest[STAGE_CSPGO]);
    return NULL;
  }
  step_run(pipeline, &cs_instrumented_step, counting_key(pipeline, STAGE_CSPGO));
  if (pipeline->options->exported == STAGE_CSPGO)
    return CS_INSTRUMENTED;
  step_run(pipeline, &cs_training_step, training);
  return NULL;
}

static const char *get_layout(struct pipeline *pipeline, const char *training) {
  if (pipeline->options->exported == STAGE_PROPELLER)
    return stage_name(layout_base(pipeline));
  const char *cloning = pipeline->variant.clones_paths ? "cloning " : "";
  g_autofree char *recording = g_strconcat(cloning, training, NULL);
  if (!pipeline->options->stored && !pipeline->imports.of[STAGE_PROPELLER]->len)
    step_run(pipeline, &record_step, recording);
  g_autofree char *branches = g_strconcat(cloning, pipeline->imports.digest[STAGE_PROPELLER], NULL);
  step_run(pipeline, pipeline->options->stored ? &fit_step : &layout_step, branches);
  return NULL;
}

// Goes as far as the layout.
static const char *make_profiled_stages(struct pipeline *pipeline, const char *training) {
  const struct optimize_options *options = pipeline->options;
  g_autofree char *build = build_key(pipeline);
  bool is_new = step_run(pipeline, &baseline_step, build);
  if (is_new && options->install && pipeline->makes[STAGE_PGO])
    build_set_plain_aside(pipeline);
  targets_load(pipeline, step_result(pipeline, &baseline_step));
  const char *exported = get_counts(pipeline, training);
  if (exported || !pipeline->makes[STAGE_PGO])
    return exported;
  g_autofree char *flags =
      g_strdup_printf("%d %d %g %d", options->lto, options->bolt, options->min_fit, pipeline->only_measures);
  // The later steps need a built tree, and an install may have been interrupted in its own build.
  if (!build_is_complete(pipeline))
    step_forget(pipeline, &pgo_step);
  step_run(pipeline, &pgo_step, flags);
  if (pipeline->makes[STAGE_CSPGO]) {
    if ((exported = get_cs_counts(pipeline, training)))
      return exported;
    step_run(pipeline, &cspgo_step, "");
  }
  return pipeline->makes[STAGE_PROPELLER] ? get_layout(pipeline, training) : NULL;
}

static void make_last_stages(struct pipeline *pipeline, const char *training) {
  if (pipeline->makes[STAGE_PROPELLER])
    step_run(pipeline, &propeller_step, "");
  if (pipeline->makes[STAGE_BOLT] && !pipeline->options->stored)
    step_run(pipeline, &bolt_training_step, training);
  if (pipeline->makes[STAGE_BOLT])
    step_run(pipeline, &bolt_step, "");
}

static void make_for_target(struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  g_autofree char *build = build_key(pipeline), *check = workload_key(options, options->check);
  g_autofree char *flags = g_strdup_printf("%d %g", options->lto, options->min_fit);
  step_run(pipeline, &cross_baseline_step, build);
  targets_load(pipeline, step_result(pipeline, &cross_baseline_step));
  get_counts(pipeline, "");
  step_run(pipeline, &port_step, flags);
  step_run(pipeline, &cross_pgo_step, "");
  step_run(pipeline, &cross_check_step, check);
}

static void judge_stages(struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  g_autofree char *check = workload_key(options, options->check);
  step_run(pipeline, &check_step, check);
  g_autofree char *benchmark = g_strdup_printf(
      "%s\n%s\n%s\n%d %d %g", or_empty(options->bench), or_empty(options->train), or_empty(options->metric),
      options->metric_is_time, options->bench_rounds, options->bench_seconds);
  if (!options->bench && !options->train)
    return;
  tune(pipeline, benchmark);
  step_run(pipeline, &benchmark_step, benchmark);
  // With imported branches, nothing shows that the program can be recorded in software.
  if (json_number_at(step_result(pipeline, &check_step), "last_passing") == (double)STAGE_PROPELLER &&
      !pipeline->imports.of[STAGE_PROPELLER]->len)
    step_run(pipeline, &picture_step, "");
}

static void open_pipeline(struct pipeline *pipeline, const struct optimize_options *options,
                          bool only_measures) {
  *pipeline = (struct pipeline){
      .options = options,
      .only_measures = only_measures,
      .variant = {"", options->stored ? options->stored->code_size : CODE_USUAL, options->clone_paths},
      .steps_folder = "",
      .stamps = json_object()};
  if (!only_measures)
    deliver_require_possible(options);
  toolchain_find(&pipeline->toolchain, options->compiler);
  toolchain_require(&pipeline->toolchain);
  imports_open(&pipeline->imports, options->imports);
  plan_stages(pipeline);
  build_command_require(options);

  // A check must not take the scratch folder that an export has left.
  g_autofree char *purpose = path_join(options->out, only_measures ? "check" : NULL);
  workspace_open(&pipeline->workspace, options->work, options->source, purpose);
  process_guard_children();
  progress_note("using %s, in %s", pipeline->toolchain.description, pipeline->workspace.root);
  // An import that lies in the tree would count as a new source, and the exported binaries would be made
  // again.
  g_autoptr(GPtrArray) excluded = strings_of(options->out, pipeline->workspace.root);
  strings_add_all(excluded, (const char *const *)options->imports);
  progress_begin("copying the source");
  scratch_copy_open(&pipeline->copy, &pipeline->workspace, options->source,
                    (const char *const *)options->includes, strings_vector(excluded));
  progress_pause();
  pipeline->build_command = build_command_choose(options, pipeline->copy.snapshot);
  stand_ins_install(pipeline->workspace.root, &pipeline->toolchain, options->target);
}

static void close_pipeline(struct pipeline *pipeline) {
  if (!pipeline->options->keep_work && pipeline->options->exported == STAGES)
    path_remove(pipeline->workspace.root);
  scratch_copy_close(&pipeline->copy);
  workspace_close(&pipeline->workspace);
  toolchain_clear(&pipeline->toolchain);
  g_ptr_array_unref(pipeline->targets);
  g_ptr_array_unref(pipeline->carried);
  json_decref(pipeline->stamps);
  imports_close(&pipeline->imports);
  g_free(pipeline->build_command);
  g_free(pipeline->bolt);
}

static void export_binaries(struct pipeline *pipeline, const char *binaries) {
  g_autofree char *folder = deliver_export(pipeline, binaries);
  printf("The binaries to train are in %s\n", folder);
  if (pipeline->options->exported == STAGE_PROPELLER)
    puts("Record them with `perf record -b` or `turboprop record`. The scratch folder stays, as the "
         "recordings fit these very binaries.");
  else
    puts("They write their counts, when they end, to the folder in $" COUNTS_VARIABLE
         " (default: ./turboprop-counts).");
  puts("Then run this command again without --export, and add --import for what came back.");
}

static void ship(struct pipeline *pipeline) {
  enum stage shipped = choose_stage(pipeline);
  json_auto_t *report = deliver(pipeline, shipped);
  g_autofree char *table = report_text(report);
  printf("%sThe result is in %s\n", table, pipeline->options->out);
  if (pipeline->options->install)
    install_result(pipeline, shipped);
}

void optimize(const struct optimize_options *options) {
  struct pipeline pipeline;
  open_pipeline(&pipeline, options, false);
  g_autofree char *training = workload_key(options, options->train);
  const char *exported = options->target ? NULL : make_profiled_stages(&pipeline, training);
  if (options->target) {
    make_for_target(&pipeline);
    ship(&pipeline);
  } else if (exported) {
    export_binaries(&pipeline, exported);
  } else {
    make_last_stages(&pipeline, training);
    judge_stages(&pipeline);
    ship(&pipeline);
  }
  close_pipeline(&pipeline);
}

json_t *optimize_measure_fit(const struct optimize_options *options) {
  struct pipeline pipeline;
  open_pipeline(&pipeline, options, true);
  make_profiled_stages(&pipeline, "");
  json_t *fit = run_report_fit(&pipeline);
  close_pipeline(&pipeline);
  return fit;
}
