#include "pgo/bolt_counts.h"

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/strings.h"

#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { FILES_PER_MERGE = 32 };

struct bolt_counts {
  const char *merger, *folder, *log;
  guint binaries;
  int closings, stop;
  GThread *watcher;
};

char *bolt_counts_file(const char *folder, guint binary) {
  return g_strdup_printf("%s/bolt-%u", folder, binary);
}

static char *sum_file(const struct bolt_counts *counts, guint binary) {
  return g_strdup_printf("%s/sum-%u", counts->folder, binary);
}

// Adds those of the files that are the binary's to its sum, and removes them.
static void merge(const struct bolt_counts *counts, guint binary, const GPtrArray *files) {
  g_autofree char *stem = bolt_counts_file(counts->folder, binary), *prefix = g_strconcat(stem, ".", NULL);
  g_autofree char *sum = sum_file(counts, binary), *next = g_strconcat(sum, ".next", NULL);
  g_autoptr(GPtrArray) own = strings_new();
  for (const char *const *file = strings_vector(files); *file; file++)
    if (g_str_has_prefix(*file, prefix) && !strings_contain(own, *file))
      strings_add(own, *file);
  if (!own->len)
    return;
  g_autoptr(GPtrArray) command = strings_of(counts->merger, "-q", "-o", next, path_exists(sum) ? sum : NULL);
  strings_add_all(command, strings_vector(own));
  command_require(&(struct command){.argv = strings_vector(command), .log = counts->log},
                  "merging BOLT's counts", "Check that the disk has room, or leave out --bolt.");
  path_rename(next, sum);
  for (const char *const *file = strings_vector(own); *file; file++)
    path_remove(*file);
}

static void add_closed_files(const struct bolt_counts *counts, GPtrArray *files) {
  _Alignas(struct inotify_event) char events[FILES_PER_MERGE * (sizeof(struct inotify_event) + NAME_MAX + 1)];
  ssize_t size = read(counts->closings, events, sizeof events);
  for (const char *next = events; next < events + MAX(size, 0);) {
    const struct inotify_event *event = (const void *)next;
    if (event->len)
      g_ptr_array_add(files, path_join(counts->folder, event->name));
    next += sizeof *event + event->len;
  }
}

static void *watch(void *context) {
  const struct bolt_counts *counts = context;
  g_autoptr(GPtrArray) files = strings_new();
  struct pollfd ends[] = {{counts->stop, POLLIN, 0}, {counts->closings, POLLIN, 0}};
  while (TEMP_FAILURE_RETRY(poll(ends, G_N_ELEMENTS(ends), -1)) > 0 && !ends[0].revents) {
    add_closed_files(counts, files);
    if (files->len < FILES_PER_MERGE)
      continue;
    for (guint i = 0; i < counts->binaries; i++)
      merge(counts, i, files);
    g_ptr_array_set_size(files, 0);
  }
  return NULL;
}

struct bolt_counts *bolt_counts_watch(const char *merger, const char *folder, guint binaries,
                                      const char *log) {
  struct bolt_counts *counts = g_new(struct bolt_counts, 1);
  *counts = (struct bolt_counts){
      merger, folder, log, binaries, inotify_init1(IN_CLOEXEC), eventfd(0, EFD_CLOEXEC), NULL};
  if (counts->closings < 0 || counts->stop < 0 ||
      inotify_add_watch(counts->closings, folder, IN_CLOSE_WRITE) < 0)
    fatal_errno("cannot watch %s", folder);
  counts->watcher = g_thread_new("bolt counts", watch, counts);
  return counts;
}

bool bolt_counts_finish(struct bolt_counts *counts, const GPtrArray *outputs) {
  eventfd_write(counts->stop, 1);
  g_thread_join(counts->watcher);
  g_autoptr(GPtrArray) files = folder_list(counts->folder);
  bool has_all = true;
  for (guint i = 0; i < counts->binaries && has_all; i++) {
    merge(counts, i, files);
    g_autofree char *sum = sum_file(counts, i);
    has_all = path_exists(sum);
    folder_create_for(outputs->pdata[i]);
    if (has_all)
      path_rename(sum, outputs->pdata[i]);
  }
  close(counts->closings);
  close(counts->stop);

  g_free(counts);
  return has_all;
}
