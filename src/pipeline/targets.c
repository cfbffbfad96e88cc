#include "pipeline/targets.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/binary.h"

#include <fnmatch.h>

enum { MAX_SUGGESTIONS = 8 };

static void target_free(void *data) {
  struct target *target = data;
  g_free(target->name);
  g_free(target->path);
  g_free(target->link_output);
  g_free(target->link_directory);
  g_ptr_array_unref(target->places);
  g_free(target);
}

char *binary_path_in_tree(const struct pipeline *pipeline, const char *argument) {
  const char *source = pipeline->options->source;
  g_autofree char *written = g_canonicalize_filename(argument, source), *resolved = path_resolve(written);
  const char *relative =
      path_within(written, source) ? path_within(written, source) : path_within(resolved, source);
  if (!relative || !*relative)
    fatal(
        "--binary %s is not a file inside %s. Give the path that the build writes, relative to that folder.",
        argument, source);
  return path_join(pipeline->workspace.tree, relative);
}

static const char *shown(const struct pipeline *pipeline, const char *path) {
  const char *relative = path_within(path, pipeline->workspace.tree);
  return relative ? relative : path;
}

struct survey {
  const struct pipeline *pipeline;
  GHashTable *places; // build ID to the files that have it, for the binaries that the build linked
};

static bool survey_file(const char *path, const struct stat *status, void *context) {
  struct survey *survey = context;
  // Reading a source here would make the build seem to depend on it.
  bool built = S_ISREG(status->st_mode) && !scratch_copy_is_source(&survey->pipeline->copy, path, status);
  g_autofree char *id = built ? build_id_of(path) : NULL;
  g_autoptr(link_record_t) link = id && *id ? link_record_read(survey->pipeline->workspace.root, id) : NULL;
  // A separate debug file has the ID too, and no code.
  g_autoptr(binary_t) binary = link ? binary_open(path) : NULL;
  if (binary && section_bytes(elf_find_section(binary->elf, ".text")).size) {
    if (!g_hash_table_contains(survey->places, id))
      g_hash_table_insert(survey->places, g_strdup(id), strings_new());
    strings_add(g_hash_table_lookup(survey->places, id), path);
  }
  return true;
}

static _Noreturn void fail_missing(const struct pipeline *pipeline, const char *argument,
                                   GHashTable *places) {
  g_autoptr(GPtrArray) linked = strings_new();
  g_autoptr(GList) lists = g_hash_table_get_values(places);
  for (const GList *list = lists; list; list = list->next) {
    const char *path = shown(pipeline, ((GPtrArray *)list->data)->pdata[0]);
    if (!strstr(path, "CMakeFiles/"))
      strings_add(linked, path);
  }
  strings_sort(linked);
  g_ptr_array_set_size(linked, (gint)MIN(linked->len, MAX_SUGGESTIONS));
  g_autofree char *names = strings_quote(strings_vector(linked));
  fatal("the build did not make %s. It linked: %s\nGive --binary a path relative to the source folder, and "
        "--build a command that makes it.",
        argument, linked->len ? names : "nothing");
}

static bool is_declared_prebuilt(const struct pipeline *pipeline, const char *object) {
  g_autofree char *file = g_strndup(object, strcspn(object, "("));
  for (char **pattern = pipeline->options->prebuilt; pattern && *pattern; pattern++)
    if (fnmatch(g_str_has_prefix(*pattern, "./") ? *pattern + 2 : *pattern, file, FNM_LEADING_DIR) == 0)
      return true;
  return false;
}

static void require_own_objects(const struct pipeline *pipeline, const struct link_record *link) {
  for (guint i = 0; i < link->strangers->len; i += 2) {
    const char *object = link->strangers->pdata[i], *lack = link->strangers->pdata[i + 1];
    if (is_declared_prebuilt(pipeline, object))
      continue;
    if (*lack == '-')
      fatal("%s was compiled without %s, although turboprop passed that flag: something dropped it.\nMake "
            "sure that %s is not a wrapper or a cache that changes flags.",
            object, lack, pipeline->toolchain.compiler);
    fatal("%s is linked into %s, but turboprop's compiler did not compile it, so it would stay "
          "unoptimized.\nHave --build compile it with cc, gcc or clang. If it has no source, name it with "
          "--prebuilt.",
          object, shown(pipeline, link->output));
  }
}

