// The work of a block is its size times its count.
#include "report/picture.h"

#include "base/arrays.h"
#include "base/demangle.h"
#include "base/strings.h"
#include "cfg/cfg.h"
#include "input/input.h"

#include <math.h>

enum { LINE_BYTES = 64, PAGE_SIZE_BYTES = 4096, MAP_CELLS = 2048, STRIP_CELLS = 160 };
enum { HEAT_LEVELS = 7, LISTED_FUNCTIONS = 15, LISTED_BLOCKS = 300 };

static const double HOT_SHARE = 0.99, HEAT_STEP = 8;

struct run {
  struct binary *binary;
  struct address_map *map;
  double *work; // for each block
  double total, taken;
  uint64_t start, end;
};

static void run_open(struct run *run, const char *path, const char *recording) {
  *run = (struct run){.binary = binary_open(path), .start = UINT64_MAX};
  const struct address_map *map = run->map = address_map_read(run->binary);
  run->work = g_new0(double, map->block_count);
  for (uint32_t i = 0; i < map->range_count; i++) {
    run->start = MIN(run->start, map->ranges[i].start);
    run->end = MAX(run->end, map->ranges[i].end);
  }
  g_autoptr(GArray) inputs = inputs_new();
  inputs_add(inputs, recording, 1);
  struct subject subject = {.binary = run->binary};
  g_autofree char *problem = NULL;
  json_decref(inputs_read(inputs, &(struct input_options){0}, &subject, 1, &problem));
  pair_counts_for (branch, &subject.branches.taken)
    run->taken += branch->from == OUTSIDE_BINARY ? 0 : (double)branch->count;
  g_autoptr(cfg_t) cfg = problem ? NULL : cfg_build(map, &subject.branches);
  branches_clear(&subject.branches);
  for (uint32_t i = 0; cfg && i < map->function_count; i++)
    for (uint32_t k = 0; cfg->graphs[i] && k < map->functions[i].block_count; k++) {
      const struct node *node = graph_node(cfg->graphs[i], k);
      run->total += run->work[node->block] = (double)node->count * map->blocks[node->block].size;
    }
}

static void run_close(struct run *run) {
  g_free(run->work);
  address_map_free(run->map);
  binary_close(run->binary);
}

// Adds work that covers the bytes from `offset` on to cells of `unit` bytes.
static void spread(GArray *cells, uint64_t unit, uint64_t offset, uint32_t size, double work) {
  for (uint64_t next = offset, end = offset + size; next < end;) {
    uint64_t stop = MIN(end, (next / unit + 1) * unit);
    if (cells->len <= next / unit)
      g_array_set_size(cells, (guint)(next / unit + 1));
    array_items(cells, double)[next / unit] += work * (double)(stop - next) / size;
    next = stop;
  }
}

static GArray *work_by_cell(const struct run *run, uint64_t unit) {
  GArray *cells = array_new(double);
  for (uint32_t i = 0; i < run->map->block_count; i++)
    spread(cells, unit, run->map->blocks[i].address - run->start / unit * unit, run->map->blocks[i].size,
           run->work[i]);
  return cells;
}

static int by_falling_work(const void *left, const void *right) {
  return COMPARE(*(const double *)right, *(const double *)left);
}

static json_t *count_cells(const struct run *run, uint64_t unit) {
  g_autoptr(GArray) cells = work_by_cell(run, unit);
  g_array_sort(cells, by_falling_work);
  int hot = 0, touched = 0;
  double sum = 0;
  array_for (const double, work, cells) {
    hot += sum < HOT_SHARE * run->total;
    touched += *work > 0;
    sum += *work;
  }
  return json_pack("{s:i,s:i}", "hot", hot, "touched", touched);
}

// A digit for each cell: 0 if nothing ran, and one more for each factor of HEAT_STEP up to `most`.
static json_t *heat_of(const GArray *cells, double most) {
  g_autoptr(GString) digits = g_string_new(NULL);
  array_for (const double, work, cells) {
    int level = *work > 0 ? HEAT_LEVELS - (int)(log(most / *work) / log(HEAT_STEP)) : 0;
    g_string_append_c(digits, (char)('0' + (*work > 0 ? CLAMP(level, 1, HEAT_LEVELS) : 0)));
  }
  return json_string(digits->str);
}

static json_t *describe_run(const struct run *run, uint64_t unit) {
  g_autoptr(GArray) cells = work_by_cell(run, unit);
  return json_pack("{s:o,s:o,s:f,s:o}", "pages", count_cells(run, PAGE_SIZE_BYTES), "lines",
                   count_cells(run, LINE_BYTES), "taken_branches", run->taken, "heat",
                   heat_of(cells, run->total / HEAT_STEP));
}

// The function's parts, one after the other.
static json_t *strip_of(const struct run *run, const struct function *function) {
  const struct block *blocks = &run->map->blocks[function->first_block];
  uint64_t size = 0, offset = 0;
  for (uint32_t i = 0; i < function->block_count; i++)
    size += blocks[i].size;
  g_autoptr(GArray) cells = array_new(double);
  for (uint32_t i = 0; i < function->block_count; offset += blocks[i++].size)
    spread(cells, size / STRIP_CELLS + 1, offset, blocks[i].size, run->work[function->first_block + i]);
  double most = 0;
  array_for (const double, work, cells)
    most = MAX(most, *work);
  return json_pack("{s:I,s:o}", "bytes", (json_int_t)size, "heat", heat_of(cells, most));
}

