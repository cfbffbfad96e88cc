#include "pipeline/build_command.h"

#include "base/error.h"
#include "base/files.h"

#define MAKE "make -j\"$(nproc)\""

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
    {"configure.ac", "autoreconf -fi && ./configure && " MAKE},
};

static const char *usual_command(const char *folder) {
  for (size_t i = 0; i < G_N_ELEMENTS(systems); i++) {
    g_autofree char *path = path_join(folder, systems[i].file);
    if (path_exists(path))
      return systems[i].command;
  }
  return NULL;
}

static bool is_usual(const char *command) {
  for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
    if (g_str_equal(command, systems[i].command))
      return true;
  return false;
}

static char *for_target(const char *native, const char *target) {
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

void build_command_require(const struct optimize_options *options) {
  if (!options->build && !usual_command(options->source))
    fatal("%s has no CMakeLists.txt, meson.build, configure or Makefile. Name the project's folder with -C, "
          "or its build command with --build.",
          options->source);
}

char *build_command_choose(const struct optimize_options *options, const char *copy) {
  const char *command = options->build ? options->build : usual_command(copy);
  if (!command)
    fatal("git ignores the files that build %s, so they are not copied. Name them with --include, or give "
          "--build a command that makes them first.",
          options->source);
  return options->target && is_usual(command) ? for_target(command, options->target) : g_strdup(command);
}
