#include "layout/write.h"

#include "base/arrays.h"
#include "base/strings.h"
#include "layout/prefetch.h"

#include <inttypes.h>

// printf would take longer than the layout itself. These write into room that `line_open` has made.
enum { MAX_ITEM_BYTES = 48 };

static char *line_open(GString *text, const char *specifier, size_t items) {
  size_t length = g_string_append(text, specifier)->len;
  return g_string_set_size(text, length + items * MAX_ITEM_BYTES)->str + length;
}

static void line_close(GString *text, const char *end) {
  g_string_append_c(g_string_truncate(text, (size_t)(end - text->str)), '\n');
}

static inline char *put_number(char *out, char before, uint64_t number) {
  *out = before;
  out += before != '\0';
  char *end = out + 1;
  for (uint64_t rest = number; rest >= 10; rest /= 10)
    end++;
  for (char *digit = end; digit > out; number /= 10)
    *--digit = (char)('0' + number % 10);
  return end;
}

static inline char *put_node(char *out, char before, const struct address_map *map, const struct graph *graph,
                             uint32_t node) {
  out = put_number(out, before, node_block(map, graph, node)->id);
  return graph_node(graph, node)->clone ? put_number(out, '.', graph_node(graph, node)->clone) : out;
}

static void put_nodes(GString *text, const char *specifier, const struct address_map *map,
                      const struct graph *graph, const GArray *nodes) {
  char *out = line_open(text, specifier, nodes->len);
  for (guint i = 0; i < nodes->len; i++)
    out = put_node(out, i ? ' ' : '\0', map, graph, array_items(nodes, uint32_t)[i]);
  line_close(text, out);
}

static void put_names(GString *text, const struct dialect *dialect, const struct function *function,
                      const char *module) {
  if (module && dialect->v1)
    g_string_append_printf(text, "m %s\n", module);
  for (uint32_t i = 0; i < function->name_count; i++) {
    g_string_append(text, dialect->v1 ? (i ? " " : "f ") : (i ? "/" : "!"));
    g_string_append(text, function->names[i].name);
  }
  if (module && !dialect->v1)
    g_string_append_printf(text, " M=%s", module);
  g_string_append_c(text, '\n');
}

static void put_counts(GString *text, const struct address_map *map, const struct graph *graph) {
  const struct edge *edges = array_items(graph->edges, struct edge);
  char *out = line_open(text, "g", (size_t)graph->nodes->len + graph->edges->len);
  for (uint32_t node = 0, next = 0; node < graph->nodes->len; node++) {
    if (graph_is_repeat(graph, node))
      continue;
    out = put_number(put_node(out, ' ', map, graph, node), ':', graph_node(graph, node)->count);
    for (; next < graph->edges->len && edges[next].from == node; next++)
      out = put_number(put_node(out, ',', map, graph, edges[next].to), ':', edges[next].count);
  }
  line_close(text, out);
}

static void put_hashes(GString *text, const struct address_map *map, const struct graph *graph) {
  g_string_append_c(text, 'h');
  for (uint32_t node = 0; node < map->functions[graph->function].block_count; node++)
    if (!graph_is_repeat(graph, node))
      g_string_append_printf(text, " %u:%" PRIx64, node_block(map, graph, node)->id,
                             array_items(map->hashes, uint64_t)[graph_node(graph, node)->block]);
  g_string_append_c(text, '\n');
}

// The `i` and `t` lines of each function of the map. A prefetch needs both its ends in the profile.
static GHashTable *prefetch_lines(const struct layout *layout, const struct dialect *dialect,
                                  const GArray *prefetches) {
  const struct address_map *map = layout->cfg->map;
  GHashTable *lines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  if (!prefetches)
    return lines;
  array_for (const struct function_layout, function, layout->functions)
    g_hash_table_insert(lines, (void *)layout_function(layout, function), strings_new());
  struct pair_counts targets = {0};
  array_for (const struct prefetch, prefetch, prefetches) {
    struct code_point site = prefetch->site, target = prefetch->target;
    const struct function *owner = &map->functions[block_function(map, target.block)];
    GPtrArray *at_site = g_hash_table_lookup(lines, &map->functions[block_function(map, site.block)]);
    GPtrArray *at_target = g_hash_table_lookup(lines, owner);
    if (at_site && at_target && dialect->prefetch_sites)
      strings_addf(at_site, "i %u,%u %s,%u,%u\n", map->blocks[site.block].id, site.calls_before,
                   owner->names->name, map->blocks[target.block].id, target.calls_before);
    if (at_site && at_target && !pair_counts_get(&targets, target.block, target.calls_before)) {
      strings_addf(at_target, "t %u,%u\n", map->blocks[target.block].id, target.calls_before);
      pair_counts_add(&targets, target.block, target.calls_before, 1);
    }
  }
  pair_counts_clear(&targets);
  return lines;
}

GString *compiler_profile(const struct layout *layout, const struct dialect *dialect,
                          const GArray *prefetches) {
  const struct address_map *map = layout->cfg->map;
  g_autoptr(GHashTable) prefetching = prefetch_lines(layout, dialect, prefetches);
  GString *text = g_string_new(dialect->v1 ? "v1\n" : "");
  array_for (const struct function_layout, function, layout->functions) {
    const struct graph *graph = function->graph;
    const GPtrArray *more = g_hash_table_lookup(prefetching, layout_function(layout, function));
    if (!function->clusters->len && !(more && more->len))
      continue;
    put_names(text, dialect, layout_function(layout, function), function->module);
    if (dialect->comments)
      g_string_append_printf(text, "#ext-tsp score: %.0f -> %.0f\n", function->score_before,
                             function->score_after);
    for (guint i = 0; graph->clonings && i < graph->clonings->len; i++)
      put_nodes(text, "p", map, graph, graph->clonings->pdata[i]);
    for (guint i = 0; i < function->clusters->len; i++)
      put_nodes(text, dialect->v1 ? "c" : "!!", map, graph,
                ((struct cluster *)function->clusters->pdata[i])->nodes);
    for (guint i = 0; more && i < more->len; i++)
      g_string_append(text, more->pdata[i]);
    if (dialect->counts && function->clusters->len)
      put_counts(text, map, graph);
    if (dialect->hashes && function->clusters->len && layout_function(layout, function)->has_hashes)
      put_hashes(text, map, graph);
  }
  return text;
}

// A name stands for all symbols that have it, and lld warns of one that is listed twice.
static void put_symbols(GString *text, GHashTable *shared, const struct layout *layout,
                        const struct cluster *cluster, const char *suffix) {
  const struct function *function = layout_function(layout, cluster->function);
  for (uint32_t i = 0; i < function->name_count; i++) {
    const char *name = function->names[i].name;
    if (!cluster->function->module || g_hash_table_add(shared, g_strconcat(name, suffix, NULL)))
      g_string_append_c(g_string_append(g_string_append(text, name), suffix), '\n');
  }
}

GString *linker_profile(const struct layout *layout) {
  GString *text = g_string_new(NULL);
  g_autoptr(GString) cold = g_string_new(NULL);
  g_autoptr(GHashTable) shared = string_set_new();
  for (guint i = 0; i < layout->clusters->len; i++) {
    const struct cluster *cluster = layout->clusters->pdata[i];
    g_autofree char *suffix = cluster->part ? g_strdup_printf(".__part.%u", cluster->part) : NULL;
    put_symbols(text, shared, layout, cluster, suffix ? suffix : "");
    if (!cluster->part && cluster->function->has_cold_part)
      put_symbols(cold, shared, layout, cluster, ".cold");
  }
  return g_string_append(text, cold->str);
}
