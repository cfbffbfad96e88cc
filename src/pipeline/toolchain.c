#include "pipeline/toolchain.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"

#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name, *package_prefix, *package_suffix;
} tools[TOOLS] = {
    [TOOL_LINKER] = {"ld.lld", "lld", ""},
    [TOOL_PROFDATA] = {"llvm-profdata", "llvm", ""},
    [TOOL_OBJCOPY] = {"llvm-objcopy", "llvm", ""},
    [TOOL_AR] = {"llvm-ar", "llvm", ""},
    [TOOL_NM] = {"llvm-nm", "llvm", ""},
    [TOOL_PROFILE_RUNTIME] = {"libclang_rt.profile", "libclang-rt", "-dev"},
};

const char *tool_name(enum tool tool) {
  return tools[tool].name;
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

static char *newest_clang(void) {
  g_autoptr(GPtrArray) candidates = programs_matching("^clang(-[0-9]+)?$");
  const char *newest = NULL;
  unsigned newest_version = 0;
  for (guint i = 0; i < candidates->len; i++) {
    const char *path = candidates->pdata[i], *dash = strchr(path_name(path), '-');
    unsigned version = dash ? (unsigned)strtoul(dash + 1, NULL, 10) : major_version(path, "clang version ");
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

// The compiler looks beside itself first. What it finds in PATH may be of another release.
static char *find_tool(const struct toolchain *toolchain, enum tool tool) {
  g_autofree char *option = g_strconcat("-print-prog-name=", tools[tool].name, NULL);
  g_autofree char *own = ask(toolchain->compiler, option);
  g_autofree char *versioned = g_strdup_printf("%s-%u", tools[tool].name, toolchain->version);
  const char *candidates[] = {own, versioned};
  for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
    g_autofree char *path = find_program(candidates[i]);
    if (path && major_version(path, tool == TOOL_LINKER ? "LLD " : "LLVM version ") == toolchain->version)
      return g_steal_pointer(&path);
  }
  return NULL;
}

// The profile runtime lies beside the builtins, and is named like them.
static char *find_profile_runtime(const struct toolchain *toolchain) {
  g_autofree char *builtins = command_output(&(struct command){
      .argv = STRINGS(toolchain->compiler, "--rtlib=compiler-rt", "-print-libgcc-file-name")});
  g_autoptr(GString) path = g_string_new(builtins ? g_strchomp(builtins) : "");
  g_string_replace(path, "libclang_rt.builtins", tools[TOOL_PROFILE_RUNTIME].name, 0);
  return path_exists(path->str) ? g_strdup(path->str) : NULL;
}

static char *examine_compiler(struct toolchain *toolchain, const char *requested) {
  if (!toolchain->compiler)
    return requested ? g_strdup_printf("the compiler %s was not found", requested)
                     : g_strdup("no clang is in PATH");
  toolchain->version = major_version(toolchain->compiler, "clang version ");
  if (toolchain->version < OLDEST_LLVM)
    return g_strdup_printf("%s is not clang %d or newer", toolchain->compiler, OLDEST_LLVM);
  toolchain->description = ask(toolchain->compiler, "--version");
  if (!toolchain->description || !strstr(toolchain->description, "Target: x86_64"))
    return g_strdup_printf("%s does not compile for x86-64", toolchain->compiler);
  g_strdelimit(toolchain->description, "\n", '\0');
  return NULL;
}

void toolchain_find(struct toolchain *toolchain, const char *compiler) {
  g_autofree char *name = compiler ? g_strdup(compiler) : newest_clang();
  *toolchain = (struct toolchain){.compiler = find_program(name)};
  toolchain->problem = examine_compiler(toolchain, compiler);
  for (enum tool tool = 0; tool < TOOLS && !toolchain->problem; tool++)
    toolchain->tools[tool] =
        tool == TOOL_PROFILE_RUNTIME ? find_profile_runtime(toolchain) : find_tool(toolchain, tool);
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
    g_autofree char *package =
        g_strdup_printf("%s-%u%s", tools[tool].package_prefix, version, tools[tool].package_suffix);
    if (!toolchain->tools[tool] && !strings_contain(words, package))
      strings_add(words, package);
  }
  return words->len > bare ? strings_quote(strings_vector(words)) : NULL;
}

void toolchain_require(const struct toolchain *toolchain) {
  g_autofree char *install = toolchain_install_command(toolchain);
  if (toolchain->problem)
    fatal("%s.\nName a clang with --compiler, or install one: %s", toolchain->problem, install);
  for (enum tool tool = 0; tool < TOOLS; tool++)
    if (!toolchain->tools[tool])
      fatal("%s has no %s of its own release (%u).\nInstall it: %s", toolchain->compiler, tools[tool].name,
            toolchain->version, install);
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
    append_file_identity(text, toolchain->tools[tool]);
  return text_digest(text->str);
}
