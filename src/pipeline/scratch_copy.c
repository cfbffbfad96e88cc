#include "pipeline/scratch_copy.h"

#include "base/files.h"
#include "base/strings.h"
#include "pipeline/snapshot.h"
#include "pipeline/source_list.h"

#include <fcntl.h>

static void update_tree(const struct scratch_copy *copy) {
  const char *record = workspace_path(copy->workspace, "digests.json");
  json_auto_t *earlier = path_exists(record) ? json_read(record) : NULL;
  g_autoptr(GPtrArray) changed = strings_new();
  const char *key = NULL;
  json_t *digest = NULL;
  json_object_foreach (copy->digests, key, digest) {
    json_t *before = json_object_get(earlier, key);
    if (before && !json_equal(before, digest))
      g_ptr_array_add(changed, g_strcompress(key));
  }
  snapshot_copy_to_tree(copy, changed);
  json_write(record, copy->digests);
}

// Marks the file as unread, and says whether it was read, replaced or removed before.
static bool take_read(const char *path) {
  struct stat status;
  if (lstat(path, &status) == 0 && status.st_atim.tv_sec == STALE_TIME)
    return false;
  utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_sec = STALE_TIME}, {.tv_nsec = UTIME_OMIT}},
            AT_SYMLINK_NOFOLLOW);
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
  snapshot_take(copy, size);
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
  snapshot_copy_to_tree(copy, missing);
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
