#include "pipeline/scratch_copy.h"

#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "pipeline/source_list.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

// The snapshot, the tree, and as much again for what is built.
enum { COPIES_NEEDED = 3 };

// Threads that write to one folder wait for each other, so each takes a stretch of the sorted paths.
enum { STRETCH = 512 };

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

static char *digest_key(const char *relative) {
  return g_strescape(relative, NULL);
}

// Links and folders go into the digest of the names, as no read of them can be seen.
static void take_snapshot(struct scratch_copy *copy) {
  g_autoptr(GString) names = g_string_new(NULL), contents = g_string_new(NULL);
  copy_entries((struct copying){copy, copy->source, copy->snapshot, copy->paths});
  for (guint i = 0; i < copy->paths->len; i++) {
    const char *relative = copy->paths->pdata[i];

    g_autofree char *path = path_join(copy->snapshot, relative);
    g_autofree char *content = entry_digest(path), *key = digest_key(relative);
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

static void update_tree(const struct scratch_copy *copy) {
  const char *record = workspace_path(copy->workspace, "digests.json");
  json_auto_t *earlier = path_exists(record) ? json_read(record) : NULL;
  const char *key = NULL;
  json_t *digest = NULL;
  json_object_foreach (copy->digests, key, digest) {
    json_t *before = json_object_get(earlier, key);
    if (!before || json_equal(before, digest))
      continue;
    g_autofree char *relative = g_strcompress(key);
    copy_entry(copy, copy->snapshot, copy->workspace->tree, relative);
  }
  json_write(record, copy->digests);
}

// Marks the file as unread, and says whether it was read, replaced or removed before.
static bool take_read(const char *path) {
  struct stat status;
  if (lstat(path, &status) == 0 && status.st_atim.tv_sec == LONG_AGO.tv_sec)
    return false;
  utimensat(AT_FDCWD, path, (struct timespec[]){LONG_AGO, {.tv_nsec = UTIME_OMIT}}, AT_SYMLINK_NOFOLLOW);
  return true;
}

static bool reads_can_be_seen(const char *canary) {
  file_write(canary, "read me", -1);
  take_read(canary);
  g_free(file_read(canary, NULL));
  return take_read(canary);
}

void scratch_copy_open(struct scratch_copy *copy, struct workspace *workspace, const char *source,
                       const char *const *includes, const char *const *excluded) {
  guint64 size = 0;
  *copy = (struct scratch_copy){.workspace = workspace,
                                .source = source,
                                .snapshot = workspace_path(workspace, "snapshot"),
                                .paths = source_list(source, includes, excluded, &size),
                                .digests = json_object(),
                                .laid = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                                .sees_reads = reads_can_be_seen(workspace_path(workspace, "canary"))};
  folder_reset(copy->snapshot);
  require_space(workspace->root, size);
  take_snapshot(copy);
  update_tree(copy);
}

void scratch_copy_close(struct scratch_copy *copy) {
  g_ptr_array_unref(copy->paths);
  json_decref(copy->digests);
  g_hash_table_unref(copy->laid);
  g_free(copy->names_digest);
  g_free(copy->contents_digest);
}

static bool same_time(struct timespec a, struct timespec b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

// No program can change a file and keep its change time.
static bool keep_if_untouched(const char *path, const struct stat *status, void *context) {
  const struct scratch_copy *copy = context;
  const struct stat *laid = g_hash_table_lookup(copy->laid, path_within(path, copy->workspace->tree));
  bool is_untouched = laid && laid->st_ino == status->st_ino && laid->st_mode == status->st_mode &&
                      laid->st_uid == status->st_uid &&
                      (S_ISDIR(status->st_mode) || (same_time(laid->st_ctim, status->st_ctim) &&
                                                    same_time(laid->st_mtim, status->st_mtim)));
  if (!is_untouched)
    path_remove(path);
  return is_untouched;
}

static bool stat_in_tree(const struct scratch_copy *copy, const char *relative, struct stat *status) {
  g_autofree char *path = path_join(copy->workspace->tree, relative);
  return lstat(path, status) == 0;
}

static void note_laid(const struct scratch_copy *copy, const char *relative) {
  struct stat *status = g_new0(struct stat, 1);
  stat_in_tree(copy, relative, status);
  g_hash_table_insert(copy->laid, (char *)relative, status);
}

// A build reads few of a large tree's files, and the others stay.
void scratch_copy_reset(const struct scratch_copy *copy) {
  const char *tree = copy->workspace->tree;
  struct stat status;
  if (lstat(tree, &status) == 0 && keep_if_untouched(tree, &status, (void *)copy))
    folder_walk(tree, keep_if_untouched, (void *)copy);
  folder_create(tree);
  g_autoptr(GPtrArray) missing = g_ptr_array_new();
  for (guint i = 0; i < copy->paths->len; i++)
    if (!stat_in_tree(copy, copy->paths->pdata[i], &status))
      g_ptr_array_add(missing, copy->paths->pdata[i]);
  copy_entries((struct copying){copy, copy->snapshot, tree, missing});
  note_laid(copy, "");
  for (guint i = 0; i < missing->len; i++)
    note_laid(copy, missing->pdata[i]);
}

bool scratch_copy_is_source(const struct scratch_copy *copy, const char *path, const struct stat *status) {
  g_autofree char *original = path_join(copy->snapshot, path_within(path, copy->workspace->tree));
  struct stat copied;
  return lstat(original, &copied) == 0 && same_time(copied.st_mtim, status->st_mtim);
}

bool scratch_copy_is_intact(const struct scratch_copy *copy) {
  for (const char *const *relative = strings_vector(copy->paths); *relative; relative++) {
    g_autofree char *path = path_join(copy->workspace->tree, *relative);
    struct stat status;
    if (lstat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) && !scratch_copy_is_source(copy, path, &status)))
      return false;
  }
  return true;
}

json_t *scratch_copy_take_reads(const struct scratch_copy *copy) {
  json_t *reads = json_object(), *digest = NULL;
  if (!path_exists(copy->workspace->tree))
    return reads;
  const char *key = NULL;
  json_object_foreach (copy->digests, key, digest) {
    g_autofree char *relative = g_strcompress(key);
    g_autofree char *path = path_join(copy->workspace->tree, relative);
    if (take_read(path) || !copy->sees_reads)
      json_object_set(reads, key, digest);
  }
  return reads;
}

bool scratch_copy_still_has(const struct scratch_copy *copy, json_t *reads) {
  const char *key = NULL;
  json_t *digest = NULL;
  json_object_foreach (reads, key, digest) {
    if (!json_equal(digest, json_object_get(copy->digests, key)))
      return false;
  }
  return true;
}
