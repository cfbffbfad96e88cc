// A trace is played on a stack of frames, so that a caller's sequence goes on where its call returns. The
// input is read once, before it is known which blocks are hot, so every window of blocks is counted.
#include "cfg/paths.h"

#include "base/arrays.h"
#include "base/parallel.h"
#include "cfg/transfer.h"

#include <math.h>
#include <xxhash.h>

enum { MAX_DEPTH = 32, MEMO_SIZE = 1 << 14 };

// Weights are added as whole numbers of this part of one, so that the order of adding does not matter.
static const double WEIGHT_UNIT = 1.0 / 1024;

struct memo {
  struct branch_record branch;
  struct transfer transfer;
};

struct tracer {
  GHashTable *windows; // of struct path
  struct path frames[MAX_DEPTH];
  uint32_t depth;
  struct memo memos[MEMO_SIZE];
};

struct paths {
  const struct address_map *map;
  uint32_t length;
  struct tracer *tracers[MAX_THREADS];
  GHashTable *windows;
  GPtrArray **by_function;
};

static guint hash_path(const void *key) {
  const struct path *path = key;
  return (guint)XXH3_64bits(path->blocks, path->length * sizeof *path->blocks);
}

static int compare_paths(const struct path *a, const struct path *b) {
  return a->length != b->length ? COMPARE(a->length, b->length)
                                : memcmp(a->blocks, b->blocks, a->length * sizeof *a->blocks);
}

static gboolean equal_paths(const void *left, const void *right) {
  return compare_paths(left, right) == 0;
}

static GHashTable *windows_new(void) {
  return g_hash_table_new_full(hash_path, equal_paths, g_free, NULL);
}

struct paths *paths_new(const struct address_map *map, uint32_t length) {
  struct paths *paths = g_new(struct paths, 1);
  *paths = (struct paths){.map = map,
                          .length = length,
                          .windows = windows_new(),
                          .by_function = g_new0(GPtrArray *, map->function_count)};
  return paths;
}

void paths_free(struct paths *paths) {
  for (uint32_t i = 0; i < paths->map->function_count; i++)
    g_clear_pointer(&paths->by_function[i], g_ptr_array_unref);
  g_hash_table_unref(paths->windows);
  g_free(paths->by_function);
  g_free(paths);
}

static void add_window(GHashTable *windows, const struct path *window, double count) {
  struct path *known = g_hash_table_lookup(windows, window);
  if (!known) {
    known = g_memdup2(window, offsetof(struct path, blocks) + window->length * sizeof *window->blocks);
    known->count = 0;
    g_hash_table_add(windows, known);
  }
  known->count += count;
}

static void step(const struct paths *paths, struct tracer *tracer, uint32_t block, double count) {
  struct path *frame = &tracer->frames[tracer->depth];
  if (frame->length == paths->length)
    memmove(frame->blocks, frame->blocks + 1, --frame->length * sizeof *frame->blocks);
  frame->blocks[frame->length++] = block;
  if (frame->length > 1)
    add_window(tracer->windows, frame, count);
}

static uint32_t current_block(const struct path *frame) {
  return frame->length ? frame->blocks[frame->length - 1] : NO_BLOCK;
}

static void start_frame(struct tracer *tracer, uint32_t block) {
  tracer->frames[tracer->depth].length = block != NO_BLOCK;
  tracer->frames[tracer->depth].blocks[0] = block;
}

static void run_to(const struct paths *paths, struct tracer *tracer, uint32_t last, double count) {
  uint32_t block = current_block(&tracer->frames[tracer->depth]);
  if (!runs_straight(paths->map, block, last))
    start_frame(tracer, last);
  else
    while (block++ < last)
      step(paths, tracer, block, count);
}

static void return_to(const struct paths *paths, struct tracer *tracer, const struct transfer *transfer,
                      double count) {
  uint32_t caller = transfer->target - transfer->falls_in;
  for (uint32_t depth = tracer->depth; depth-- > 0;)
    if (current_block(&tracer->frames[depth]) == caller) {
      tracer->depth = depth;
      run_to(paths, tracer, transfer->target, count);
      return;
    }
  tracer->depth = 0;
  start_frame(tracer, transfer->target);
}

static const struct transfer *look_up(const struct paths *paths, struct tracer *tracer,
                                      struct branch_record branch) {
  struct memo *memo =
      &tracer->memos[((branch.from * 31 + branch.to) * 0x9e3779b97f4a7c15U >> 32) % MEMO_SIZE];
  if (memo->branch.from != branch.from || memo->branch.to != branch.to || !branch.to)
    *memo = (struct memo){branch, transfer_of(paths->map, branch.from, branch.to)};
  return &memo->transfer;
}

void paths_add_trace(void *context, unsigned worker, const struct branch_record *trace, size_t length,
                     double weight) {
  struct paths *paths = context;
  if (!paths->tracers[worker]) {
    paths->tracers[worker] = g_new0(struct tracer, 1);
    paths->tracers[worker]->windows = windows_new();
  }
  struct tracer *tracer = paths->tracers[worker];
  double count = ceil(weight / WEIGHT_UNIT);
  tracer->depth = 0;
  start_frame(tracer, NO_BLOCK);
  for (size_t i = 0; i < length; i++) {
    const struct transfer *transfer = look_up(paths, tracer, trace[i]);
    run_to(paths, tracer, transfer->source, count);
    if (transfer->kind == TRANSFER_JUMP) {
      step(paths, tracer, transfer->target, count);
    } else if (transfer->kind == TRANSFER_RETURN) {
      return_to(paths, tracer, transfer, count);
    } else {
      if (transfer->source != NO_BLOCK)
        tracer->depth = (tracer->depth + 1) % MAX_DEPTH;
      start_frame(tracer, transfer->target);
    }
  }
}

static int compare_listed(const void *left, const void *right) {
  return compare_paths(*(const struct path *const *)left, *(const struct path *const *)right);
}

bool paths_finish(struct paths *paths) {
  bool traced = false;
  GHashTableIter windows;
  void *key = NULL;
  for (int i = 0; i < MAX_THREADS; i++) {
    g_autofree struct tracer *tracer = g_steal_pointer(&paths->tracers[i]);
    if (!tracer)
      continue;
    traced = true;
    for (g_hash_table_iter_init(&windows, tracer->windows); g_hash_table_iter_next(&windows, &key, NULL);)
      add_window(paths->windows, key, ((struct path *)key)->count * WEIGHT_UNIT);
    g_hash_table_unref(tracer->windows);
  }
  for (g_hash_table_iter_init(&windows, paths->windows); g_hash_table_iter_next(&windows, &key, NULL);) {
    GPtrArray **list = &paths->by_function[block_function(paths->map, ((struct path *)key)->blocks[0])];
    if (!*list)
      *list = g_ptr_array_new();
    g_ptr_array_add(*list, key);
  }
  for (uint32_t i = 0; i < paths->map->function_count; i++)
    if (paths->by_function[i])
      g_ptr_array_sort(paths->by_function[i], compare_listed);
  return traced;
}

const GPtrArray *paths_of_function(const struct paths *paths, uint32_t function) {
  return paths->by_function[function];
}
