#include "layout/convert.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "layout/graphviz.h"
#include "layout/prefetch.h"
#include "layout/statistics.h"

struct loading {
  struct conversion *conversion;
  char *problem;
};

static bool has_hashes(const struct address_map *map) {
  for (uint32_t i = 0; i < map->function_count; i++)
    if (map->functions[i].has_hashes)
      return true;
  return false;
}

static void read_maps(struct conversion *conversion) {
  const struct layout_options *options = conversion->options;
  for (size_t i = 0; i < conversion->count; i++) {
    struct converted *converted = &conversion->binaries[i];
    // libelf is not safe to share between threads, and the readers look into the binary too.
    const struct binary *binary = converted->binary = binary_open_any(options->binaries->pdata[i]);
    converted->map = options->writes_hashes || options->prefetch_path ? address_map_read_details(binary)
                                                                      : address_map_read(binary);
    if (options->writes_hashes && !has_hashes(converted->map))
      fatal("write_bb_hash cannot be honoured: the address map of %s has no hashes. Build it with -mllvm "
            "-emit-bb-hash.",
            binary->path);
    if (options->prefetch_path)
      converted->prefetches = prefetches_read(options->prefetch_path, binary, converted->map);
    if (options->cloning.enabled) {
      // A path is seen with the block before it and the block after it.
      converted->paths = paths_new(converted->map, (uint32_t)options->cloning.max_length + 2);
      conversion->subjects[i].visit_trace = paths_add_trace;
      conversion->subjects[i].trace_context = converted->paths;
    }
  }
}

static void load(size_t part, void *context) {
  struct loading *loading = context;
  struct conversion *conversion = loading->conversion;
  const struct layout_options *options = conversion->options;
  if (part == 0)
    read_maps(conversion);
  else
    json_object_set_new(conversion->statistics, "inputs",
                        inputs_read(options->inputs, &options->input, conversion->subjects, conversion->count,
                                    &loading->problem));
}

static void load_all(struct conversion *conversion) {
  struct loading loading = {conversion, NULL};
  // Only paths need the maps while the profiles are read.
  if (conversion->options->cloning.enabled) {
    load(0, &loading);
    load(1, &loading);
  } else {
    parallel_for(2, load, &loading);
  }
  if (loading.problem)
    fatal("%s", loading.problem);
}

static void decide(struct converted *converted, struct subject *subject,
                   const struct layout_options *options) {
  converted->cfg = cfg_build(converted->map, &subject->branches);
  branches_clear(&subject->branches);
  if (converted->paths && !paths_finish(converted->paths) && !options->cloning.may_lack_paths)
    fatal("enable_cloning cannot be honoured: the profiles of %s have counts, but no sequences of branches. "
          "Use `turboprop record --bursts`, `perf record -b` or a branch list, or leave it out.",
          converted->binary->path);
  // A prefetch may name a function that never ran.
  for (guint i = 0; converted->prefetches && i < converted->prefetches->len; i++) {
    const struct prefetch *prefetch = &array_items(converted->prefetches, struct prefetch)[i];
    cfg_graph(converted->cfg, block_function(converted->map, prefetch->site.block));
    cfg_graph(converted->cfg, block_function(converted->map, prefetch->target.block));
  }
  converted->layout = layout_compute(&(struct layout_request){
      converted->binary, converted->cfg, converted->paths, options, converted->dialect.modules});
}

struct conversion *conversion_run(const struct layout_options *options) {
  size_t count = options->binaries->len;
  g_autoptr(conversion_t) conversion = g_new(struct conversion, 1);
  *conversion = (struct conversion){options, g_new0(struct converted, count), g_new0(struct subject, count),
                                    count, json_pack("{s:i}", "version", 1)};
  for (size_t i = 0; i < count; i++) {
    conversion->subjects[i].binary = binary_open_any(options->binaries->pdata[i]);
    conversion->binaries[i].dialect = dialect_choose(conversion->subjects[i].binary, options);
  }
  load_all(conversion);
  json_t *binaries = json_array();
  json_object_set_new(conversion->statistics, "binaries", binaries);
  for (size_t i = 0; i < count; i++) {
    decide(&conversion->binaries[i], &conversion->subjects[i], options);
    json_array_append_new(binaries,
                          layout_statistics(conversion->binaries[i].layout, options->binaries->pdata[i]));
  }
  return g_steal_pointer(&conversion);
}

static void write_profile(size_t index, void *context) {
  const struct conversion *conversion = context;
  const struct converted *converted = &conversion->binaries[index / 2];
  bool is_linker = index % 2;
  g_autoptr(GString) text =
      is_linker ? linker_profile(converted->layout)
                : compiler_profile(converted->layout, &converted->dialect, converted->prefetches);
  file_write((is_linker ? conversion->options->ld_paths : conversion->options->cc_paths)->pdata[index / 2],
             text->str, (gssize)text->len);
}

void conversion_write(const struct conversion *conversion) {
  const struct layout_options *options = conversion->options;
  for (size_t i = 0; options->dot_folder && i < conversion->count; i++) {
    const struct converted *converted = &conversion->binaries[i];
    g_autofree char *folder =
        path_join(options->dot_folder, conversion->count > 1 ? path_name(converted->binary->path) : NULL);
    graphviz_write(converted->layout, folder);
  }
  parallel_for(2 * conversion->count, write_profile, (void *)conversion);
}

void conversion_free(struct conversion *conversion) {
  for (size_t i = 0; i < conversion->count; i++) {
    struct converted *converted = &conversion->binaries[i];
    g_clear_pointer(&converted->layout, layout_free);
    g_clear_pointer(&converted->cfg, cfg_free);
    g_clear_pointer(&converted->prefetches, g_array_unref);
    g_clear_pointer(&converted->paths, paths_free);
    g_clear_pointer(&converted->map, address_map_free);
    g_clear_pointer(&converted->binary, binary_close);
    branches_clear(&conversion->subjects[i].branches);
    if (conversion->subjects[i].binary)
      binary_close((struct binary *)conversion->subjects[i].binary);
  }
  json_decref(conversion->statistics);
  g_free(conversion->subjects);
  g_free(conversion->binaries);
  g_free(conversion);
}
