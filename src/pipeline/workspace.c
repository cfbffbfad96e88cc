#include "pipeline/workspace.h"

#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_NAME "turboprop.lock"

enum { ENTER_ONLY = 0711, LOCK_WAIT_SECONDS = 2, LOCK_POLL_MICROSECONDS = 50000 };

// Not under the home folder, which a training that runs as another user could not enter.
static char *default_root(const char *source, const char *out) {
  g_autofree char *identity = g_strdup_printf("%u\n%s\n%s", geteuid(), source, out);
  g_autofree char *digest = text_digest(identity);
  g_autofree char *parent = path_resolve(temporary_folder());
  return g_strdup_printf("%s/turboprop-%s", parent, digest);
}

static void require_usable_path(const char *root, const char *source, const char *out) {
  // These split PATH, LD_PRELOAD, -Wl, -ffile-prefix-map or a profile's file name pattern.
  if (strpbrk(root, " \t\n:,=%"))
    fatal("the scratch folder %s has white space or one of :,=%% in its path, which build tools cannot take. "
          "Choose another with --work.",
          root);
  if (path_within(source, root) || path_within(out, root))
    fatal("the scratch folder %s is removed afterwards, so it cannot hold the source or --out. Choose "
          "another with --work.",
          root);
}

static void claim(struct workspace *workspace) {
  const char *root = workspace->root, *lock_path = workspace_path(workspace, LOCK_NAME);
  folder_create_for(root);
  if (mkdir(root, ENTER_ONLY) != 0 && errno != EEXIST)
    fatal_errno("cannot create the scratch folder %s", root);
  struct stat status;
  if (lstat(root, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    fatal("the scratch folder %s is not a folder of your own. Choose another with --work.", root);
  g_autoptr(GPtrArray) entries = folder_list(root);
  if (entries->len && !path_exists(lock_path))
    fatal("%s holds other files, and the scratch folder is removed afterwards. Give --work a new or empty "
          "folder.",
          root);

  // The descriptor stays open, and the lock held, until the process ends.
  int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (lock < 0 || chmod(root, ENTER_ONLY) != 0)
    fatal_errno("cannot lock the scratch folder %s", root);
  for (double start = seconds_now(); flock(lock, LOCK_EX | LOCK_NB) != 0; usleep(LOCK_POLL_MICROSECONDS))
    if (seconds_now() - start > (double)LOCK_WAIT_SECONDS)
      fatal("another turboprop is working in %s. Wait for it, or choose another folder with --work.", root);
}

void workspace_open(struct workspace *workspace, const char *requested, const char *source, const char *out) {
  workspace->root = requested ? path_resolve(requested) : default_root(source, out);
  workspace->tree = path_join(workspace->root, "tree");
  workspace->paths = g_string_chunk_new(BUFSIZ);
  require_usable_path(workspace->root, source, out);
  claim(workspace);
}

void workspace_close(struct workspace *workspace) {
  g_string_chunk_free(workspace->paths);
  g_free(workspace->tree);
  g_free(workspace->root);
}

const char *workspace_path(struct workspace *workspace, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *relative = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *path = path_join(workspace->root, relative);
  return g_string_chunk_insert_const(workspace->paths, path);
}

const char *workspace_counters(struct workspace *workspace) {
  const char *parent = workspace_path(workspace, "counters");
  folder_create(parent);
  g_autoptr(GPtrArray) existing = folder_list(parent);
  g_autofree char *name = existing->len ? g_strdup(path_name(existing->pdata[0])) : g_uuid_string_random();
  const char *folder = workspace_path(workspace, "counters/%s", name);
  folder_create(folder);
  if (chmod(parent, ENTER_ONLY) != 0 || chmod(folder, 0733) != 0)
    fatal_errno("cannot share the folder %s", folder);
  return folder;
}
