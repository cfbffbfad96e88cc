// The stand-in for the compiler driver.
#include "base/files.h"
#include "base/json.h"
#include "base/response_files.h"
#include "base/strings.h"
#include "pipeline/stand_in/evidence.h"

#include <string.h>
#include <unistd.h>

struct invocation {
  GPtrArray *arguments;
  GPtrArray *sources;   // relative to the tree
  GPtrArray *spellings; // of the same, among the arguments
  const char *level;    // what follows the last -O; NULL if there is none
  const char *output;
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
  return suffix &&
         g_strv_contains(STRINGS(".c", ".i", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CC", ".CPP", ".ii",
                                 ".cppm", ".ccm", ".cxxm", ".c++m", ".ixx", ".pcm", ".m", ".mm"),
                         suffix);
}

// The path of a source goes into the names of its static functions, so it must not be the scratch path.
static void add_source(struct invocation *invocation, const struct build_plan *plan, const char *argument) {
  g_autofree char *resolved = path_resolve(argument);
  const char *in_tree = path_within(resolved, plan->tree);
  strings_add(invocation->sources, in_tree ? in_tree : resolved);
  g_autofree char *spelling = stand_in_respell(plan, argument);
  strings_add(invocation->arguments, spelling);
  strings_add(invocation->spellings, spelling);
}

// GCC puts the paths of headers and of the object into the names that counts are found by.
static void respell_for_gcc(const struct build_plan *plan, GPtrArray *arguments) {
  const char *const *options = STRINGS("-o", "-I", "-isystem", "-iquote", "-idirafter", "-include");
  for (guint i = 0; i < arguments->len; i++) {
    const char *argument = arguments->pdata[i], *path = strchr(argument, '/');
    g_autofree char *option = path ? g_strndup(argument, (size_t)(path - argument)) : NULL;
    if (!option || !g_strv_contains(options, *option || !i ? option : arguments->pdata[i - 1]))
      continue;
    g_autofree char *respelled = stand_in_respell(plan, path), *given = arguments->pdata[i];
    arguments->pdata[i] = g_strconcat(option, respelled, NULL);
  }
}

static struct invocation read_invocation(const struct build_plan *plan, const char *const *arguments) {
  struct invocation invocation = {
      .arguments = strings_new(), .sources = strings_new(), .spellings = strings_new(), .makes_code = true};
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
    else if (g_strv_contains(STRINGS("-E", "-S", "-M", "-MM", "-fsyntax-only", "--precompile"), argument))
      invocation.makes_code = false;
  }
  invocation.output = output;
  if (invocation.sources->len && invocation.makes_code) {
    stand_in_protect_source(plan, output);
    if (plan->toolchain.is_gcc)
      respell_for_gcc(plan, invocation.arguments);
  }
  return invocation;
}

static bool is_cross(const struct build_plan *plan, const char *name) {
  return plan->cross_flags->len && !g_str_has_prefix(name, NATIVE_TRIPLE);
}

// A command with several sources becomes one for each.
static void note_compile(const struct build_plan *plan, const struct invocation *invocation, const char *unit,
                         bool is_cxx) {
  g_autofree char *directory = path_resolve(".");
  json_auto_t *entries = json_array();
  for (guint i = 0; i < invocation->sources->len; i++) {
    json_t *words = json_pack("[s,s]", is_cxx ? "c++" : "cc", "-O2");
    for (guint k = 0; k < invocation->arguments->len; k++) {
      const char *word = invocation->arguments->pdata[k];
      if (!strings_contain(invocation->spellings, word) || g_str_equal(word, invocation->spellings->pdata[i]))
        json_array_append_new(words, json_text(word));
    }
    g_autofree char *file = g_canonicalize_filename(invocation->sources->pdata[i], plan->tree);
    json_array_append_new(entries, json_pack("{s:o,s:o,s:o}", "directory", json_text(directory), "file",
                                             json_text(file), "arguments", words));
  }
  g_autofree char *path = g_strdup_printf("%s/" COMPILES_FOLDER "/%s-%d", plan->work, unit, getpid());
  json_write(path, entries);
}

