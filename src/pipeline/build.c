#include "pipeline/build.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/strings.h"
#include "pipeline/targets.h"

#define PLAIN_FOLDER "plain"

static const char *completion_mark(struct pipeline *pipeline) {
  return workspace_path(&pipeline->workspace, "built");
}

bool build_is_complete(struct pipeline *pipeline) {
  return path_exists(completion_mark(pipeline)) && path_exists(pipeline->workspace.tree);
}

static const char *plain_tree(struct pipeline *pipeline) {
  return workspace_path(&pipeline->workspace, PLAIN_FOLDER "/%s", pipeline->copy.contents_digest);
}

void build_set_plain_aside(struct pipeline *pipeline) {
  path_remove(completion_mark(pipeline));
  folder_reset(in_work(pipeline, PLAIN_FOLDER));
  path_rename(pipeline->workspace.tree, plain_tree(pipeline));
}

// A baseline build outdates the one that was set aside. If it is for an install, the later links must stay.
static void reset(struct pipeline *pipeline, enum build_kind kind) {
  scratch_copy_reset(&pipeline->copy);
  path_remove(in_work(pipeline, kind == BUILD_BASELINE ? PLAIN_FOLDER : LINKS_FOLDER));
  folder_create(in_work(pipeline, LINKS_FOLDER));
  folder_reset(workspace_path(&pipeline->workspace, ACCEPTED_FOLDER));
  folder_reset(workspace_path(&pipeline->workspace, COMPILES_FOLDER));
  folder_reset(workspace_path(&pipeline->workspace, PARTIAL_FOLDER));
  folder_reset(workspace_path(&pipeline->workspace, TEMPORARY_FOLDER));
  // A rule with no prerequisites would not make an existing binary again.
  for (char **argument = pipeline->options->binaries; *argument; argument++) {
    g_autofree char *written = binary_path_in_tree(pipeline, *argument), *path = path_resolve(written);
    struct stat status;
    if (path_within(path, pipeline->workspace.tree) && stat(path, &status) == 0 &&
        status.st_mtime == STALE_TIME)
      path_remove(path);
  }
}

static void instruct(struct pipeline *pipeline, enum build_kind kind, const char *const *compile_flags,
                     const char *const *link_flags, const char *const *target_link_flags) {
  g_autoptr(GPtrArray) compile = strings_from(compile_flags);
  g_autoptr(GPtrArray) link = strings_from(link_flags);
  g_autoptr(GPtrArray) target_link = strings_from(target_link_flags);
  g_autoptr(GPtrArray) outputs = strings_new();
  for (guint i = 0; kind != BUILD_BASELINE && i < pipeline->targets->len; i++) {
    strings_add(outputs, target_at(pipeline, i)->link_output);
    strings_add_all(outputs, strings_vector(target_at(pipeline, i)->places));
  }
  g_autoptr(GPtrArray) cross = strings_new();
  if (pipeline->options->target) {
    strings_addf(cross, "--target=%s", pipeline->options->target);
    strings_add_all(cross, (const char *const *)pipeline->options->target_flags);
  }
  const struct workspace *workspace = &pipeline->workspace;
  stand_ins_instruct(&(struct build_plan){kind, workspace->root, workspace->tree, pipeline->options->source,
                                          pipeline->toolchain, pipeline->options->lto != LTO_NONE, cross,
                                          compile, link, target_link, outputs});
}

static bool find_ninja_log(const char *path, const struct stat *status, void *found) {
  *(bool *)found |= S_ISREG(status->st_mode) && g_str_equal(path_name(path), ".ninja_log");
  return !*(bool *)found;
}

// Ninja notes each command that has finished. Make goes by times alone, and would trust half a file.
static bool can_go_on(struct pipeline *pipeline) {
  bool is_by_ninja = false;
  if (scratch_copy_is_intact(&pipeline->copy))
    folder_walk(pipeline->workspace.tree, find_ninja_log, &is_by_ninja);
  return is_by_ninja;
}

