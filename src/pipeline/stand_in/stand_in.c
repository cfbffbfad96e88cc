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

// Gives the stand-in each of the usual names, and each name in PATH that matches `pattern`. A hard link,
// unlike a symbolic one, keeps its name when a build system resolves it.
static void add_names(const char *folder, const char *self, const char *const *usual, const char *pattern) {
  g_autoptr(GPtrArray) names = programs_matching(pattern);
  strings_add_all(names, usual);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *path = path_join(folder, path_name(names->pdata[i]));
    if (!path_exists(path) && link(self, path) != 0)
      fatal_errno("cannot create %s", path);
  }
}

void stand_ins_install(const char *work, const struct toolchain *toolchain, const char *target) {
  g_autofree char *folder = path_join(work, STAND_INS_FOLDER);
  g_autofree char *self = path_join(folder, LINKER_STAND_IN), *redirect = path_join(folder, REDIRECT_NAME);
  folder_create(folder);
  g_autoptr(GPtrArray) earlier = folder_list(folder);
  for (guint i = 0; i < earlier->len; i++)
    if (!g_str_equal(path_name(earlier->pdata[i]), PLAN_NAME))
      path_remove(earlier->pdata[i]);
  file_copy("/proc/self/exe", self);
  file_write(redirect, redirect_library, redirect_library_size);
  add_names(folder, self, STRINGS("cc", "c++", "gcc", "g++", "clang", "clang++"),
            NATIVE_PREFIX "(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+)" VERSION_SUFFIX);
  // Only the compiler's own tools can read the objects that it makes for LTO.
  add_names(folder, self, STRINGS("ar", "ranlib", "nm", "llvm-ar", "llvm-ranlib", "llvm-nm"),
            NATIVE_PREFIX "(gcc-|llvm-)?(ar|ranlib|nm)" VERSION_SUFFIX);
  add_names(folder, self, STRINGS(toolchain->is_gcc ? "ld.bfd" : "ld"), "^$");
  if (!target)
    return;
  g_autoptr(GPtrArray) names = strings_of(NATIVE_TRIPLE "gcc", NATIVE_TRIPLE "g++");
  for (const char *const *tool = STRINGS("cc", "c++", "gcc", "g++", "clang", "clang++", "ar", "ranlib", "nm");
       *tool; tool++)
    strings_addf(names, "%s-%s", target, *tool);
  add_names(folder, self, strings_vector(names), "^$");
}

void stand_ins_instruct(const struct build_plan *plan) {
  g_autoptr(GPtrArray) paths = strings_of(plan->work, plan->tree, plan->source, plan->toolchain.compiler);
  for (enum tool tool = 0; tool < TOOLS; tool++)
    strings_add(paths, plan->toolchain.tools[tool] ? plan->toolchain.tools[tool] : "");
  json_auto_t *json =
      json_pack("{s:i,s:b,s:b,s:o,s:o,s:o,s:o,s:o,s:o}", "kind", plan->kind, "is_gcc", plan->toolchain.is_gcc,
                "uses_lto", plan->uses_lto, "cross_flags", json_bytes_list(plan->cross_flags), "paths",
                json_bytes_list(paths), "compile_flags", json_bytes_list(plan->compile_flags), "link_flags",
                json_bytes_list(plan->link_flags), "target_link_flags",
                json_bytes_list(plan->target_link_flags), "targets", json_bytes_list(plan->targets));
  g_autofree char *path = path_join(plan->work, STAND_INS_FOLDER, PLAN_NAME);
  json_write(path, json);
}

char *stand_ins_plan_digest(const char *work) {
  g_autofree char *path = path_join(work, STAND_INS_FOLDER, PLAN_NAME);
  return file_digest(path);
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

void stand_in_become(const char *const *argv) {
  execvp(argv[0], (char *const *)argv);
  fatal_errno("cannot run %s", argv[0]);
}

// TOOLS for a compiler.
static enum tool tool_called(const char *name) {
  if (g_str_equal(name, LINKER_STAND_IN) || g_str_has_prefix(name, "ld"))
    return TOOL_LINKER;
  g_auto(GStrv) words = g_strsplit(name, "-", -1);
  const char *const *parts = (const char *const *)words;
  if (g_strv_contains(parts, "ranlib"))
    return TOOL_RANLIB;
  if (g_strv_contains(parts, "nm"))
    return TOOL_NM;
  return g_strv_contains(parts, "ar") ? TOOL_AR : TOOLS;
}

static int act(const char *name, const char *plan_path, char **argv) {
  json_auto_t *json = json_read(plan_path);
  g_autoptr(GPtrArray) paths = json_bytes_list_value(json_object_get(json, "paths"));
  g_autoptr(GPtrArray) compile_flags = json_bytes_list_value(json_object_get(json, "compile_flags"));
  g_autoptr(GPtrArray) link_flags = json_bytes_list_value(json_object_get(json, "link_flags"));
  g_autoptr(GPtrArray) target_link_flags = json_bytes_list_value(json_object_get(json, "target_link_flags"));
  g_autoptr(GPtrArray) targets = json_bytes_list_value(json_object_get(json, "targets"));
  g_autoptr(GPtrArray) cross_flags = json_bytes_list_value(json_object_get(json, "cross_flags"));
  struct build_plan plan = {
      .kind = (enum build_kind)json_number_at(json, "kind"),
      .work = paths->pdata[0],
      .tree = paths->pdata[1],
      .source = paths->pdata[2],
      .toolchain = {.compiler = paths->pdata[3], .is_gcc = json_is_true(json_object_get(json, "is_gcc"))},
      .uses_lto = json_is_true(json_object_get(json, "uses_lto")),
      .cross_flags = cross_flags,
      .compile_flags = compile_flags,
      .link_flags = link_flags,
      .target_link_flags = target_link_flags,
      .targets = targets};
  for (enum tool tool = 0; tool < TOOLS; tool++)
    plan.toolchain.tools[tool] = paths->pdata[paths->len - TOOLS + tool];

  enum tool tool = tool_called(name);
  if (tool == TOOLS)
    return stand_in_compile(&plan, name, argv + 1);
  if (tool == TOOL_LINKER)
    return stand_in_link(&plan, name, argv + 1);
  argv[0] = plan.toolchain.tools[tool];
  stand_in_become((const char *const *)argv);
}

void stand_in_main(char **argv) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(self ? self : "");
  g_autofree char *plan_path = path_join(folder, PLAN_NAME);
  if (!self || !path_exists(plan_path))
    return;
  remove_own_entries("PATH", folder);
  remove_own_entries("LD_PRELOAD", folder);
  exit(act(path_name(self), plan_path, argv));
}
