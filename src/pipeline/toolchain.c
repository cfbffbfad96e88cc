#include "pipeline/toolchain.h"

#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/process.h"
#include "base/strings.h"

#include <stdlib.h>
#include <string.h>

// A # in the name of a Debian package stands for the compiler's version.
struct tool_source {
  const char *name, *package;
};

static const struct tool_source llvm_tools[TOOLS] = {
    [TOOL_LINKER] = {"ld.lld", "lld-#"},
    [TOOL_MERGER] = {"llvm-profdata", "llvm-#"},
    [TOOL_OBJCOPY] = {"llvm-objcopy", "llvm-#"},
    [TOOL_AR] = {"llvm-ar", "llvm-#"},
    [TOOL_RANLIB] = {"llvm-ranlib", "llvm-#"},
    [TOOL_NM] = {"llvm-nm", "llvm-#"},
    [TOOL_PROFILE_RUNTIME] = {"libclang_rt.profile", "libclang-rt-#-dev"},
    [TOOL_DEMANGLER] = {"llvm-cxxfilt", "llvm-#"},
    [TOOL_CODE_GENERATOR] = {"llc", "llvm-#"},
};

static const struct tool_source gcc_tools[TOOLS] = {
    [TOOL_LINKER] = {"ld.bfd", "binutils"},
    [TOOL_MERGER] = {"gcov-tool", "gcc-#"},
    [TOOL_OBJCOPY] = {"objcopy", "binutils"},
    [TOOL_AR] = {"gcc-ar", "gcc-#"},
    [TOOL_RANLIB] = {"gcc-ranlib", "gcc-#"},
    [TOOL_NM] = {"gcc-nm", "gcc-#"},
    [TOOL_PROFILE_RUNTIME] = {"libgcov.a", "libgcc-#-dev"},
    [TOOL_DEMANGLER] = {"c++filt", "binutils"},
    [TOOL_COUNTS_READER] = {"gcov-dump", "gcc-#"},
    [TOOL_CXX] = {"g++", "g++-#"},
};

static const struct tool_source *source_of(const struct toolchain *toolchain, enum tool tool) {
  return toolchain->is_gcc ? &gcc_tools[tool] : &llvm_tools[tool];
}

const char *tool_name(const struct toolchain *toolchain, enum tool tool) {
  return source_of(toolchain, tool)->name;
}

// Without a code generator the last link does all the work itself.
static bool is_lacking(const struct toolchain *toolchain, enum tool tool) {
  return tool_name(toolchain, tool) && !toolchain->tools[tool] && tool != TOOL_CODE_GENERATOR;
}

GPtrArray *programs_matching(const char *pattern) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
  GPtrArray *programs = strings_new();
  for (char **folder = folders; *folder; folder++) {
    g_autoptr(GDir) entries = g_dir_open(*folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
      if (g_regex_match(regex, name, 0, NULL))
        g_ptr_array_add(programs, path_join(*folder, name));
  }
  return programs;
}

static char *ask(const char *program, const char *option) {
  char *answer = command_output(&(struct command){.argv = STRINGS(program, option)});
  return answer ? g_strchomp(answer) : NULL;
}

// The number after `words` in a program's --version, or 0.
static unsigned major_version(const char *program, const char *words) {
  g_autofree char *text = ask(program, "--version");
  const char *found = text ? strstr(text, words) : NULL;
  return found ? (unsigned)strtoul(found + strlen(words), NULL, 10) : 0;
}

char *newest_llvm_program(const char *name) {
  g_autofree char *pattern = g_strconcat("^", name, "(-[0-9]+)?$", NULL);
  g_autoptr(GPtrArray) candidates = programs_matching(pattern);
  const char *newest = NULL;
  unsigned newest_version = 0;
  for (guint i = 0; i < candidates->len; i++) {
    const char *path = candidates->pdata[i], *suffix = path_name(path) + strlen(name);
    unsigned version = *suffix ? (unsigned)strtoul(suffix + 1, NULL, 10) : major_version(path, " version ");
    if (version > newest_version && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
      newest = path;
      newest_version = version;
    }
  }
  return g_strdup(newest);
}

