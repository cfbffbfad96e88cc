#include "pipeline/modules.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/process.h"
#include "base/response_files.h"
#include "base/strings.h"
#include "pipeline/launcher.h"
#include "pipeline/relink.h"
#include "pipeline/targets.h"

#include <math.h>
#include <unistd.h>

#define BITCODE_SUFFIX ".5.precodegen.bc"
#define FLAGS "flags.json"

// An older lld saves bitcode without the order of uses, and one module in seven then gives other code.
enum { FIRST_WITH_EXACT_BITCODE = 22 };

bool modules_are_possible(const struct pipeline *pipeline) {
  return tool_path(pipeline, TOOL_CODE_GENERATOR) &&
         pipeline->toolchain.version >= FIRST_WITH_EXACT_BITCODE && pipeline->options->lto == LTO_THIN;
}

static const char *module_path(struct pipeline *pipeline, guint target, const char *name) {
  return in_variant(pipeline, MODULES_FOLDER "/%u/%s", target, name);
}

// lld saves a module's bitcode beside its input.
static void collect_bitcode(struct pipeline *pipeline, guint target, const struct link_record *link) {
  // This one is of the part of LTO that is not thin, which is empty.
  g_autofree char *combined = g_strconcat(link->output, ".0" BITCODE_SUFFIX, NULL);
  path_remove(combined);
  folder_create(module_path(pipeline, target, "bitcode"));
  g_autoptr(GHashTable) folders = string_set_new();
  guint count = 0;
  for (const char *const *input = strings_vector(link->kept); *input; input++) {
    g_autofree char *folder = g_path_get_dirname(*input);
    g_autoptr(GPtrArray) entries =
        g_hash_table_add(folders, g_strdup(folder)) ? folder_list(folder) : strings_new();
    for (const char *const *entry = strings_vector(entries); *entry; entry++)
      if (g_str_has_suffix(*entry, BITCODE_SUFFIX))
        path_rename(*entry, in_variant(pipeline, MODULES_FOLDER "/%u/bitcode/%u.bc", target, count++));
  }
}

static void link_and_keep(struct pipeline *pipeline, const char *stage, guint target,
                          const struct link_record *link, const GPtrArray *flags, int errors) {
  folder_create(module_path(pipeline, target, "cache"));
  g_autoptr(GPtrArray) lasting = strings_from(strings_vector(flags));
  strings_add(lasting, "-mllvm", "-preserve-bc-uselistorder",
              "--thinlto-cache-policy=prune_after=0s:cache_size=0%:cache_size_files=0");
  g_autoptr(GPtrArray) saving = strings_from(strings_vector(lasting));
  strings_add(saving, "--save-temps=precodegen");
  strings_addf(saving, "--thinlto-cache-dir=%s", module_path(pipeline, target, "cache"));
  relink(pipeline, stage, target, saving, errors);
  collect_bitcode(pipeline, target, link);
  json_auto_t *kept_flags = json_bytes_list(lasting);
  json_write(module_path(pipeline, target, FLAGS), kept_flags);
}

// A module that comes from the cache says nothing, so what the linker said of it lasts as long as the cache.
char *modules_link_and_keep(struct pipeline *pipeline, const char *stage, guint target,
                            const GPtrArray *flags) {
  const char *said = step_part(pipeline, "said", target), *linked = step_part(pipeline, "linked", target);
  if (path_exists(linked))
    return file_read(said, NULL);
  g_autoptr(link_record_t) link = relink_record(pipeline, target);
  bool can_keep = modules_are_possible(pipeline) && !link->has_outside_bitcode;
  if (!can_keep || !path_exists(said)) {
    path_remove(module_path(pipeline, target, ""));
    path_remove(said);
  }
  int errors = log_open(said);
  if (can_keep)
    link_and_keep(pipeline, stage, target, link, flags, errors);
  else
    relink(pipeline, stage, target, flags, errors);
  file_write(linked, "", 0);
  return capture_finish(errors);
}

