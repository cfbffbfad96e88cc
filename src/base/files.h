// File operations that either succeed or stop the program with the path and the reason.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

#define path_join(...) g_build_filename(__VA_ARGS__, NULL)

// The absolute path with links resolved as far as it exists.
char *path_resolve(const char *path);

// What follows `folder` in `path`: "" for the folder itself, NULL for a path outside it.
const char *path_within(const char *path, const char *folder);

// The way from `folder` to `path`. Both are absolute and resolved.
char *path_relative(const char *path, const char *folder);

// Where scratch files go: $TMPDIR, or /var/tmp, which unlike /tmp is on disk and seldom `noexec`.
const char *temporary_folder(void);

const char *path_name(const char *path);
bool path_exists(const char *path);

// The contents end in a NUL that `size` does not count. `size` may be NULL.
char *file_read(const char *path, size_t *size);

// The same, without the byte order mark that some editors start UTF-8 with.
char *file_read_text(const char *path, size_t *size);

// Whether output to `path` is written straight, and not by rename.
bool path_is_stream(const char *path);

// Replaces `path`, or the file that it links to, by rename, so a reader never sees half a file. A size of -1
// means a string.
void file_write(const char *path, const void *contents, gssize size);

// The lines that are not blank, however an editor or git has ended them.
GPtrArray *file_lines(const char *path);
void file_write_lines(const char *path, const GPtrArray *lines);

// Makes a new file at `to` with the mode of `from`, sharing storage where the file system can.
void file_copy(const char *from, const char *to);

char *bytes_digest(const void *bytes, size_t size);
char *file_digest(const char *path);
char *text_digest(const char *text);

void folder_create(const char *path);
void folder_create_for(const char *file);
void folder_reset(const char *path);

// Removes a file or a whole folder, if there is one. Never follows a link.
void path_remove(const char *path);

// The full paths of a folder's entries, sorted.
GPtrArray *folder_list(const char *path);

// Visits everything below `root`, parents first. Returning false skips a folder's contents.
typedef bool folder_visitor(const char *path, const struct stat *status, void *context);
void folder_walk(const char *root, folder_visitor *visit, void *context);

// The regular files below `root`, relative to it and sorted.
GPtrArray *folder_files(const char *root);

// Copies those files to the same places below `to`.
void folder_copy(const char *from, const char *to);

void path_rename(const char *from, const char *to);

// Whether the file starts with these bytes.
bool file_starts_with(const char *path, const char *magic);
