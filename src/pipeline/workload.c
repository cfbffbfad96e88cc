#include "pipeline/workload.h"

#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pipeline/stand_in/stand_in.h"
#include "pipeline/targets.h"
#include "record/recorder.h"

static struct command shell_command(struct pipeline *pipeline, const char *const *argv, char **environment) {
  return (struct command){
      .argv = argv, .directory = pipeline->workspace.tree, .environment = environment, .log = pipeline->log};
}

struct workload workload_of_benchmark(const struct optimize_options *options) {
  return options->bench ? (struct workload){"--bench", options->bench}
                        : (struct workload){"--train", options->train};
}

void workload_fail(struct pipeline *pipeline, struct workload workload, const char *cause, const char *cure) {
  const char *const *argv = SHELL_LINE(workload.line);
  struct command command = shell_command(pipeline, argv, NULL);
  command_fail(&command, cause, cure);
}

void workload_fail_status(struct pipeline *pipeline, struct workload workload, int status) {
  g_autofree char *cause = g_strdup_printf("the %s command failed with status %d", workload.option, status);
  workload_fail(
      pipeline, workload, cause,
      "Make it succeed at the root of the source, then run turboprop again: it resumes at this step.");
}

void workload_fail_not_run(struct pipeline *pipeline, struct workload workload, guint target) {
  const char *path = path_within(target_at(pipeline, target)->path, pipeline->workspace.tree);
  g_autofree char *cause = g_strdup_printf("the %s command never ran %s", workload.option, path);
  g_autofree char *cure = g_strdup_printf("Have it use ./%s, by a path relative to the source folder, and "
                                          "not a copy that is installed elsewhere.",
                                          path);
  workload_fail(pipeline, workload, cause, cure);
}

static void run_untimed(struct pipeline *pipeline, struct workload workload, char **environment) {
  if (!workload.line)
    return;
  const char *const *argv = SHELL_LINE(workload.line);
  struct command command = shell_command(pipeline, argv, environment);
  int status = command_run(&command).status;
  if (status != 0)
    workload_fail_status(pipeline, workload, status);
}

static void require_same_binaries(struct pipeline *pipeline, struct workload workload,
                                  const GPtrArray *files) {
  for (guint i = 0; i < files->len; i++) {
    g_autofree char *placed = build_id_of(files->pdata[i]);
    for (const char *const *place = strings_vector(target_at(pipeline, i)->places); *place; place++) {
      g_autofree char *present = build_id_of(*place);
      if (!path_exists(*place) || g_str_equal(placed, present))
        continue;
      g_autofree char *cause =
          g_strdup_printf("the %s command rebuilt or replaced %s, so it did not run this stage's binary",
                          workload.option, path_within(*place, pipeline->workspace.tree));
      workload_fail(pipeline, workload, cause, "Have it run the binary without building it again.");
    }
  }
}

struct outcome workload_run(struct pipeline *pipeline, struct workload workload, const GPtrArray *files) {
  g_auto(GStrv) environment =
      stand_ins_environment(pipeline->workspace.root, pipeline->workspace.tree, false);
  if (!pipeline->options->target)
    environment = g_environ_setenv(environment, "TURBOPROP_BASELINE",
                                   stage_folder(pipeline, stage_name(STAGE_BASELINE)), TRUE);
  targets_place(pipeline, files);
  run_untimed(pipeline, (struct workload){"--prepare", pipeline->options->prepare}, environment);
  const char *const *argv = SHELL_LINE(workload.line);
  struct command command = shell_command(pipeline, argv, environment);
  struct outcome outcome = command_run(&command);
  run_untimed(pipeline, (struct workload){"--cleanup", pipeline->options->cleanup}, environment);
  require_same_binaries(pipeline, workload, files);
  return outcome;
}

struct outcome workload_require(struct pipeline *pipeline, struct workload workload, const GPtrArray *files) {
  struct outcome outcome = workload_run(pipeline, workload, files);
  if (outcome.status != 0)
    workload_fail_status(pipeline, workload, outcome.status);
  return outcome;
}

struct outcome workload_run_witnessed(struct pipeline *pipeline, struct workload workload,
                                      const char *stage) {
  const char *folder = workspace_counters(&pipeline->workspace);
  g_autoptr(GPtrArray) binaries = stage_binaries(pipeline, stage);
  g_autoptr(recorder_t) witness = recorder_new(strings_vector(binaries), RECORD_STARTS, folder);
  struct outcome outcome = workload_run(pipeline, workload, recorder_stand_ins(witness));
  bool started = false;
  for (guint i = 0; i < binaries->len; i++)
    started |= recorder_saw_start(witness, i);
  if (outcome.status == 0 && !started)
    workload_fail_not_run(pipeline, workload, 0);
  return outcome;
}