// The code generator's command for what lld does with these arguments.
static GPtrArray *generator_command(const struct pipeline *pipeline, const GPtrArray *arguments) {
  GPtrArray *command = strings_of(tool_path(pipeline, TOOL_CODE_GENERATOR));
  const char *level = "-O2", *model = "-relocation-model=static";
  for (const char *const *next = strings_vector(arguments); *next; next++) {
    // lld takes these with one dash or two.
    const char *word = *next + (g_str_has_prefix(*next, "--") ? 1 : 0);
    const char *option = g_str_has_prefix(word, "-plugin-opt=") || g_str_has_prefix(word, "-mllvm=")
                             ? strchr(word, '=') + 1
                             : "";
    if (g_str_equal(word, "-mllvm") && next[1])
      strings_add(command, *++next);
    else if (*option == '-')
      strings_add(command, option);
    else if (g_str_has_prefix(option, "mcpu="))
      strings_addf(command, "-%s", option);
    else if (*option == 'O' || g_str_has_prefix(word, "-lto-O"))
      level = g_str_has_suffix(*next, "3") ? "-O3" : "-O2";
    else if (g_strv_contains(STRINGS("-pie", "-shared"), word))
      model = "-relocation-model=pic";
  }
  strings_add(command, level, model, "-filetype=obj", "-function-sections", "-data-sections", "-addrsig",
              "-basic-block-address-map");
  return command;
}

// A module's bitcode, or an entry of the cache.
struct module_file {
  char *path;
  GHashTable *defined;
  char *replacement; // of an entry
};

static void module_file_clear(void *item) {
  struct module_file *file = item;
  g_free(file->path);
  g_hash_table_unref(file->defined);
  g_free(file->replacement);
}

struct symbol_reading {
  const char *tool, *folder;
  GArray *files;
};

static void read_symbols(size_t half, void *context) {
  struct symbol_reading *reading = (struct symbol_reading *)context + half;
  g_autoptr(GPtrArray) entries = folder_list(reading->folder);
  g_autoptr(GPtrArray) arguments =
      strings_of("--defined-only", "--just-symbol-name", "--print-file-name", "--no-sort");
  for (const char *const *entry = strings_vector(entries); *entry; entry++) {
    // A link that was killed leaves its unfinished objects.
    if (g_str_has_suffix(*entry, ".timestamp") || g_str_has_suffix(*entry, ".tmp.o"))
      continue;
    strings_add(arguments, *entry);
    array_add(reading->files, struct module_file, g_strdup(*entry), string_set_new(), NULL);
  }
  g_autofree char *spill = g_strconcat(reading->folder, ".arguments", NULL);
  g_autoptr(GPtrArray) command = arguments_command(reading->tool, arguments, spill);
  g_autofree char *listing = command_output(&(struct command){.argv = strings_vector(command)});
  char *rest = listing;
  const struct module_file *file = array_items(reading->files, struct module_file),
                           *end = file + reading->files->len;
  // Each line is "FILE: NAME", and the files come in order.
  for (char *line, *colon = NULL; (line = take_line(&rest)) && (colon = strstr(line, ": "));) {
    *colon = '\0';
    while (file < end && !g_str_equal(file->path, line))
      file++;
    if (file < end)
      g_hash_table_add(file->defined, g_strdup(colon + 2));
  }
}

struct regeneration {
  struct pipeline *pipeline;
  guint target;
  GPtrArray *command;
  char *key;                 // of all that the jobs share
  GArray *modules, *entries; // struct module_file
  GArray *jobs;
};

static void object_job_clear(void *item) {
  struct object_job *job = item;
  g_ptr_array_unref(job->command);
  g_free(job->object);
}

static bool defines_all(const struct module_file *entry, const struct module_file *module) {
  GHashTableIter names;
  g_hash_table_iter_init(&names, module->defined);
  for (void *name = NULL; g_hash_table_iter_next(&names, &name, NULL);)
    if (!g_hash_table_contains(entry->defined, name))
      return false;
  return true;
}

// The digest of the module's object without a layout, or NULL.
static char *plain_digest(const struct regeneration *plan, const struct module_file *module) {
  const char *trial = module_path(plan->pipeline, plan->target, "trial.o");
  g_autoptr(GPtrArray) command = strings_from(strings_vector(plan->command));
  strings_add(command, module->path, "-o", trial);
  int status =
      command_run(&(struct command){.argv = strings_vector(command), .log = plan->pipeline->log}).status;
  return status == 0 ? file_digest(trial) : NULL;
}

// The cache does not say which entry is whose. Mostly just one has all of a module's symbols; otherwise, or
// if `must_prove`, it is one that the code generator reproduces byte for byte.
static struct module_file *entry_of(const struct regeneration *plan, const struct module_file *module,
                                    bool must_prove) {
  g_autoptr(GPtrArray) candidates = g_ptr_array_new();
  array_for (struct module_file, entry, plan->entries)
    if (defines_all(entry, module))
      g_ptr_array_add(candidates, entry);
  if (candidates->len == 1 && !must_prove)
    return candidates->pdata[0];
  g_autofree char *wanted = plain_digest(plan, module);
  for (guint i = 0; wanted && i < candidates->len; i++) {
    struct module_file *entry = candidates->pdata[i];
    g_autofree char *digest = file_digest(entry->path);
    if (g_str_equal(digest, wanted) && (must_prove || !entry->replacement))
      return entry;
  }
  return NULL;
}

