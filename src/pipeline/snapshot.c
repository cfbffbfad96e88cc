// A run that resumes keeps each file whose original has the status that it had when it was copied. An index
// has those, with the digests.
#include "pipeline/snapshot.h"

#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "elf/binary.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

// The snapshot, the tree, and as much again for what is built.
enum { COPIES_NEEDED = 3 };

// Threads that write to one folder wait for each other, so each takes a stretch of the sorted paths.
enum { STRETCH = 512 };

// A file that changed this lately could change again within one tick of its file system's clock.
enum { SETTLED_SECONDS = 2 };

// As an access time it marks a file as unread: even `relatime` updates one this old.
static const struct timespec LONG_AGO = {.tv_sec = STALE_TIME};

static bool is_build_product(const char *path, const struct stat *status) {
  static const char *const suffixes[] = {".o", ".obj", ".lo", ".a", ".la", ".so", ".gch", ".pch"};
  for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
    if (g_str_has_suffix(path, suffixes[i]))
      return true;
  g_autoptr(binary_t) binary = status->st_mode & S_IXUSR ? binary_try_open(path) : NULL;
  return binary != NULL;
}

// A link that leads into the user's tree must lead into the copy, and one that leads out to the same place.
static char *link_in_copy(const struct scratch_copy *copy, const char *link) {
  g_autofree char *text = g_file_read_link(link, NULL);
  g_autofree char *folder = g_path_get_dirname(link);
  g_autofree char *written = g_canonicalize_filename(text ? text : ".", folder);
  if (text && !g_path_is_absolute(text) && path_within(written, copy->source))
    return g_steal_pointer(&text);
  g_autofree char *target = path_resolve(written);
  return path_within(target, copy->source) ? path_relative(target, folder) : g_steal_pointer(&target);
}

static void copy_entry(const struct scratch_copy *copy, const char *from_root, const char *to_root,
                       const char *relative) {
  g_autofree char *from = path_join(from_root, relative), *to = path_join(to_root, relative);
  struct stat status;
  if (lstat(from, &status) != 0)
    fatal_errno("cannot copy %s", from);
  bool from_user = from_root == copy->source;
  folder_create_for(to);
  if (S_ISDIR(status.st_mode)) {
    folder_create(to);
  } else if (S_ISLNK(status.st_mode)) {
    g_autofree char *target = from_user ? link_in_copy(copy, from) : g_file_read_link(from, NULL);
    if (symlink(target, to) != 0)
      fatal_errno("cannot create the link %s", to);
  } else {
    file_copy(from, to);
    // What an earlier build left is made stale, so that the build system makes it again if it can.
    bool stale = from_user && is_build_product(from, &status);
    utimensat(AT_FDCWD, to, (struct timespec[]){LONG_AGO, stale ? LONG_AGO : status.st_mtim}, 0);
  }
}

struct copying {
  const struct scratch_copy *copy;
  const char *from_root, *to_root;
  const GPtrArray *paths;
};

static void copy_stretch(size_t stretch, void *context) {
  const struct copying *copying = context;
  for (size_t i = stretch * STRETCH; i < MIN((stretch + 1) * STRETCH, copying->paths->len); i++)
    copy_entry(copying->copy, copying->from_root, copying->to_root, copying->paths->pdata[i]);
}

static void copy_entries(struct copying copying) {
  parallel_for((copying.paths->len + STRETCH - 1) / STRETCH, copy_stretch, &copying);
}

void snapshot_copy_to_tree(const struct scratch_copy *copy, const GPtrArray *paths) {
  copy_entries((struct copying){copy, copy->snapshot, copy->workspace->tree, paths});
}

static void require_space(const char *folder, guint64 size) {
  struct statvfs disk;
  if (statvfs(folder, &disk) != 0 || disk.f_bavail * disk.f_frsize >= COPIES_NEEDED * size)
    return;
  g_autofree char *needed = g_format_size(COPIES_NEEDED * size);
  g_autofree char *available = g_format_size(disk.f_bavail * disk.f_frsize);
  fatal("the scratch copy needs %s, and %s has %s free. Choose another disk with --work, or have git ignore "
        "large files.",
        needed, folder, available);
}

static char *entry_digest(const char *path) {
  if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
    return g_file_read_link(path, NULL);
  return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup("") : file_digest(path);
}

