#include "pipeline/optimize.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/strings.h"
#include "pipeline/build.h"
#include "pipeline/deliver.h"
#include "pipeline/steps.h"
#include "pipeline/targets.h"
#include "report/report.h"

#include <stdio.h>

static const char *or_empty(const char *text) {
  return text ? text : "";
}

// All that decides what a build makes, but for the contents of the files that it reads.
static char *build_key(const struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  g_autofree char *tools = toolchain_fingerprint(&pipeline->toolchain), *self = file_digest("/proc/self/exe");
  g_autoptr(GPtrArray) parts =
      strings_of(tools, self, options->source, pipeline->copy.names_digest, pipeline->build_command);
  for (const char *const *name = STRINGS("CC", "CXX", "CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS",
                                         "LIBS", "CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH");
       *name; name++)
    strings_add(parts, or_empty(g_getenv(*name)));
  strings_add_all(parts, (const char *const *)options->binaries);
  strings_add_all(parts, (const char *const *)options->prebuilt);
  return strings_quote(strings_vector(parts));
}

static char *workload_key(const struct optimize_options *options, const char *line) {
  return strings_quote(STRINGS(or_empty(line), or_empty(options->prepare), or_empty(options->cleanup)));
}

static void make_stages(struct pipeline *pipeline) {
  g_autofree char *build = build_key(pipeline),
                  *training = workload_key(pipeline->options, pipeline->options->train);
  step_run(pipeline, &baseline_step, NULL, build);
  targets_load(pipeline, step_result(pipeline, &baseline_step));
  step_run(pipeline, &instrumented_step, &baseline_step, "");
  // A training needs a built tree, and an interrupted optimized build leaves half of one.
  if (!build_is_complete(pipeline) && !step_is_done(pipeline, &training_step, &instrumented_step, training)) {
    step_forget(pipeline, &instrumented_step);
    step_run(pipeline, &instrumented_step, &baseline_step, "");
  }
  step_run(pipeline, &training_step, &instrumented_step, training);
  static const struct step *const rest[] = {&training_step,    &pgo_step,   &cs_instrumented_step,
                                            &cs_training_step, &cspgo_step, &record_step,
                                            &propeller_step};
  for (size_t i = 1; i < G_N_ELEMENTS(rest); i++)
    step_run(pipeline, rest[i], rest[i - 1], "");
}

static void judge_stages(struct pipeline *pipeline) {
  const struct optimize_options *options = pipeline->options;
  g_autofree char *check = workload_key(options, options->check);
  step_run(pipeline, &check_step, &propeller_step, check);
  g_autofree char *benchmark =
      g_strdup_printf("%s\n%s\n%d %d %g", or_empty(options->bench), or_empty(options->metric),
                      options->metric_is_time, options->bench_rounds, options->bench_seconds);
  step_run(pipeline, &benchmark_step, &check_step, benchmark);
}

static void open_pipeline(struct pipeline *pipeline, const struct optimize_options *options) {
  *pipeline = (struct pipeline){.options = options, .stamps = json_object()};
  deliver_require_possible(options);
  toolchain_find(&pipeline->toolchain, options->compiler);
  toolchain_require(&pipeline->toolchain);
  pipeline->build_command = options->build ? g_strdup(options->build) : build_command_for(options->source);
  if (!pipeline->build_command)
    fatal("%s has no CMakeLists.txt, meson.build, configure or Makefile. Name the project's folder with -C, "
          "or its "
          "build command with --build.",
          options->source);

  workspace_open(&pipeline->workspace, options->work, options->source, options->out);
  process_guard_children();
  progress_note("using %s, in %s", pipeline->toolchain.description, pipeline->workspace.root);
  scratch_copy_open(&pipeline->copy, &pipeline->workspace, options->source,
                    (const char *const *)options->includes, options->out);
  stand_ins_install(pipeline->workspace.root, &pipeline->toolchain);
}

static void close_pipeline(struct pipeline *pipeline) {
  if (!pipeline->options->keep_work)
    path_remove(pipeline->workspace.root);
  scratch_copy_close(&pipeline->copy);
  workspace_close(&pipeline->workspace);
  toolchain_clear(&pipeline->toolchain);
  g_ptr_array_unref(pipeline->targets);
  g_ptr_array_unref(pipeline->carried);
  json_decref(pipeline->stamps);
  g_free(pipeline->build_command);
}

void optimize(const struct optimize_options *options) {
  struct pipeline pipeline;
  open_pipeline(&pipeline, options);
  make_stages(&pipeline);
  judge_stages(&pipeline);
  json_auto_t *report = deliver(&pipeline, choose_stage(&pipeline));
  g_autofree char *table = report_text(report);
  printf("%sThe result is in %s\n", table, options->out);
  close_pipeline(&pipeline);
}