static void add_job(struct regeneration *plan, const struct module_file *module, struct module_file *entry,
                    const char *layout) {
  struct workspace *workspace = &plan->pipeline->workspace;
  g_autofree char *content = file_digest(module->path), *all = g_strconcat(plan->key, content, layout, NULL);
  g_autofree char *key = text_digest(all);
  const char *list = workspace_path(workspace, "objects/%s.txt", key);
  file_write(list, layout, -1);
  struct stat status = {0};
  stat(entry->path, &status);
  entry->replacement = g_strdup(workspace_path(workspace, "objects/%s.o", key));
  struct object_job job = {strings_from(strings_vector(plan->command)), g_strdup(entry->replacement),
                           (double)status.st_size};
  strings_addf(job.command, "-basic-block-sections=%s", list);
  strings_add(job.command, KEEP_LAYOUT_OPTION, module->path);
  g_array_append_val(plan->jobs, job);
}

// A link may have options that the code generator was not given, such as split debug information. So the
// smallest module must come out as the linker made it.
static bool plan_jobs(struct regeneration *plan, const struct stored_layout *layout) {
  const struct module_file *smallest = NULL;
  double smallest_cost = INFINITY;
  array_for (const struct module_file, module, plan->modules) {
    g_autofree char *text = stored_layout_for(layout, module->defined);
    if (!text)
      continue;
    struct module_file *entry = entry_of(plan, module, false);
    if (!entry || entry->replacement)
      return false;
    add_job(plan, module, entry, text);
    double cost = array_items(plan->jobs, struct object_job)[plan->jobs->len - 1].cost;
    if (cost < smallest_cost) {
      smallest = module;
      smallest_cost = cost;
    }
  }
  return smallest && plan->modules->len == plan->entries->len && entry_of(plan, smallest, true);
}

static void write_cache(const char *folder, const GArray *entries) {
  folder_reset(folder);
  array_for (const struct module_file, entry, entries) {
    g_autofree char *path = path_join(folder, path_name(entry->path));
    if (link(entry->replacement ? entry->replacement : entry->path, path) != 0)
      fatal_errno("cannot create %s", path);
  }
}

GPtrArray *modules_regenerate(struct pipeline *pipeline, guint target, const struct stored_layout *layout,
                              struct module_counts *counts) {
  if (!pipeline->makes[STAGE_CSPGO] || !path_exists(module_path(pipeline, target, FLAGS)))
    return NULL;
  g_autoptr(GArray) modules = array_new_owning(struct module_file, module_file_clear);
  g_autoptr(GArray) entries = array_new_owning(struct module_file, module_file_clear);
  struct symbol_reading halves[] = {
      {tool_path(pipeline, TOOL_NM), module_path(pipeline, target, "bitcode"), modules},
      {tool_path(pipeline, TOOL_NM), module_path(pipeline, target, "cache"), entries}};
  parallel_for(G_N_ELEMENTS(halves), read_symbols, halves);

  g_autoptr(link_record_t) link = relink_record(pipeline, target);
  g_autoptr(GPtrArray) command = generator_command(pipeline, link->arguments);
  g_autofree char *tools = toolchain_fingerprint(&pipeline->toolchain),
                  *line = strings_quote(strings_vector(command));
  g_autofree char *key = g_strconcat(tools, line, NULL);
  g_autoptr(GArray) jobs = array_new_owning(struct object_job, object_job_clear);
  folder_create(in_work(pipeline, "objects"));
  if (!plan_jobs(&(struct regeneration){pipeline, target, command, key, modules, entries, jobs}, layout))
    return NULL;
  counts->all += modules->len;
  counts->touched += jobs->len;
  counts->generated += launcher_run(pipeline, jobs);
  write_cache(module_path(pipeline, target, "laid-out"), entries);

  json_auto_t *kept_flags = json_read(module_path(pipeline, target, FLAGS));
  GPtrArray *flags = json_bytes_list_value(kept_flags);
  strings_addf(flags, "--thinlto-cache-dir=%s", module_path(pipeline, target, "laid-out"));
  return flags;
}
