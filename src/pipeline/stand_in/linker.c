// The stand-in for the linker. It sees the link as lld does, while the driver's temporary objects still
// exist.
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pipeline/stand_in/link_inputs.h"
#include "pipeline/stand_in/link_record.h"

#include <unistd.h>

static void add_expanded(GPtrArray *arguments, char **words) {
  for (; *words; words++) {
    g_autofree char *text = **words == '@' && path_exists(*words + 1) ? file_read(*words + 1, NULL) : NULL;
    g_auto(GStrv) inner = NULL;
    if (text && g_shell_parse_argv(text, NULL, &inner, NULL))
      add_expanded(arguments, inner);
    else
      strings_add(arguments, *words);
  }
}

// The values of an option such as -L, which may be joined to it or follow it.
static GPtrArray *values_of(const GPtrArray *arguments, const char *option) {
  GPtrArray *values = strings_new();
  for (const char *const *next = strings_vector(arguments); *next; next++)
    if (g_str_has_prefix(*next, option))
      strings_add(values, (*next)[strlen(option)] ? *next + strlen(option) : next[1]);
  return values;
}

// Returns the output's full path. Its spelling goes into a binary that has symbol versions.
static char *respell_output(const struct build_plan *plan, GPtrArray *arguments) {
  const char *output = "a.out";
  for (guint i = 1; i < arguments->len; i++) {
    if (g_str_equal(arguments->pdata[i - 1], "-o")) {
      g_autofree char *given = arguments->pdata[i];
      output = arguments->pdata[i] = stand_in_respell(plan, given);
    }
  }
  return path_resolve(output);
}

static bool is_project_library(const struct build_plan *plan, const char *path) {
  if (!strstr(path_name(path), ".so") || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
    return false;
  g_autofree char *resolved = path_resolve(path);
  return path_within(resolved, plan->tree) != NULL;
}

static bool uses_project_library(const struct build_plan *plan, const GPtrArray *arguments) {
  for (guint i = 0; i < arguments->len; i++)
    if (is_project_library(plan, arguments->pdata[i]))
      return true;
  g_autoptr(GPtrArray) folders = values_of(arguments, "-L");
  g_autoptr(GPtrArray) names = values_of(arguments, "-l");
  for (guint i = 0; i < folders->len; i++) {
    for (const char *const *name = strings_vector(names); *name; name++) {
      const char *folder = folders->pdata[i];
      g_autofree char *path =
          **name == ':' ? path_join(folder, *name + 1) : g_strdup_printf("%s/lib%s.so", folder, *name);
      if (is_project_library(plan, path))
        return true;
    }
  }
  return false;
}

// The proofs and the layout need the symbols. The result is stripped at the end, if the baseline was.
static void keep_symbols(GPtrArray *arguments) {
  for (guint i = arguments->len; i-- > 0;)
    if (g_strv_contains(STRINGS("-s", "-strip-all", "--strip-all", "-x", "--discard-all"),
                        arguments->pdata[i]))
      g_ptr_array_remove_index(arguments, i);
}

// A command that both compiles and links hands the compile's profile flags on to the link, where each stage
// decides for itself.
static void drop_profile_flags(GPtrArray *arguments) {
  for (guint i = arguments->len; i-- > 0;) {
    const char *argument = arguments->pdata[i];
    if (g_str_has_prefix(argument, "-plugin-opt=cs-profile-") ||
        g_str_equal(argument, "-u__llvm_profile_runtime"))
      g_ptr_array_remove_index(arguments, i);
  }
}

static GPtrArray *units_of(const struct binary *binary) {
  GPtrArray *units = strings_new();
  struct cursor marks = section_bytes(elf_find_section(binary->elf, UNIT_SECTION));
  while (cursor_left(&marks)) {
    const char *next = (const char *)marks.data + marks.position;
    g_autofree char *mark = g_strndup(next, strnlen(next, cursor_left(&marks)));
    if (g_str_has_prefix(mark, UNIT_MARK))
      strings_add(units, mark + strlen(UNIT_MARK));
    cursor_take(&marks, strlen(mark) + 1);
  }
  return units;
}

// The traced inputs, and files that an option names, such as a version script.
static GPtrArray *inputs_to_keep(const struct build_plan *plan, const struct link_record *record,
                                 const struct link_inputs *inputs) {
  g_autoptr(GPtrArray) candidates = strings_from(strings_vector(inputs->files));
  for (const char *const *next = strings_vector(record->arguments); *next; next++) {
    const char *value = **next == '-' ? strchr(*next, '=') : NULL, *path = value ? value + 1 : *next;
    g_autoptr(binary_t) linked = binary_try_open(path);
    if (!linked && g_file_test(path, G_FILE_TEST_IS_REGULAR))
      g_ptr_array_add(candidates, path_resolve(path));
  }
  GPtrArray *kept = strings_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < candidates->len; i++)
    if (path_within(candidates->pdata[i], plan->work) && g_hash_table_add(seen, candidates->pdata[i]))
      strings_add(kept, candidates->pdata[i]);
  return kept;
}

