#include "layout/layout.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "cfg/repair.h"
#include "layout/across.h"
#include "layout/cloning.h"
#include "layout/placement.h"
#include "layout/selection.h"

struct job {
  const struct layout_request *request;
  struct layout *layout;
  const struct sort_key *largest_first;
  uint64_t cloning_threshold;
};

static void cluster_free(void *cluster) {
  g_array_unref(((struct cluster *)cluster)->nodes);
  g_free(cluster);
}

struct cluster *cluster_add(struct function_layout *function, GArray *nodes) {
  struct cluster *cluster = g_new(struct cluster, 1);
  *cluster = (struct cluster){function, nodes, function->clusters->len};
  g_ptr_array_add(function->clusters, cluster);
  return cluster;
}

static void lay_out_function(size_t index, void *context) {
  const struct job *job = context;
  const struct layout_request *request = job->request;
  const struct address_map *map = request->cfg->map;
  struct function_layout *function =
      &array_items(job->layout->functions, struct function_layout)[job->largest_first[index].index];
  function->clusters = g_ptr_array_new_with_free_func(cluster_free);
  if (graph_count(function->graph) == 0)
    return;
  if (request->options->repairs_flow)
    function->repaired = repair_flow(map, function->graph);
  struct block_order order = order_blocks(map, function->graph, request->options);
  // In a namesake the path would not exist.
  const GPtrArray *paths = request->paths && !function->is_ambiguous
                               ? paths_of_function(request->paths, function->graph->function)
                               : NULL;
  if (paths)
    clone_paths(map, function->graph, paths, job->cloning_threshold, request->options, &order);
  function->score_before = order.score_before;
  function->score_after = order.score_after;
  cluster_add(function, order.nodes);
}

static void lay_out_functions(struct layout *layout, const struct layout_request *request) {
  guint count = layout->functions->len;
  g_autofree struct sort_key *keys = g_new(struct sort_key, count);
  for (guint i = 0; i < count; i++)
    keys[i] =
        (struct sort_key){~array_items(layout->functions, struct function_layout)[i].graph->edges->len, i};
  sort_keys(keys, count);
  struct job job = {request, layout, keys,
                    request->paths ? cloning_threshold(request->cfg, &request->options->cloning) : 0};
  parallel_for(count, lay_out_function, &job);
}

static void settle_cold_blocks(struct function_layout *function, bool splits) {
  const struct graph *graph = function->graph;
  g_autofree bool *is_listed = g_new0(bool, graph->nodes->len);
  for (guint i = 0; i < function->clusters->len; i++)
    array_for (const uint32_t, node, ((struct cluster *)function->clusters->pdata[i])->nodes)
      is_listed[*node] = true;
  for (uint32_t node = 0; function->clusters->len && node < graph->nodes->len; node++) {
    if (is_listed[node] || graph_is_repeat(graph, node))
      continue;
    function->has_cold_part = splits;
    if (!splits)
      g_array_append_val(((struct cluster *)function->clusters->pdata[0])->nodes, node);
  }
}

static void require_hot_function(const struct layout *layout, const struct binary *binary) {
  if (!layout->cfg->map->symbols->len)
    fatal("%s has no symbol table, and a layout names functions. Use the binary before it is stripped.",
          binary->path);
  array_for (const struct function_layout, function, layout->functions)
    if (graph_count(function->graph) > 0)
      return;
  if (layout->left_out.outside_text)
    fatal("all %u hot functions of %s are in sections other than .text. To lay them out, give "
          "--propeller_options 'filter_non_text_functions: false'.",
          layout->left_out.outside_text, binary->path);
  fatal("the profile has no count in any function of the address map of %s. Record a run that uses the code "
        "that was compiled with the map.",
        binary->path);
}

struct layout *layout_compute(const struct layout_request *request) {
  const struct layout_options *options = request->options;
  struct layout *layout = g_new(struct layout, 1);
  *layout = (struct layout){.cfg = request->cfg, .clusters = g_ptr_array_new()};
  layout->functions = select_functions(request, &layout->left_out);
  require_hot_function(layout, request->binary);
  lay_out_functions(layout, request);

  g_autoptr(GArray) chain_starts = options->across_functions ? order_across_functions(layout, options) : NULL;
  array_for (struct function_layout, function, layout->functions) {
    settle_cold_blocks(function, options->splits_functions);
    if (!options->across_functions && function->clusters->len)
      g_ptr_array_add(layout->clusters, function->clusters->pdata[0]);
  }
  if (options->call_chains != CHOICE_NO)
    place_clusters(layout, chain_starts, options);
  return layout;
}

void layout_free(struct layout *layout) {
  array_for (struct function_layout, function, layout->functions) {
    g_ptr_array_unref(function->clusters);
    g_free(function->module);
  }
  g_array_unref(layout->functions);
  g_ptr_array_unref(layout->clusters);
  g_free(layout);
}
