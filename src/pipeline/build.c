#include "pipeline/build.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "pipeline/targets.h"

#define MAKE "make -j\"$(nproc)\""

char *build_command_for(const char *source) {
  static const struct {
    const char *file, *command;
  } systems[] = {
      {"CMakeLists.txt",
       "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build -j \"$(nproc)\""},
      {"meson.build", "meson setup --buildtype=release build && meson compile -C build"},
      {"configure", "./configure && " MAKE},
      {"GNUmakefile", MAKE},
      {"makefile", MAKE},
      {"Makefile", MAKE},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(systems); i++) {
    g_autofree char *path = path_join(source, systems[i].file);
    if (path_exists(path))
      return g_strdup(systems[i].command);
  }
  return NULL;
}

char *build_command_for_target(const char *native, const char *target) {
  g_autoptr(GString) command = g_string_new(native);
  const char *system = "Linux";
  if (strstr(target, "windows") || strstr(target, "mingw"))
    system = "Windows";
  else if (strstr(target, "apple"))
    system = "Darwin";
  g_autofree char *cmake =
      g_strdup_printf("cmake -S . -B build -DCMAKE_SYSTEM_NAME=%s -DCMAKE_SYSTEM_PROCESSOR=%.*s", system,
                      (int)strcspn(target, "-"), target);
  g_autofree char *configure = g_strconcat("./configure --host=", target, NULL);
  g_string_replace(command, "cmake -S . -B build", cmake, 1);
  g_string_replace(command, "./configure", configure, 1);
  return g_strdup(command->str);
}

static const char *completion_mark(struct pipeline *pipeline) {
  return workspace_path(&pipeline->workspace, "built");
}

bool build_is_complete(struct pipeline *pipeline) {
  return path_exists(completion_mark(pipeline));
}

static void reset(struct pipeline *pipeline) {
  path_remove(completion_mark(pipeline));
  scratch_copy_reset(&pipeline->copy);
  folder_reset(workspace_path(&pipeline->workspace, LINKS_FOLDER));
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

void build_run(struct pipeline *pipeline, enum build_kind kind, const char *const *compile_flags,
               const char *const *link_flags, const char *const *target_link_flags) {
  reset(pipeline);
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

  g_auto(GStrv) environment = stand_ins_environment(workspace->root, workspace->tree, true);
  if (cross->len) {
    environment = g_environ_setenv(environment, "CC_FOR_BUILD", NATIVE_TRIPLE "gcc", FALSE);
    environment = g_environ_setenv(environment, "CXX_FOR_BUILD", NATIVE_TRIPLE "g++", FALSE);
  }
  command_require(
      &(struct command){.argv = SHELL_LINE(pipeline->build_command),
                        .directory = workspace->tree,
                        .environment = environment,
                        .log = pipeline->log},
      "the build",
      kind == BUILD_BASELINE
          ? "Make this command build a clean copy of the project with this compiler, or give another with "
            "--build. Files that git ignores are left out of the copy unless --include names them."
          : "The same command built the baseline, so a step of it cannot take profile flags or objects that "
            "are made for LTO. Have --build leave that step out, or try --lto none.");
  file_write(completion_mark(pipeline), "", 0);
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