// NULL for one that is never kept. A folder's says no more than that it is one.
static char *original_status(const struct scratch_copy *copy, const char *relative, time_t now) {
  g_autofree char *path = path_join(copy->source, relative);
  struct stat status;
  if (lstat(path, &status) != 0 || S_ISLNK(status.st_mode))
    return NULL;
  if (S_ISDIR(status.st_mode))
    return g_strdup("folder");
  if (status.st_ctime > now - SETTLED_SECONDS)
    return NULL;
  return g_strdup_printf("%lx %lx %lx %lx.%lx %lx.%lx", status.st_dev, status.st_ino, status.st_size,
                         status.st_mtime, status.st_mtim.tv_nsec, status.st_ctime, status.st_ctim.tv_nsec);
}

// Has a list for each path, of the original's status and, if the earlier index had that too, the digest.
static json_t *new_index(const struct scratch_copy *copy, const json_t *earlier) {
  json_t *index = json_object();
  time_t now = time(NULL);
  for (const char *const *relative = strings_vector(copy->paths); *relative; relative++) {
    g_autofree char *key = g_strescape(*relative, NULL), *status = original_status(copy, *relative, now);
    json_t *entry = json_object_get(earlier, key);
    bool stays = status && g_strcmp0(json_string_value(json_array_get(entry, 0)), status) == 0;
    json_object_set_new(index, key, stays ? json_incref(entry) : json_pack("[s?]", status));
  }
  return index;
}

struct pruning {
  const char *snapshot;
  const json_t *index;
};

static bool keep_if_current(const char *path, G_GNUC_UNUSED const struct stat *status, void *context) {
  const struct pruning *pruning = context;
  g_autofree char *key = g_strescape(path_within(path, pruning->snapshot), NULL);
  bool is_current = json_array_get(json_object_get(pruning->index, key), 1);
  if (!is_current)
    path_remove(path);
  return is_current;
}

static GPtrArray *missing_paths(const struct scratch_copy *copy) {
  GPtrArray *missing = g_ptr_array_new();
  for (guint i = 0; i < copy->paths->len; i++) {
    g_autofree char *path = path_join(copy->snapshot, copy->paths->pdata[i]);
    if (lstat(path, &(struct stat){0}) != 0)
      g_ptr_array_add(missing, copy->paths->pdata[i]);
  }
  return missing;
}

// Links and folders go into the digest of the names, as no read of them can be seen.
static void take_digests(struct scratch_copy *copy, json_t *index) {
  g_autoptr(GString) names = g_string_new(NULL), contents = g_string_new(NULL);
  for (const char *const *relative = strings_vector(copy->paths); *relative; relative++) {
    g_autofree char *path = path_join(copy->snapshot, *relative), *key = g_strescape(*relative, NULL);
    json_t *entry = json_object_get(index, key);
    g_autofree char *content =
        json_array_size(entry) > 1 ? json_bytes_value(json_array_get(entry, 1)) : entry_digest(path);
    if (json_array_size(entry) == 1)
      json_array_append_new(entry, json_bytes(content));
    struct stat status = {0};
    lstat(path, &status);
    g_string_append_printf(names, "%s\n%s\n", key, S_ISREG(status.st_mode) ? "file" : content);
    g_autofree char *digest = g_strdup_printf("%s %o", content, status.st_mode);
    g_string_append(contents, digest);
    if (S_ISREG(status.st_mode))
      json_object_set_new(copy->digests, key, json_string(digest));
  }
  copy->names_digest = text_digest(names->str);
  copy->contents_digest = text_digest(contents->str);
}

void snapshot_take(struct scratch_copy *copy, guint64 size) {
  const char *index_path = workspace_path(copy->workspace, "snapshot.json");
  json_auto_t *earlier = json_load_file(index_path, 0, NULL), *index = new_index(copy, earlier);
  path_remove(index_path);
  folder_create(copy->snapshot);
  folder_walk(copy->snapshot, keep_if_current, &(struct pruning){copy->snapshot, index});
  require_space(copy->workspace->root, size);
  g_autoptr(GPtrArray) missing = missing_paths(copy);
  copy_entries((struct copying){copy, copy->source, copy->snapshot, missing});
  take_digests(copy, index);
  json_write(index_path, index);
}