static json_t *block_order(const struct address_map *map, const struct function *function) {
  g_autoptr(GString) text = g_string_new(NULL);
  const struct block *blocks = &map->blocks[function->first_block];
  for (uint32_t i = 0; i < MIN(function->block_count, LISTED_BLOCKS); i++)
    g_string_append_printf(text, "%s%u ", i && blocks[i].range != blocks[i - 1].range ? "| " : "",
                           blocks[i].id);
  return json_string(
      g_strchomp(g_string_append(text, function->block_count > LISTED_BLOCKS ? "..." : "")->str));
}

struct ranked {
  double work;
  const struct function *function;
};

// `only` is NULL, or says for each block whether it counts. Adds up all in `*total`.
static GArray *rank_functions(const struct run *run, const bool *only, double *total) {
  GArray *ranking = array_new(struct ranked);
  for (uint32_t i = 0; i < run->map->function_count; i++) {
    const struct function *function = &run->map->functions[i];
    double work = 0;
    for (uint32_t k = function->first_block; k < function->first_block + function->block_count; k++)
      work += !only || only[k] ? run->work[k] : 0;
    *total += work;
    if (work > 0 && function->name_count)
      array_add(ranking, struct ranked, work, function);
  }
  g_array_sort(ranking, by_falling_work);
  return g_array_set_size(ranking, MIN(ranking->len, LISTED_FUNCTIONS));
}

static json_t *name_ranking(const GArray *ranking, double total, const char *demangler) {
  g_autoptr(GPtrArray) names = strings_new();
  array_for (const struct ranked, ranked, ranking)
    g_ptr_array_add(names, lasting_name(ranked->function->names->name));
  g_autoptr(GPtrArray) shown = demangle_all(demangler, names);
  json_t *list = json_array();
  for (guint i = 0; i < ranking->len; i++)
    json_array_append_new(list, json_pack("{s:o,s:f}", "name", json_text(shown->pdata[i]), "share",
                                          array_items(ranking, struct ranked)[i].work / total));
  return list;
}

static json_t *hottest_functions(const struct run *before, const struct run *after, const char *demangler) {
  double total = 0;
  g_autoptr(GArray) ranking = rank_functions(after, NULL, &total);
  g_autoptr(GHashTable) earlier = functions_by_lasting_name(before->map);
  json_t *list = name_ranking(ranking, total, demangler);
  for (guint i = 0; i < ranking->len; i++) {
    const struct function *function = array_items(ranking, struct ranked)[i].function;
    g_autofree char *name = lasting_name(function->names->name);
    const GPtrArray *same = g_hash_table_lookup(earlier, name);
    json_object_update_new(json_array_get(list, i),
                           json_pack("{s:o*,s:o,s:o}", "before",
                                     same && same->len == 1 ? strip_of(before, same->pdata[0]) : NULL,
                                     "after", strip_of(after, function), "blocks",
                                     block_order(after->map, function)));
  }
  return list;
}

// The layout lists every block that the training ran.
static json_t *untrained_code(const struct run *run, const struct stored_layout *layout,
                              const char *demangler) {
  g_autofree bool *untrained = memset(g_new(bool, run->map->block_count), true, run->map->block_count);
  g_autoptr(GHashTable) by_name = functions_by_lasting_name(run->map);
  for (guint i = 0; i < layout->functions->len; i++) {
    const struct stored_function *listed = layout->functions->pdata[i];
    g_autofree char *name = lasting_name(listed->names[0]);
    g_autoptr(GHashTable) ids = stored_function_blocks(listed);
    const GPtrArray *namesakes = g_hash_table_lookup(by_name, name);
    for (guint k = 0; namesakes && k < namesakes->len; k++) {
      const struct function *function = namesakes->pdata[k];
      for (uint32_t b = function->first_block; b < function->first_block + function->block_count; b++)
        untrained[b] &= !g_hash_table_contains(ids, GUINT_TO_POINTER(run->map->blocks[b].id));
    }
  }
  double work = 0;
  g_autoptr(GArray) ranking = rank_functions(run, untrained, &work);
  return json_pack("{s:f,s:o}", "share", work / run->total, "functions",
                   name_ranking(ranking, run->total, demangler));
}

json_t *picture_take(const struct picture_request *request) {
  struct run before, after;
  run_open(&before, request->before, request->before_recording);
  run_open(&after, request->after, request->after_recording);
  uint64_t unit = LINE_BYTES;
  while (MAX(before.end - before.start, after.end - after.start) / unit > MAP_CELLS)
    unit *= 2;
  json_t *picture = NULL;
  if (before.total > 0 && after.total > 0)
    picture = json_pack("{s:I,s:o,s:o,s:o,s:o}", "cell_bytes", (json_int_t)unit, "before",
                        describe_run(&before, unit), "after", describe_run(&after, unit), "hottest",
                        hottest_functions(&before, &after, request->demangler), "untrained",
                        untrained_code(&after, request->layout, request->demangler));
  run_close(&before);
  run_close(&after);
  return picture;
}