struct link_record *target_link(struct pipeline *pipeline, const char *path) {
  g_autoptr(binary_t) binary = binary_open(path);
  struct link_record *link = link_record_read(pipeline->workspace.root, binary->build_id);
  if (!link)
    fatal("the build did not link %s through the compiler.\nHave --build link it with cc, gcc or clang, and "
          "not copy it from elsewhere or call ld itself.",
          shown(pipeline, path));
  if ((gint64)binary->size > link->size)
    fatal("the build adds to %s after linking it, and turboprop's later links would lose that.\nTake that "
          "step out of --build and run it on the result.",
          shown(pipeline, path));
  require_own_objects(pipeline, link);
  return link;
}

// `found` has a list for each target: its name, path, link output and link directory, and then its places.
static void add_target(struct pipeline *pipeline, GHashTable *places, json_t *found, const char *name,
                       const char *path);

static bool is_listed(const json_t *lists, size_t field, const char *value) {
  json_auto_t *wanted = json_bytes(value);
  for (size_t i = 0; i < json_array_size(lists); i++)
    if (json_equal(json_array_get(json_array_get(lists, i), field), wanted))
      return true;
  return false;
}

static char *library_name(const char *path) {
  g_autoptr(binary_t) library = binary_open(path);
  const Elf64_Dyn *soname = binary_dynamic_entry(library, DT_SONAME);
  return g_strdup(path_name(soname ? binary_dynamic_string(library, soname) : path));
}

// A library that has no soname is needed by the name it was linked by, which may be that of a link beside it.
static char *needed_name(const struct binary *binary, const char *library) {
  g_autofree char *own_name = library_name(library), *folder = g_path_get_dirname(library);
  size_t count = 0;
  const Elf64_Dyn *entries = binary_dynamic(binary, &count);
  for (size_t i = 0; i < count; i++) {
    if (entries[i].d_tag != DT_NEEDED)
      continue;
    const char *name = path_name(binary_dynamic_string(binary, &entries[i]));
    g_autofree char *beside = path_join(folder, name), *resolved = path_resolve(beside);
    if (g_str_equal(name, own_name) || g_str_equal(resolved, library))
      return g_strdup(name);
  }
  return NULL;
}

static void add_libraries(struct pipeline *pipeline, GHashTable *places, json_t *found, const char *path,
                          const struct link_record *link) {
  g_autoptr(binary_t) binary = binary_open(path);
  for (const char *const *library = strings_vector(link->libraries); *library; library++) {
    g_autofree char *name = path_exists(*library) ? needed_name(binary, *library) : NULL;
    if (!name)
      continue;
    g_autofree char *id = build_id_of(*library);
    g_autoptr(link_record_t) own_link = link_record_read(pipeline->workspace.root, id);
    if (own_link && own_link->units->len) {
      add_target(pipeline, places, found, name, *library);
    } else if (!is_listed(json_object_get(found, "carried"), 0, name)) {
      g_autoptr(GPtrArray) pair = strings_of(name, *library);
      json_array_append_new(json_object_get(found, "carried"), json_bytes_list(pair));
    }
  }
}

static void add_target(struct pipeline *pipeline, GHashTable *places, json_t *found, const char *name,
                       const char *path) {
  g_autoptr(link_record_t) link = target_link(pipeline, path);
  json_t *targets = json_object_get(found, "targets");
  if (is_listed(targets, 2, link->output))
    return;
  if (is_listed(targets, 0, name))
    fatal("two of the binaries are called %s, and --out has room for one. Optimize them in separate runs.",
          name);
  g_autofree char *id = build_id_of(path);
  g_autoptr(GPtrArray) fields = strings_of(name, path, link->output, link->directory);
  const GPtrArray *copies = g_hash_table_lookup(places, id);
  strings_add_all(fields, copies ? strings_vector(copies) : STRINGS(path));
  json_array_append_new(targets, json_bytes_list(fields));
  add_libraries(pipeline, places, found, path, link);
}

