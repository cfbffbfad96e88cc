#include "pipeline/source_list.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"

#include <string.h>

struct lister {
  const char *source;
  const char *const *excluded;
  GHashTable *ignored; // absolute paths
  GHashTable *listed;
  bool take_all;
  guint64 size;
};

static bool holds(const char *folder, const char *name) {
  g_autofree char *path = path_join(folder, name);
  return path_exists(path);
}

// Outside a repository git fails, and nothing is ignored.
static void add_ignored(struct lister *lister, const char *folder) {
  g_autofree char *listing = command_output(&(struct command){
      .argv = STRINGS("git", "ls-files", "--others", "--ignored", "--exclude-standard", "--directory"),
      .directory = folder});
  char *rest = listing;
  for (char *line; (line = take_line(&rest));) {
    // git quotes an unusual name as C does.
    bool quoted = *line == '"';
    line[strlen(line) - quoted] = '\0';
    g_autofree char *name = quoted ? g_strcompress(line + 1) : g_strdup(line);
    g_hash_table_add(lister->ignored, g_canonicalize_filename(name, folder));
  }
}

// These hold the absolute path of the user's tree, and would build there.
static bool is_configured_state(const char *path, bool is_folder) {
  const char *name = path_name(path);
  if (!is_folder)
    return g_str_equal(name, "CMakeCache.txt");
  return g_str_equal(name, "CMakeFiles") || holds(path, "meson-private") ||
         (holds(path, "CMakeCache.txt") && !holds(path, "CMakeLists.txt"));
}

static bool visit(const char *path, const struct stat *status, void *context) {
  struct lister *lister = context;
  bool is_folder = S_ISDIR(status->st_mode);
  if (!(is_folder || S_ISREG(status->st_mode) || S_ISLNK(status->st_mode)) ||
      g_strv_contains(lister->excluded, path))
    return false;
  if (!lister->take_all) {
    if (g_hash_table_contains(lister->ignored, path) || g_str_equal(path_name(path), ".git"))
      return false;
    // Scripts may expect the build folder to be there, so it stays, empty.
    if (is_configured_state(path, is_folder)) {
      if (is_folder)
        g_hash_table_add(lister->listed, g_strdup(path_within(path, lister->source)));
      return false;
    }
    if (is_folder && holds(path, ".git"))
      add_ignored(lister, path);
  }
  if (g_hash_table_add(lister->listed, g_strdup(path_within(path, lister->source))))
    lister->size += (guint64)status->st_size;
  return true;
}

static void add_included(struct lister *lister, const char *include) {
  g_autofree char *path = g_canonicalize_filename(include, lister->source);
  struct stat status;
  if (!path_within(path, lister->source) || lstat(path, &status) != 0)
    fatal("--include %s names nothing in %s. Give a path relative to that folder.", include, lister->source);
  bool enter = g_str_equal(path, lister->source) || visit(path, &status, lister);
  if (enter && S_ISDIR(status.st_mode))
    folder_walk(path, visit, lister);
}

GPtrArray *source_list(const char *source, const char *const *includes, const char *const *excluded,
                       guint64 *size) {
  g_autoptr(GHashTable) ignored = string_set_new();
  g_autoptr(GHashTable) listed = string_set_new();
  struct lister lister = {.source = source, .excluded = excluded, .ignored = ignored, .listed = listed};
  add_ignored(&lister, source);
  folder_walk(source, visit, &lister);
  lister.take_all = true;
  for (; includes && *includes; includes++)
    add_included(&lister, *includes);

  g_autofree void **names = g_hash_table_get_keys_as_array(listed, NULL);
  GPtrArray *paths = strings_from((const char *const *)names);
  strings_sort(paths);
  *size += lister.size;
  return paths;
}
