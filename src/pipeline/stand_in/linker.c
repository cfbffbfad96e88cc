// The stand-in for the linker. It sees the link as the real one does, while the driver's temporary objects
// still exist.
#include "base/files.h"
#include "base/process.h"
#include "base/response_files.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "elf/build_id.h"
#include "elf/search_path.h"
#include "pipeline/stand_in/link_inputs.h"
#include "pipeline/stand_in/link_record.h"

#include <unistd.h>

// Longer than most scratch paths.
enum { NOMINAL_WORK_LENGTH = 128 };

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

// The scratch path is later blanked in the search path. Slashes make up for its length, so that the result is
// the same bytes in any scratch folder.
static void add_search_path(const struct build_plan *plan, GPtrArray *arguments) {
  g_autoptr(GPtrArray) search_paths = values_of(arguments, "-rpath");
  size_t mentions = 0, length = MIN(strlen(plan->work), NOMINAL_WORK_LENGTH);
  for (const char *const *entries = strings_vector(search_paths); *entries; entries++)
    for (const char *next = *entries;
         !g_str_has_prefix(*entries, "-link") && (next = strstr(next, plan->work)); next++)
      mentions++;
  if (!mentions && !uses_project_library(plan, arguments))
    return;
  g_autofree char *slashes = g_strnfill(1 + mentions * (NOMINAL_WORK_LENGTH - length), '/');
  strings_add(arguments, "-rpath");
  strings_addf(arguments, DELIVERED_LIBRARIES "%s", slashes);
}

// GNU ld looks only ahead for what an object needs, so those that we add go before the system's libraries.
static void add_flags(const struct build_plan *plan, GPtrArray *arguments, const GPtrArray *flags) {
  guint place = arguments->len;
  for (guint i = 0; plan->toolchain.is_gcc && i < arguments->len && place == arguments->len; i++)
    if (g_strv_contains(STRINGS("-lgcc", "-lgcc_s", "-lc"), arguments->pdata[i]))
      place = i;
  for (guint i = 0; i < flags->len; i++)
    g_ptr_array_insert(arguments, (gint)(place + i), g_strdup(flags->pdata[i]));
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

  struct link_record record = {.folder = folder,
                               .directory = directory,
                               .output = output->path,
                               .size = (gint64)output->size,
                               .arguments = arguments,
                               .has_outside_bitcode = inputs->has_outside_bitcode,
                               .units = inputs->units,
                               .libraries = inputs->libraries,
                               .strangers = inputs->strangers};
  g_autoptr(GPtrArray) kept =
      is_target && plan->kind == BUILD_OPTIMIZED && plan->uses_lto && !plan->toolchain.is_gcc
          ? inputs_to_keep(plan, &record, inputs)
          : strings_new();
  record.kept = kept;
  folder_create(folder);
  link_record_keep_inputs(&record);
  g_autofree char *copy = path_join(folder, LINK_OUTPUT);
  if (is_target)
    file_copy(output->path, copy);
  link_record_write(&record);
}

static int run_linker(const struct build_plan *plan, const GPtrArray *arguments, struct link_inputs *inputs) {
  g_autofree char *spill = g_strdup_printf("%s/" TEMPORARY_FOLDER "/link-%d", plan->work, getpid());
  g_autoptr(GPtrArray) command = arguments_command(plan->toolchain.tools[TOOL_LINKER], arguments, spill);
  // GNU ld lists the members of archives only when it is asked twice.
  strings_add(command, "--trace", "--trace");
  int capture = capture_open();
  int status = command_run(&(struct command){.argv = strings_vector(command), .output = capture}).status;
  g_autofree char *trace = capture_finish(capture);
  *inputs = link_inputs_read(plan, trace);
  return status;
}

// Its output is machine code, so later links can neither count in it nor lay it out.
static int link_partially(const struct build_plan *plan, GPtrArray *arguments, const char *output) {
  struct link_inputs inputs;
  int status = run_linker(plan, arguments, &inputs);
  if (status == 0 && !inputs.strangers->len && path_exists(output))
    link_inputs_vouch_for(plan, output);
  link_inputs_clear(&inputs);
  return status;
}

static int link_fully(const struct build_plan *plan, GPtrArray *arguments, const char *output) {
  bool is_target = strings_contain(plan->targets, output);
  if (is_target)
    keep_symbols(arguments);
  add_search_path(plan, arguments);
  strings_add(arguments, "--build-id=sha1");
  // GNU ld lets a version script name a symbol that is not there. The key of the ThinLTO cache covers neither
  // the context-sensitive profile nor the layout.
  if (!plan->toolchain.is_gcc) {
    g_ptr_array_insert(arguments, 0, g_strdup("--undefined-version"));
    strings_add(arguments, "--thinlto-cache-dir=");
  }

  g_autoptr(GPtrArray) all = strings_from(strings_vector(arguments));
  if (is_target)
    add_flags(plan, all, plan->target_link_flags);
  add_flags(plan, all, plan->link_flags);
  // This cache outlasts only a link that is killed, and then has its finished modules.
  g_autofree char *name = text_digest(output),
                  *cache = g_strdup_printf("%s/" TEMPORARY_FOLDER "/modules-%s", plan->work, name);
  if (is_target && plan->kind == BUILD_OPTIMIZED && !plan->toolchain.is_gcc)
    strings_addf(all, "--thinlto-cache-dir=%s", cache);
  struct link_inputs inputs;
  int status = run_linker(plan, all, &inputs);
  path_remove(cache);
  if (status == 0)
    build_id_restamp(output, plan->work, UNIT_SECTION);
  g_autoptr(binary_t) binary = status == 0 ? binary_try_open(output) : NULL;
  if (binary && *binary->build_id)
    write_record(plan, binary, arguments, &inputs, is_target);
  link_inputs_clear(&inputs);
  return status;
}

int stand_in_link(const struct build_plan *plan, const char *name, char **words) {
  g_autoptr(GPtrArray) arguments = strings_new();
  arguments_expand(arguments, (const char *const *)words, NULL);
  bool is_partial = strings_contain(arguments, "-r") || strings_contain(arguments, "--relocatable");
  // A build that calls ld itself gets the system's, unless it may be joining our objects.
  if (g_str_equal(name, "ld") && (!is_partial || strings_contain(arguments, "binary"))) {
    g_ptr_array_insert(arguments, 0, g_strdup(name));
    stand_in_become(strings_vector(arguments));
  }
  g_autofree char *output = respell_output(plan, arguments);
  stand_in_protect_source(plan, output);
  if (plan->kind != BUILD_BASELINE)
    drop_profile_flags(arguments);
  return (is_partial ? link_partially : link_fully)(plan, arguments, output);
}
