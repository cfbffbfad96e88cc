// Each process has a history in the order of time, and its windows at a moment come from playing that from
// the start. The last result is kept and played on from, which in the usual case takes no step at all.
#include "input/perf/processes.h"

#include "base/arrays.h"

// MAX_WINDOWS bounds the work for each sample, in ANY_PROCESS above all. The oldest window gives way.
enum { MAX_WINDOWS = 256, MAX_FORK_DEPTH = 256 };

struct event {
  uint64_t time, serial;
  enum { MAP, UNMAP, FORK, EXEC } kind;
  int parent;
  uint64_t start, length;
  uint32_t offset;
};

struct process {
  GArray *history, *windows;
  guint played;
  uint64_t revision; // of the past that `windows` was played from
};

struct processes {
  GHashTable *by_id, *owners;
  uint64_t serial, latest_time, revision;
  GArray *joined; // a process's windows and the kernel's
};

static void process_free(void *item) {
  struct process *process = item;
  g_array_unref(process->history);
  g_array_unref(process->windows);
  g_free(process);
}

struct processes *processes_new(void) {
  struct processes *processes = g_new0(struct processes, 1);
  processes->by_id = g_hash_table_new_full(NULL, NULL, NULL, process_free);
  processes->owners = g_hash_table_new(NULL, NULL);
  processes->joined = array_new(struct window);
  return processes;
}

void processes_free(struct processes *processes) {
  g_hash_table_unref(processes->by_id);
  g_hash_table_unref(processes->owners);
  g_array_unref(processes->joined);
  g_free(processes);
}

static struct process *find(const struct processes *processes, int id) {
  return g_hash_table_lookup(processes->by_id, GINT_TO_POINTER(id));
}

static bool is_after(const struct event *event, const struct event *moment) {
  return event->time != moment->time ? event->time > moment->time : event->serial > moment->serial;
}

static void record(struct processes *processes, int id, struct event event) {
  struct process *process = find(processes, id);
  if (!process) {
    process = g_new(struct process, 1);
    *process = (struct process){.history = array_new(struct event), .windows = array_new(struct window)};
    g_hash_table_insert(processes->by_id, GINT_TO_POINTER(id), process);
  }
  event.serial = ++processes->serial;
  guint place = process->history->len;
  while (place > 0 && is_after(&array_items(process->history, struct event)[place - 1], &event))
    place--;
  g_array_insert_val(process->history, place, event);
  // A late event may change what a child inherited, too.
  processes->revision += event.time < processes->latest_time;
  processes->latest_time = MAX(processes->latest_time, event.time);
}

static void cut_out(GArray *windows, uint64_t start, uint64_t length) {
  uint64_t end = start + length < start ? UINT64_MAX : start + length;
  for (guint i = windows->len; i-- > 0;) {
    struct window old = array_items(windows, struct window)[i];
    uint64_t old_end = old.start + old.length;
    if (old_end <= start || end <= old.start)
      continue;
    g_array_remove_index(windows, i);
    if (old.start < start)
      array_add(windows, struct window, old.start, (uint32_t)(start - old.start), old.offset);
    if (end < old_end)
      array_add(windows, struct window, end, (uint32_t)(old_end - end),
                old.offset + (uint32_t)(end - old.start));
  }
}

static const GArray *play_until(struct processes *processes, struct process *process,
                                const struct event *moment, int depth);

static void play(struct processes *processes, struct process *process, const struct event *event, int depth) {
  GArray *windows = process->windows;
  if (event->kind == FORK || event->kind == EXEC)
    g_array_set_size(windows, 0);
  else
    cut_out(windows, event->start, event->length);
  if (event->kind == MAP)
    array_add(windows, struct window, event->start, (uint32_t)event->length, event->offset);
  if (windows->len > MAX_WINDOWS)
    g_array_remove_range(windows, 0, windows->len - MAX_WINDOWS);
  struct process *parent = event->kind == FORK ? find(processes, event->parent) : NULL;
  if (!parent)
    return;
  // With reused IDs, the parent's past may lead back to this process, so the copy is made apart.
  guint played = process->played;
  GArray *inherited = g_array_copy(
      depth < MAX_FORK_DEPTH ? (GArray *)play_until(processes, parent, event, depth + 1) : parent->windows);
  g_array_unref(process->windows);
  process->windows = inherited;
  process->played = played;
}

static const GArray *play_until(struct processes *processes, struct process *process,
                                const struct event *moment, int depth) {
  const struct event *history = array_items(process->history, struct event);
  if (process->revision != processes->revision ||
      (process->played && is_after(&history[process->played - 1], moment))) {
    g_array_set_size(process->windows, 0);
    process->played = 0;
    process->revision = processes->revision;
  }
  guint end = process->played;
  for (; end < process->history->len && !is_after(&history[end], moment); end++)
    if (history[end].kind == FORK || history[end].kind == EXEC)
      process->played = end; // nothing before it matters
  for (; process->played < end; process->played++)
    play(processes, process, &history[process->played], depth);
  return process->windows;
}

const GArray *processes_windows(struct processes *processes, int process, uint64_t time) {
  struct event moment = {.time = time, .serial = UINT64_MAX};
  struct process *own = process == KERNEL_PROCESS ? NULL : find(processes, process);
  struct process *kernel = find(processes, KERNEL_PROCESS);
  const GArray *windows = own ? play_until(processes, own, &moment, 0) : NULL;
  if (windows && !kernel)
    return windows;
  g_array_set_size(processes->joined, 0);
  const GArray *shared = kernel ? play_until(processes, kernel, &moment, 0) : NULL;
  if (shared)
    g_array_append_vals(processes->joined, shared->data, shared->len);
  if (windows)
    g_array_append_vals(processes->joined, windows->data, windows->len);
  return processes->joined;
}

void processes_map(struct processes *processes, int process, uint64_t time, struct window window) {
  struct event event = {
      .time = time, .kind = MAP, .start = window.start, .length = window.length, .offset = window.offset};
  if (window.start + window.length < window.start)
    return;
  record(processes, process, event);
  event.time = processes->latest_time;
  if (process != KERNEL_PROCESS && process != ANY_PROCESS)
    record(processes, ANY_PROCESS, event);
}

// Most mappings are of other files and far from any window. They are not kept.
void processes_unmap(struct processes *processes, int process, uint64_t time, uint64_t start,
                     uint64_t length) {
  bool overlaps = false;
  const GArray *windows = processes_windows(processes, process, time);
  array_for (const struct window, window, windows)
    overlaps |= window->start - start < length || start - window->start < window->length;
  if (overlaps)
    record(processes, process, (struct event){.time = time, .kind = UNMAP, .start = start, .length = length});
}

void processes_fork(struct processes *processes, int child, int parent, uint64_t time) {
  if (child != parent)
    record(processes, child, (struct event){.time = time, .kind = FORK, .parent = parent});
}

void processes_exec(struct processes *processes, int process, uint64_t time) {
  record(processes, process, (struct event){.time = time, .kind = EXEC});
}

void processes_name_thread(struct processes *processes, int thread, int process) {
  if (thread == process || process <= 0)
    g_hash_table_remove(processes->owners, GINT_TO_POINTER(thread));
  else
    g_hash_table_insert(processes->owners, GINT_TO_POINTER(thread), GINT_TO_POINTER(process));
}

int processes_owner(const struct processes *processes, int thread) {
  int owner = GPOINTER_TO_INT(g_hash_table_lookup(processes->owners, GINT_TO_POINTER(thread)));
  return owner ? owner : thread;
}