// `mark` is NULL for a command that gets none.
static void add_clang_flags(GPtrArray *arguments, const struct build_plan *plan, const char *name,
                            const char *mark) {
  strings_add(arguments, "-fuse-ld=lld");
  if (is_cross(plan, name))
    strings_add_all(arguments, strings_vector(plan->cross_flags));
  else
    strings_addf(arguments, "--ld-path=%s/" STAND_INS_FOLDER "/" LINKER_STAND_IN, plan->work);
  // A project that asks for gcc may pass options that only gcc knows.
  if (strstr(name, "gcc") || (strstr(name, "g++") && !strstr(name, "clang")))
    strings_add(arguments, "-Wno-error=unknown-warning-option", "-Wno-error=ignored-optimization-argument");
  if (mark && !is_cross(plan, name))
    strings_add(arguments, "-Xclang", "-record-command-line", "-Xclang", mark);
}

// The debug information would otherwise have our flags, with the scratch path in them.
static void add_gcc_flags(GPtrArray *arguments, const struct build_plan *plan, const char *unit,
                          const char *mark) {
  strings_add(arguments, "-fuse-ld=bfd", "-gno-record-gcc-switches");
  strings_addf(arguments, "-B%s/" STAND_INS_FOLDER "/", plan->work);
  strings_addf(arguments, "-frandom-seed=%s", mark ? mark : unit);
  if (mark)
    strings_add(arguments, "-frecord-gcc-switches");
}

// They come last, so they win.
static void add_own_flags(const struct build_plan *plan, const char *name,
                          const struct invocation *invocation, const char *unit, bool wanted) {
  GPtrArray *arguments = invocation->arguments;
  bool compiles = invocation->sources->len && invocation->makes_code, is_cxx = strstr(name, "++");
  g_autofree char *mark =
      compiles && !wanted
          ? g_strdup_printf(UNIT_MARK "%s:%s", invocation->level ? invocation->level : "0", unit)
          : NULL;
  bool is_gcc = plan->toolchain.is_gcc;
  if (is_gcc) {
    add_gcc_flags(arguments, plan, unit, mark);
  } else {
    g_ptr_array_insert(arguments, 0, g_strdup(is_cxx ? "--driver-mode=g++" : "--driver-mode=gcc"));
    strings_add(arguments, "--start-no-unused-arguments");
    add_clang_flags(arguments, plan, name, mark);
  }
  strings_addf(arguments, "-ffile-prefix-map=%s=.", plan->tree);
  // A precompiled header did not get the level that is added here.
  if (wanted && !invocation->level)
    strings_add_all(arguments, is_gcc ? STRINGS("-O2") : STRINGS("-O2", "-Xclang", "-fno-validate-pch"));
  if (wanted)
    strings_add_all(arguments, strings_vector(plan->compile_flags));
  if (!is_gcc)
    strings_add(arguments, "--end-no-unused-arguments");
}

int stand_in_compile(const struct build_plan *plan, const char *name, char **words) {
  g_autoptr(GPtrArray) given = strings_new();
  arguments_expand(given, (const char *const *)words, NULL);
  struct invocation invocation = read_invocation(plan, strings_vector(given));
  g_autoptr(GPtrArray) arguments = invocation.arguments;
  g_autoptr(GPtrArray) sources = invocation.sources;
  g_autoptr(GPtrArray) spellings = invocation.spellings;
  g_autofree char *joined = strings_quote(strings_vector(sources));
  g_autofree char *unit = text_digest(joined), *wanted_file = path_join(plan->work, WANTED_FOLDER, unit);
  bool compiles = sources->len && invocation.makes_code, is_cxx = strstr(name, "++");
  bool wanted = compiles && plan->kind != BUILD_BASELINE && path_exists(wanted_file) &&
                (!plan->cross_flags->len || is_cross(plan, name));
  if (compiles && plan->kind == BUILD_BASELINE && is_cross(plan, name))
    note_compile(plan, &invocation, unit, is_cxx);

  add_own_flags(plan, name, &invocation, unit, wanted);
  g_autofree char *spill = g_strdup_printf("%s/" TEMPORARY_FOLDER "/compile-%d", plan->work, getpid());
  g_autoptr(GPtrArray) command = arguments_command(
      plan->toolchain.is_gcc && is_cxx ? plan->toolchain.tools[TOOL_CXX] : plan->toolchain.compiler,
      arguments, spill);
  if (!wanted || plan->kind != BUILD_OPTIMIZED)
    stand_in_become(strings_vector(command));
  int status = compile_with_evidence(plan, command, unit);
  if (status == 0 && strings_contain(arguments, "-c"))
    require_bitcode(plan, invocation.output);
  return status;
}