static char *find_program(const char *name) {
  g_autofree char *path = name ? g_find_program_in_path(name) : NULL;
  return path ? g_canonicalize_filename(path, NULL) : NULL;
}

// The profile runtime lies beside the builtins, and is named like them.
static char *find_llvm_runtime(const struct toolchain *toolchain) {
  g_autofree char *builtins = command_output(&(struct command){
      .argv = STRINGS(toolchain->compiler, "--rtlib=compiler-rt", "-print-libgcc-file-name")});
  g_autoptr(GString) path = g_string_new(builtins ? g_strchomp(builtins) : "");
  g_string_replace(path, "libclang_rt.builtins", llvm_tools[TOOL_PROFILE_RUNTIME].name, 0);
  return path_exists(path->str) ? g_strdup(path->str) : NULL;
}

// The compiler looks beside itself first. What it finds in PATH may be of another release.
static char *find_llvm_tool(const struct toolchain *toolchain, enum tool tool) {
  if (tool == TOOL_PROFILE_RUNTIME)
    return find_llvm_runtime(toolchain);
  g_autofree char *option = g_strconcat("-print-prog-name=", llvm_tools[tool].name, NULL);
  g_autofree char *own = ask(toolchain->compiler, option);
  g_autofree char *versioned = g_strdup_printf("%s-%u", llvm_tools[tool].name, toolchain->version);
  const char *candidates[] = {own, versioned};
  for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
    g_autofree char *path = find_program(candidates[i]);
    if (path && major_version(path, tool == TOOL_LINKER ? "LLD " : "LLVM version ") == toolchain->version)
      return g_steal_pointer(&path);
  }
  return NULL;
}

// GCC's programs are named like the compiler, as in x86_64-linux-gnu-gcc-ar-12.
static char *find_gcc_program(const struct toolchain *toolchain, const char *name) {
  g_autofree char *resolved = path_resolve(toolchain->compiler);
  g_autoptr(GRegex) regex = g_regex_new("(gcc|g\\+\\+)(?=[-.0-9]*$)", G_REGEX_RAW, 0, NULL);
  g_autofree char *sibling = g_regex_replace_literal(regex, resolved, -1, 0, name, 0, NULL);
  g_autofree char *versioned = g_strdup_printf("%s-%u", name, toolchain->version);
  char *path = g_regex_match(regex, resolved, 0, NULL) ? find_program(sibling) : NULL;
  return path ? path : find_program(versioned);
}

static char *find_gcc_tool(const struct toolchain *toolchain, enum tool tool) {
  const char *name = gcc_tools[tool].name;
  if (tool == TOOL_LINKER || tool == TOOL_OBJCOPY || tool == TOOL_DEMANGLER)
    return find_program(name);
  if (tool != TOOL_PROFILE_RUNTIME)
    return find_gcc_program(toolchain, name);
  g_autofree char *option = g_strconcat("-print-file-name=", name, NULL);
  g_autofree char *path = ask(toolchain->compiler, option);
  return path && g_path_is_absolute(path) ? g_steal_pointer(&path) : NULL;
}

static void find_tool(size_t index, void *context) {
  struct toolchain *toolchain = context;
  enum tool tool = (enum tool)index;
  if (tool_name(toolchain, tool))
    toolchain->tools[tool] = (toolchain->is_gcc ? find_gcc_tool : find_llvm_tool)(toolchain, tool);
}

