#include "base/files.h"

#include "base/error.h"
#include "base/strings.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <xxhash.h>

char *path_resolve(const char *path) {
  char *resolved = realpath(path, NULL);
  if (resolved)
    return resolved;
  g_autofree char *parent = g_path_get_dirname(path);
  if (g_str_equal(parent, path))
    fatal_errno("cannot resolve %s", path);
  g_autofree char *resolved_parent = path_resolve(parent);
  return g_canonicalize_filename(path_name(path), resolved_parent);
}

const char *path_within(const char *path, const char *folder) {
  size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
  if (strncmp(path, folder, length) != 0)
    return NULL;
  if (path[length] == '/')
    return path + length + 1;
  return path[length] ? NULL : path + length;
}

char *path_relative(const char *path, const char *folder) {
  const char *rest = path_within(path, folder);
  if (rest)
    return g_strdup(*rest ? rest : ".");
  g_autofree char *parent = g_path_get_dirname(folder);
  g_autofree char *from_parent = path_relative(path, parent);
  return path_join("..", from_parent);
}

const char *temporary_folder(void) {
  const char *chosen = g_getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/var/tmp";
}

const char *path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool path_exists(const char *path) {
  return access(path, F_OK) == 0;
}

char *file_read(const char *path, size_t *size) {
  g_autoptr(GError) error = NULL;
  char *contents = NULL;
  if (!g_file_get_contents(path, &contents, size, &error))
    fatal("%s", error->message);
  return contents;
}

// A rename would replace a device or a pipe, or the name /dev/stdout, whatever that leads to.
bool path_is_stream(const char *path) {
  g_autofree char *absolute = g_canonicalize_filename(path, NULL);
  bool names_descriptor = g_str_has_prefix(absolute, "/dev/std") || path_within(absolute, "/dev/fd") ||
                          path_within(absolute, "/proc");
  return names_descriptor || (path_exists(path) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

void file_write(const char *path, const void *contents, gssize size) {
  if (path_is_stream(path)) {
    size_t length = size < 0 ? strlen(contents) : (size_t)size;
    FILE *stream = fopen(path, "ae");
    if (!stream || fwrite(contents, 1, length, stream) != length || fclose(stream) != 0)
      fatal_errno("cannot write %s", path);
    return;
  }
  g_autofree char *file = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? path_resolve(path) : g_strdup(path);
  g_autoptr(GError) error = NULL;
  GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
  if (!g_file_set_contents_full(file, contents, size, flags, 0666, &error))
    fatal("cannot write %s: %s", path, error->message);
}

char *file_read_text(const char *path, size_t *size) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  size_t whole = 0;
  char *text = file_read(path, &whole);
  size_t mark = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
  if (size)
    *size = whole - mark;
  return memmove(text, text + mark, whole - mark + 1);
}

GPtrArray *file_lines(const char *path) {
  g_autofree char *text = file_read_text(path, NULL);
  char *rest = text;
  GPtrArray *lines = strings_new();
  for (char *line; (line = take_line(&rest));)
    if (*g_strchomp(line))
      strings_add(lines, line);
  return lines;
}

void file_write_lines(const char *path, const GPtrArray *lines) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < lines->len; i++)
    g_string_append_c(g_string_append(text, lines->pdata[i]), '\n');
  file_write(path, text->str, (gssize)text->len);
}

void file_copy(const char *from, const char *to) {
  struct stat status;
  int input = open(from, O_RDONLY | O_CLOEXEC);
  if (input < 0 || fstat(input, &status) != 0)
    fatal_errno("cannot read %s", from);
  unlink(to);
  int output = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (output < 0 || fchmod(output, status.st_mode & 0777) != 0)
    fatal_errno("cannot create %s", to);
  ssize_t copied = ioctl(output, FICLONE, input) == 0 ? 0 : 1;
  while (copied > 0)
    copied = sendfile(output, input, NULL, G_MAXINT32);
  if (copied < 0 || close(output) != 0)
    fatal_errno("cannot copy %s to %s", from, to);
  close(input);
}

char *bytes_digest(const void *bytes, size_t size) {
  return g_strdup_printf("%016" G_GINT64_MODIFIER "x", (guint64)XXH3_64bits(bytes, size));
}

char *file_digest(const char *path) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);
  if (!file)
    fatal("%s", error->message);
  return bytes_digest(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
}

char *text_digest(const char *text) {
  return bytes_digest(text, strlen(text));
}

void folder_create(const char *path) {
  if (g_mkdir_with_parents(path, 0777) != 0)
    fatal_errno("cannot create the folder %s", path);
}

void folder_create_for(const char *file) {
  g_autofree char *folder = g_path_get_dirname(file);
  folder_create(folder);
}

void folder_reset(const char *path) {
  path_remove(path);
  folder_create(path);
}

void path_remove(const char *path) {
  struct stat status;
  if (lstat(path, &status) != 0)
    return;
  if (S_ISDIR(status.st_mode)) {
    // Builds leave read-only folders behind.
    chmod(path, S_IRWXU);
    g_autoptr(GPtrArray) entries = folder_list(path);
    for (guint i = 0; i < entries->len; i++)
      path_remove(entries->pdata[i]);
  }
  if (remove(path) != 0 && errno != ENOENT)
    fatal_errno("cannot remove %s", path);
}

GPtrArray *folder_list(const char *path) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GDir) folder = g_dir_open(path, 0, &error);
  if (!folder)
    fatal("%s", error->message);
  GPtrArray *entries = strings_new();
  for (const char *name; (name = g_dir_read_name(folder));)
    g_ptr_array_add(entries, path_join(path, name));
  strings_sort(entries);
  return entries;
}

void folder_walk(const char *root, folder_visitor *visit, void *context) {
  g_autoptr(GPtrArray) entries = folder_list(root);
  for (guint i = 0; i < entries->len; i++) {
    const char *path = entries->pdata[i];
    struct stat status;
    if (lstat(path, &status) == 0 && visit(path, &status, context) && S_ISDIR(status.st_mode))
      folder_walk(path, visit, context);
  }
}

struct listing {
  const char *root;
  GPtrArray *files;
};

static bool list_file(const char *path, G_GNUC_UNUSED const struct stat *status, void *context) {
  struct listing *listing = context;
  if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
    strings_add(listing->files, path_within(path, listing->root));
  return true;
}

GPtrArray *folder_files(const char *root) {
  g_autofree char *canonical = g_canonicalize_filename(root, NULL);
  struct listing listing = {canonical, strings_new()};
  folder_walk(canonical, list_file, &listing);
  return listing.files;
}

void folder_copy(const char *from, const char *to) {
  g_autoptr(GPtrArray) files = folder_files(from);
  for (const char *const *file = strings_vector(files); *file; file++) {
    g_autofree char *original = path_join(from, *file), *copy = path_join(to, *file);
    folder_create_for(copy);
    file_copy(original, copy);
  }
}

void path_rename(const char *from, const char *to) {
  if (rename(from, to) != 0)
    fatal_errno("cannot write %s", to);
}

bool file_starts_with(const char *path, const char *magic) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  return file && g_mapped_file_get_length(file) >= strlen(magic) &&
         memcmp(g_mapped_file_get_contents(file), magic, strlen(magic)) == 0;
}