static void write_record(const struct build_plan *plan, const struct binary *output, GPtrArray *arguments,
                         const struct link_inputs *inputs, bool is_target) {
  g_autofree char *folder = path_join(plan->work, LINKS_FOLDER, output->build_id),
                  *directory = path_resolve(".");
  g_autoptr(GPtrArray) units = units_of(output);
  struct link_record record = {.folder = folder,
                               .directory = directory,
                               .output = output->path,
                               .size = (gint64)output->size,
                               .arguments = arguments,
                               .units = units,
                               .libraries = inputs->libraries,
                               .strangers = inputs->strangers};
  g_autoptr(GPtrArray) kept =
      is_target && plan->kind == BUILD_OPTIMIZED ? inputs_to_keep(plan, &record, inputs) : strings_new();
  record.kept = kept;
  folder_create(folder);
  link_record_keep_inputs(&record);
  g_autofree char *copy = path_join(folder, LINK_OUTPUT);
  if (is_target)
    file_copy(output->path, copy);
  link_record_write(&record);
}

int stand_in_link(const struct build_plan *plan, char **words) {
  // GNU ld lets a version script name a symbol that is not there.
  g_autoptr(GPtrArray) arguments = strings_of("--undefined-version");
  add_expanded(arguments, words);
  g_autofree char *output = respell_output(plan, arguments);
  stand_in_protect_source(plan, output);
  bool is_target = strings_contain(plan->targets, output);
  if (plan->kind != BUILD_BASELINE)
    drop_profile_flags(arguments);
  if (is_target)
    keep_symbols(arguments);
  if (uses_project_library(plan, arguments))
    strings_add(arguments, "-rpath", "$ORIGIN/../lib");
  // The key of the ThinLTO cache covers neither the context-sensitive profile nor the layout.
  strings_add(arguments, "--thinlto-cache-dir=");
  if (!strings_contain(arguments, "-r"))
    strings_add(arguments, "--build-id=sha1");

  g_autoptr(GPtrArray) all = strings_from(strings_vector(arguments));
  strings_add(all, "--trace");
  strings_add_all(all, strings_vector(plan->link_flags));
  if (is_target)
    strings_add_all(all, strings_vector(plan->target_link_flags));
  g_autofree char *spill = g_strdup_printf("%s/" TEMPORARY_FOLDER "/link-%d", plan->work, getpid());
  g_autoptr(GPtrArray) command = linker_command(plan->linker, all, spill);
  int capture = capture_open();
  int status = command_run(&(struct command){.argv = strings_vector(command), .output = capture}).status;
  g_autofree char *trace = capture_finish(capture);

  struct link_inputs inputs = link_inputs_read(plan, trace);
  g_autoptr(binary_t) binary = status == 0 ? binary_try_open(output) : NULL;
  if (binary && *binary->build_id)
    write_record(plan, binary, arguments, &inputs, is_target);
  link_inputs_clear(&inputs);
  return status;
}
