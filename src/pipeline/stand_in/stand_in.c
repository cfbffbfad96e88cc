#include "pipeline/stand_in/stand_in.h"

#include "base/embed.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/strings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLAN_NAME "turboprop-plan.json"
#define REDIRECT_NAME "turboprop-redirect.so"
#define NATIVE_PREFIX "^(x86_64-(pc-|unknown-|redhat-)?linux(-gnu)?-)?"
#define VERSION_SUFFIX "(-[0-9.]+)?$"

EMBED_FILE(redirect_library, REDIRECT_LIBRARY);

// Gives `original` each of the usual names, and each name in PATH that matches `pattern`. A hard link, unlike
// a symbolic one, keeps its name when a build system resolves it.
static void add_names(const char *folder, const char *original, int (*make_link)(const char *, const char *),
                      const char *const *usual, const char *pattern) {
  g_autoptr(GPtrArray) names = programs_matching(pattern);
  strings_add_all(names, usual);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *path = path_join(folder, path_name(names->pdata[i]));
    if (!path_exists(path) && make_link(original, path) != 0)
      fatal_errno("cannot create %s", path);
  }
}

void stand_ins_install(const char *work, const struct toolchain *toolchain) {
  g_autofree char *folder = path_join(work, STAND_INS_FOLDER);
  g_autofree char *self = path_join(folder, LINKER_STAND_IN), *redirect = path_join(folder, REDIRECT_NAME);
  folder_create(folder);
  g_autoptr(GPtrArray) earlier = folder_list(folder);
  for (guint i = 0; i < earlier->len; i++)
    if (!g_str_equal(path_name(earlier->pdata[i]), PLAN_NAME))
      path_remove(earlier->pdata[i]);
  file_copy("/proc/self/exe", self);
  file_write(redirect, redirect_library, redirect_library_size);
  add_names(folder, self, link, STRINGS("cc", "c++", "gcc", "g++", "clang", "clang++"),
            NATIVE_PREFIX "(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+)" VERSION_SUFFIX);
  // Only LLVM's own tools can index its bitcode. llvm-ar is ranlib too, under that name.
  add_names(folder, toolchain->tools[TOOL_AR], symlink, STRINGS("ar", "ranlib", "llvm-ar", "llvm-ranlib"),
            NATIVE_PREFIX "(gcc-|llvm-)?(ar|ranlib)" VERSION_SUFFIX);
  add_names(folder, toolchain->tools[TOOL_NM], symlink, STRINGS("nm", "llvm-nm"),
            NATIVE_PREFIX "(gcc-|llvm-)?nm" VERSION_SUFFIX);
}

void stand_ins_instruct(const struct build_plan *plan) {
  g_autoptr(GPtrArray) paths = strings_of(plan->work, plan->tree, plan->source, plan->compiler, plan->linker);
  json_auto_t *json = json_pack("[i,o,o,o,o,o]", plan->kind, json_bytes_list(paths),
                                json_bytes_list(plan->compile_flags), json_bytes_list(plan->link_flags),
                                json_bytes_list(plan->target_link_flags), json_bytes_list(plan->targets));
  g_autofree char *path = path_join(plan->work, STAND_INS_FOLDER, PLAN_NAME);
  json_write(path, json);
}

static char **prepend(char **environment, const char *variable, const char *entry) {
  const char *rest = g_environ_getenv(environment, variable);
  g_autofree char *value = g_strjoin(":", entry, rest && *rest ? rest : NULL, NULL);
  return g_environ_setenv(environment, variable, value, TRUE);
}

char **stand_ins_environment(const char *work, const char *tree, bool for_build) {
  g_autofree char *folder = path_join(work, STAND_INS_FOLDER);
  char **environment = prepend(g_get_environ(), "PATH", folder);
  environment = g_environ_setenv(environment, "PWD", tree, TRUE);
  // A compiler cache does not see the flags that a stand-in adds, and would return another stage's objects.
  environment = g_environ_setenv(environment, "CCACHE_DISABLE", "1", TRUE);
  // If make started us, the project's make must not take itself for a part of that one.
  environment = g_environ_unsetenv(g_environ_unsetenv(environment, "MAKELEVEL"), "MFLAGS");
  if (g_getenv("MAKELEVEL"))
    environment = g_environ_unsetenv(environment, "MAKEFLAGS");
  if (!for_build)
    return environment;
  g_autofree char *redirect = path_join(folder, REDIRECT_NAME),
                  *temporary = path_join(work, TEMPORARY_FOLDER);
  return prepend(g_environ_setenv(environment, "TMPDIR", temporary, TRUE), "LD_PRELOAD", redirect);
}

// The real tools, and any wrapper around them, must not come back to us.
static void remove_own_entries(const char *variable, const char *folder) {
  if (!g_getenv(variable))
    return;
  g_auto(GStrv) entries = g_strsplit(g_getenv(variable), ":", -1);
  g_autoptr(GPtrArray) kept = strings_new();
  for (char **entry = entries; *entry; entry++)
    if (!path_within(*entry, folder))
      strings_add(kept, *entry);
  g_autofree char *value = g_strjoinv(":", (char **)kept->pdata);
  g_setenv(variable, value, TRUE);
}

char *stand_in_respell(const struct build_plan *plan, const char *path) {
  g_autofree char *here = path_resolve(".");
  if (!path_within(path, plan->tree) || !path_within(here, plan->tree))
    return g_strdup(path);
  g_autofree char *folder = g_path_get_dirname(path), *resolved_folder = path_resolve(folder);
  g_autofree char *resolved = path_join(resolved_folder, path_name(path));
  return path_relative(resolved, here);
}

void stand_in_protect_source(const struct build_plan *plan, const char *path) {
  g_autofree char *resolved = path_resolve(path);
  if (path_within(resolved, plan->source) && !path_within(resolved, plan->work))
    fatal("the build wants to write %s, which is in your own tree and not in the scratch copy.\nUse relative "
          "paths in --build, and have it configure the project anew.",
          resolved);
}

static int act(const char *name, const char *plan_path, char **arguments) {
  json_auto_t *json = json_read(plan_path);
  g_autoptr(GPtrArray) paths = json_bytes_list_value(json_array_get(json, 1));
  g_autoptr(GPtrArray) compile_flags = json_bytes_list_value(json_array_get(json, 2));
  g_autoptr(GPtrArray) link_flags = json_bytes_list_value(json_array_get(json, 3));
  g_autoptr(GPtrArray) target_link_flags = json_bytes_list_value(json_array_get(json, 4));
  g_autoptr(GPtrArray) targets = json_bytes_list_value(json_array_get(json, 5));
  struct build_plan plan = {.kind = (enum build_kind)json_integer_value(json_array_get(json, 0)),
                            .work = paths->pdata[0],
                            .tree = paths->pdata[1],
                            .source = paths->pdata[2],
                            .compiler = paths->pdata[3],
                            .linker = paths->pdata[4],
                            .compile_flags = compile_flags,
                            .link_flags = link_flags,
                            .target_link_flags = target_link_flags,
                            .targets = targets};
  return g_str_equal(name, LINKER_STAND_IN) ? stand_in_link(&plan, arguments)
                                            : stand_in_compile(&plan, name, arguments);
}

void stand_in_main(char **argv) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(self ? self : "");
  g_autofree char *plan_path = path_join(folder, PLAN_NAME);
  if (!self || !path_exists(plan_path))
    return;
  remove_own_entries("PATH", folder);
  remove_own_entries("LD_PRELOAD", folder);
  exit(act(path_name(self), plan_path, argv + 1));
}
