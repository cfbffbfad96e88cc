// The stand-in for the compiler driver.
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "pgo/reach.h"
#include "pipeline/stand_in/stand_in.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct invocation {
  GPtrArray *arguments;
  GPtrArray *sources; // relative to the tree
  const char *level;  // what follows the last -O; NULL if there is none
  bool makes_code;
};

static bool takes_value(const char *option) {
  return g_strv_contains(STRINGS("-o", "-x", "-MF", "-MT", "-MQ", "-MJ", "-I", "-L", "-D", "-U", "-T", "-u",
                                 "-z", "-include", "-include-pch", "-imacros", "-isystem", "-iquote",
                                 "-idirafter", "-isysroot", "-target", "-mllvm", "-Xclang", "-Xlinker",
                                 "-Xassembler", "-Xpreprocessor", "--param"),
                         option);
}

static bool is_source(const char *argument, const char *language) {
  if (*argument == '-' || *argument == '@')
    return false;
  if (!g_str_equal(language, "none"))
    return g_strv_contains(STRINGS("c", "c++", "c++-module", "objective-c", "objective-c++"), language);
  const char *suffix = strrchr(argument, '.');
  return suffix && g_strv_contains(STRINGS(".c", ".i", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CC",
                                           ".CPP", ".ii", ".cppm", ".ixx", ".m", ".mm"),
                                   suffix);
}

// The path of a source goes into the names of its static functions, so it must not be the scratch path.
static void add_source(struct invocation *invocation, const struct build_plan *plan, const char *argument) {
  g_autofree char *resolved = path_resolve(argument);
  const char *in_tree = path_within(resolved, plan->tree);
  strings_add(invocation->sources, in_tree ? in_tree : resolved);
  g_ptr_array_add(invocation->arguments, stand_in_respell(plan, argument));
}

static struct invocation read_invocation(const struct build_plan *plan, char **arguments) {
  struct invocation invocation = {.arguments = strings_new(), .sources = strings_new(), .makes_code = true};
  const char *language = "none", *output = ".";
  for (; *arguments; arguments++) {
    const char *argument = *arguments;
    if (is_source(argument, language)) {
      add_source(&invocation, plan, argument);
      continue;
    }
    strings_add(invocation.arguments, argument);
    const char *value = takes_value(argument) && arguments[1] ? *++arguments : NULL;
    if (value)
      strings_add(invocation.arguments, value);
    if (g_str_has_prefix(argument, "-x"))
      language = value ? value : argument + 2;
    else if (g_str_has_prefix(argument, "-O"))
      invocation.level = argument + 2;
    else if (g_str_equal(argument, "-o") && value)
      output = value;
    else if (g_strv_contains(STRINGS("-E", "-S", "-M", "-MM", "-fsyntax-only"), argument))
      invocation.makes_code = false;
  }
  if (invocation.sources->len && invocation.makes_code)
    stand_in_protect_source(plan, output);
  return invocation;
}

// Runs the compiler, keeps its evidence that it applied the profile, and passes on all else that it says.
static int compile_with_evidence(const struct build_plan *plan, const char *const *argv, const char *unit) {
  int errors = capture_open();
  int status = command_run(&(struct command){.argv = argv, .errors = errors}).status;
  g_autofree char *output = capture_finish(errors);
  g_autoptr(GString) accepted = g_string_new(NULL);
  g_autoptr(GString) diagnostics = g_string_new(NULL);
  reach_split_output(output, accepted, diagnostics);
  fputs(diagnostics->str, stderr);
  g_autofree char *path = g_strdup_printf("%s/" ACCEPTED_FOLDER "/%s-%d", plan->work, unit, getpid());
  file_write(path, accepted->str, (gssize)accepted->len);
  return status;
}

static void add_own_flags(GPtrArray *command, const struct build_plan *plan, const char *name) {
  strings_add(command, "-fuse-ld=lld");
  strings_addf(command, "--ld-path=%s/" STAND_INS_FOLDER "/" LINKER_STAND_IN, plan->work);
  strings_addf(command, "-ffile-prefix-map=%s=.", plan->tree);
  // A project that asks for gcc may pass options that only gcc knows.
  if (strstr(name, "gcc") || (strstr(name, "g++") && !strstr(name, "clang")))
    strings_add(command, "-Wno-error=unknown-warning-option", "-Wno-error=ignored-optimization-argument");
}

int stand_in_compile(const struct build_plan *plan, const char *name, char **arguments) {
  struct invocation invocation = read_invocation(plan, arguments);
  g_autoptr(GPtrArray) own_arguments = invocation.arguments;
  g_autoptr(GPtrArray) sources = invocation.sources;
  g_autofree char *joined = strings_quote(strings_vector(sources));
  g_autofree char *unit = text_digest(joined), *wanted_file = path_join(plan->work, WANTED_FOLDER, unit);
  bool compiles = sources->len && invocation.makes_code;
  bool wanted = compiles && plan->kind != BUILD_BASELINE && path_exists(wanted_file);

  g_autoptr(GPtrArray) command =
      strings_of(plan->compiler, strstr(name, "++") ? "--driver-mode=g++" : "--driver-mode=gcc");
  if (wanted && !invocation.level)
    strings_add(command, "-O2");
  strings_add_all(command, strings_vector(own_arguments));
  // Ours come last, so they win.
  strings_add(command, "--start-no-unused-arguments");
  add_own_flags(command, plan, name);
  if (wanted)
    strings_add_all(command, strings_vector(plan->compile_flags));
  if (compiles && !wanted) {
    strings_add(command, "-Xclang", "-record-command-line", "-Xclang");
    strings_addf(command, UNIT_MARK "%s:%s", invocation.level ? invocation.level : "0", unit);
  }
  strings_add(command, "--end-no-unused-arguments");

  if (wanted && plan->kind == BUILD_OPTIMIZED)
    return compile_with_evidence(plan, strings_vector(command), unit);
  execv(plan->compiler, (char *const *)command->pdata);
  fatal_errno("cannot run %s", plan->compiler);
}