static bool part_holds(const char *part, const char *text) {
  g_autofree char *held = path_exists(part) ? file_read(part, NULL) : NULL;
  return g_strcmp0(held, text) == 0;
}

// A step may build several times, and the plan tells those apart.
static bool begin_build(struct pipeline *pipeline, enum build_kind kind) {
  const char *part = step_part(pipeline, "build", 0);
  g_autofree char *plan = stand_ins_plan_digest(pipeline->workspace.root);
  if (part_holds(part, plan) && can_go_on(pipeline))
    return true;
  path_remove(part);
  reset(pipeline, kind);
  file_write(part, plan, -1);
  return false;
}

static void end_build(struct pipeline *pipeline) {
  step_drop_parts(pipeline);
  file_write(completion_mark(pipeline), "", 0);
}

void build_run(struct pipeline *pipeline, enum build_kind kind, const char *const *compile_flags,
               const char *const *link_flags, const char *const *target_link_flags) {
  path_remove(completion_mark(pipeline));
  instruct(pipeline, kind, compile_flags, link_flags, target_link_flags);
  const struct workspace *workspace = &pipeline->workspace;
  g_auto(GStrv) environment = stand_ins_environment(workspace->root, workspace->tree, true);
  if (pipeline->options->target) {
    environment = g_environ_setenv(environment, "CC_FOR_BUILD", NATIVE_TRIPLE "gcc", FALSE);
    environment = g_environ_setenv(environment, "CXX_FOR_BUILD", NATIVE_TRIPLE "g++", FALSE);
  }
  struct command build = {.argv = SHELL_LINE(pipeline->build_command),
                          .directory = workspace->tree,
                          .environment = environment,
                          .log = pipeline->log};
  if (begin_build(pipeline, kind)) {
    progress_note("  the build goes on where it stopped");
    if (command_run(&build).status == 0) {
      end_build(pipeline);
      return;
    }
    progress_note("  that failed, so it starts anew");
    path_remove(step_part(pipeline, "build", 0));
    begin_build(pipeline, kind);
  }
  command_require(
      &build, "the build",
      kind == BUILD_BASELINE
          ? "Make this command build a clean copy of the project with this compiler, or give another with "
            "--build. Files that git ignores are left out of the copy unless --include names them."
          : "The same command built the baseline, so a step of it cannot take profile flags or objects that "
            "are made for LTO. Have --build leave that step out, or try --lto none.");
  end_build(pipeline);
}

static void take_plain_tree(struct pipeline *pipeline) {
  path_rename(pipeline->workspace.tree, in_work(pipeline, PLAIN_FOLDER "/replaced"));
  path_rename(plain_tree(pipeline), pipeline->workspace.tree);
  path_remove(in_work(pipeline, PLAIN_FOLDER));
}

// The part says that the tree is plain already, and goes when any step runs. It serves once, as a failed
// install may have spoiled the tree.
void build_plainly(struct pipeline *pipeline) {
  instruct(pipeline, BUILD_BASELINE, NULL, NULL, NULL);
  if (part_holds(step_part(pipeline, "plain", 0), pipeline->copy.contents_digest)) {
    step_drop_parts(pipeline);
    return;
  }
  if (path_exists(plain_tree(pipeline)))
    take_plain_tree(pipeline);
  else
    build_run(pipeline, BUILD_BASELINE, NULL, NULL, NULL);
  file_write(step_part(pipeline, "plain", 0), pipeline->copy.contents_digest, -1);
}

void build_keep_target(struct pipeline *pipeline, const char *stage, guint target) {
  g_autoptr(link_record_t) link = target_link(pipeline, target_at(pipeline, target)->path);
  g_autofree char *output = path_join(link->folder, LINK_OUTPUT);
  if (!path_exists(output))
    fatal("%s is linked under another name in each build, so turboprop cannot tell that link from others.\n"
          "Have the build link it under a fixed name.",
          target_at(pipeline, target)->name);
  stage_keep(pipeline, stage, target, output);
}