char *past_libtool(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *program = path_join(folder, ".libs", path_name(path));
  return path_resolve(path_exists(program) && file_starts_with(path, "#!") ? program : path);
}

static void free_list(void *list) {
  g_ptr_array_unref(list);
}

json_t *targets_discover(struct pipeline *pipeline) {
  g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_list);
  folder_walk(pipeline->workspace.tree, survey_file, &(struct survey){pipeline, places});
  json_t *found = json_pack("{s:[],s:[]}", "targets", "carried");
  for (char **argument = pipeline->options->binaries; *argument; argument++) {
    g_autofree char *written = binary_path_in_tree(pipeline, *argument), *path = past_libtool(written);
    if (!path_exists(path) || !path_within(path, pipeline->workspace.tree))
      fail_missing(pipeline, *argument, places);
    g_autoptr(binary_t) binary = binary_open(path);
    bool has_soname = binary_is_library(binary) && binary_dynamic_entry(binary, DT_SONAME);
    g_autofree char *name = has_soname ? library_name(path) : g_strdup(path_name(written));
    add_target(pipeline, places, found, name, path);
  }
  return found;
}

void targets_load(struct pipeline *pipeline, const json_t *discovered) {
  g_clear_pointer(&pipeline->targets, g_ptr_array_unref);
  g_clear_pointer(&pipeline->carried, g_ptr_array_unref);
  pipeline->targets = g_ptr_array_new_with_free_func(target_free);
  pipeline->carried = strings_new();
  size_t i = 0;
  const json_t *list = NULL;
  json_array_foreach(json_object_get(discovered, "targets"), i, list) {
    struct target *target = g_new0(struct target, 1);
    target->places = json_bytes_list_value(list);
    target->name = g_ptr_array_steal_index(target->places, 0);
    target->path = g_ptr_array_steal_index(target->places, 0);
    target->link_output = g_ptr_array_steal_index(target->places, 0);
    target->link_directory = g_ptr_array_steal_index(target->places, 0);
    g_ptr_array_add(pipeline->targets, target);
  }
  json_array_foreach(json_object_get(discovered, "carried"), i, list) {
    g_autoptr(GPtrArray) pair = json_bytes_list_value(list);
    strings_add_all(pipeline->carried, strings_vector(pair));
  }
}

const char *stage_folder(struct pipeline *pipeline, const char *stage) {
  return in_variant(pipeline, STAGES_FOLDER "/%s", stage);
}

const char *stage_binary(struct pipeline *pipeline, const char *stage, guint target) {
  return in_variant(pipeline, STAGES_FOLDER "/%s/%s", stage, target_at(pipeline, target)->name);
}

void stage_keep(struct pipeline *pipeline, const char *stage, guint target, const char *file) {
  folder_create_for(stage_binary(pipeline, stage, target));
  file_copy(file, stage_binary(pipeline, stage, target));
}

GPtrArray *stage_binaries(struct pipeline *pipeline, const char *stage) {
  GPtrArray *files = strings_new();
  for (guint i = 0; i < pipeline->targets->len; i++)
    strings_add(files, stage_binary(pipeline, stage, i));
  return files;
}

// Libraries go first, so that make finds each binary newer than what it depends on.
void targets_place(struct pipeline *pipeline, const GPtrArray *files) {
  for (guint i = pipeline->targets->len; i-- > 0;) {
    for (const char *const *place = strings_vector(target_at(pipeline, i)->places); *place; place++) {
      folder_create_for(*place);
      file_copy(files->pdata[i], *place);
    }
  }
}