static char *examine_compiler(struct toolchain *toolchain, const char *requested) {
  if (!toolchain->compiler)
    return requested ? g_strdup_printf("the compiler %s was not found", requested)
                     : g_strdup("no clang is in PATH");
  toolchain->description = ask(toolchain->compiler, "--version");
  bool is_gcc = toolchain->description && strstr(toolchain->description, "Free Software Foundation");
  g_autofree char *gcc_version = is_gcc ? ask(toolchain->compiler, "-dumpversion") : NULL;
  toolchain->version = gcc_version ? (unsigned)strtoul(gcc_version, NULL, 10)
                                   : major_version(toolchain->compiler, "clang version ");
  if (toolchain->version < (is_gcc ? OLDEST_GCC : OLDEST_LLVM))
    return g_strdup_printf("%s is not clang %d or newer, nor GCC %d or newer", toolchain->compiler,
                           OLDEST_LLVM, OLDEST_GCC);
  g_autofree char *machine = ask(toolchain->compiler, "-dumpmachine");
  if (!machine || !g_str_has_prefix(machine, "x86_64"))
    return g_strdup_printf("%s does not compile for x86-64", toolchain->compiler);
  g_strdelimit(toolchain->description, "\n", '\0');
  toolchain->is_gcc = is_gcc;
  return NULL;
}

void toolchain_find(struct toolchain *toolchain, const char *compiler) {
  g_autofree char *name = compiler ? g_strdup(compiler) : newest_llvm_program("clang");
  *toolchain = (struct toolchain){.compiler = find_program(name)};
  toolchain->problem = examine_compiler(toolchain, compiler);
  parallel_for(toolchain->problem ? 0 : TOOLS, find_tool, toolchain);
  // g++ would compile C as C++.
  char *c_compiler =
      toolchain->is_gcc && strstr(path_name(name), "++") ? find_gcc_program(toolchain, "gcc") : NULL;
  if (c_compiler) {
    g_free(toolchain->compiler);
    toolchain->compiler = c_compiler;
  }
}

void toolchain_clear(struct toolchain *toolchain) {
  g_free(toolchain->compiler);
  g_free(toolchain->description);
  g_free(toolchain->problem);
  for (enum tool tool = 0; tool < TOOLS; tool++)
    g_free(toolchain->tools[tool]);
}

char *toolchain_install_command(const struct toolchain *toolchain) {
  unsigned version = toolchain->problem ? TESTED_LLVM : toolchain->version;
  g_autoptr(GPtrArray) words = strings_of("sudo", "apt-get", "install");
  guint bare = words->len;
  if (toolchain->problem)
    strings_addf(words, "clang-%u", version);
  for (enum tool tool = 0; tool < TOOLS; tool++) {
    g_autoptr(GString) package = g_string_new(source_of(toolchain, tool)->package);
    g_autofree char *number = g_strdup_printf("%u", version);
    g_string_replace(package, "#", number, 0);
    if (is_lacking(toolchain, tool) && !strings_contain(words, package->str))
      strings_add(words, package->str);
  }
  return words->len > bare ? strings_quote(strings_vector(words)) : NULL;
}

void toolchain_require(const struct toolchain *toolchain) {
  g_autofree char *install = toolchain_install_command(toolchain);
  if (toolchain->problem)
    fatal("%s.\nName a clang with --compiler, or install one: %s", toolchain->problem, install);
  for (enum tool tool = 0; tool < TOOLS; tool++)
    if (is_lacking(toolchain, tool))
      fatal("%s has no %s of its own release (%u).\nInstall it: %s", toolchain->compiler,
            tool_name(toolchain, tool), toolchain->version, install);
}

static void append_file_identity(GString *text, const char *path) {
  struct stat status = {0};
  stat(path, &status);
  g_string_append_printf(text, "\n%s %ld %ld.%ld", path, status.st_size, status.st_mtim.tv_sec,
                         status.st_mtim.tv_nsec);
}

char *toolchain_fingerprint(const struct toolchain *toolchain) {
  g_autoptr(GString) text = g_string_new(toolchain->description);
  append_file_identity(text, toolchain->compiler);
  for (enum tool tool = 0; tool < TOOLS; tool++)
    if (toolchain->tools[tool])
      append_file_identity(text, toolchain->tools[tool]);
  return text_digest(text->str);
}
