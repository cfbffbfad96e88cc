#include "layout/verify.h"

#include "base/arrays.h"

static bool is_cluster(const struct layout *layout, const struct cluster *cluster,
                       const struct address_map *result, const struct range *range) {
  if (range->block_count != cluster->nodes->len)
    return false;
  for (uint32_t i = 0; i < range->block_count; i++)
    if (result->blocks[range->first_block + i].id !=
        node_block(layout->cfg->map, cluster->function->graph, array_items(cluster->nodes, uint32_t)[i])->id)
      return false;
  return true;
}

static bool has_clusters(const struct layout *layout, const struct function_layout *asked,
                         const struct address_map *result, const struct function *function) {
  guint found = 0;
  for (guint i = 0; i < asked->clusters->len; i++)
    for (uint32_t k = 0; k < function->range_count && found == i; k++)
      found +=
          is_cluster(layout, asked->clusters->pdata[i], result, &result->ranges[function->first_range + k]);
  return found == asked->clusters->len;
}

// From each name to an array of the functions that have it.
static GHashTable *functions_by_name(const struct address_map *map) {
  GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
  for (struct function *function = map->functions; function < map->functions + map->function_count;
       function++)
    for (uint32_t i = 0; i < function->name_count; i++) {
      char *name = (char *)function->names[i].name;
      if (!g_hash_table_contains(table, name))
        g_hash_table_insert(table, name, g_ptr_array_new());
      g_ptr_array_add(g_hash_table_lookup(table, name), function);
    }
  return table;
}

struct layout_match layout_verify(const struct layout *layout, const struct address_map *result) {
  struct layout_match match = {0};
  g_autoptr(GHashTable) by_name = functions_by_name(result);
  g_autoptr(GHashTable) met = g_hash_table_new(g_str_hash, g_str_equal);
  uint64_t previous = 0;
  for (guint i = 0; i < layout->clusters->len; i++) {
    const struct cluster *cluster = layout->clusters->pdata[i];
    if (cluster->part)
      continue;
    const char *name = layout_function(layout, cluster->function)->names->name;
    const GPtrArray *namesakes = g_hash_table_lookup(by_name, name);
    const struct function *function = NULL;
    bool ordered = false, placed = false;
    for (guint k = 0; namesakes && k < namesakes->len && !ordered; k++)
      ordered = has_clusters(layout, cluster->function, result, function = namesakes->pdata[k]);
    // The linker puts all functions of one name where the first is listed.
    if (function && !g_hash_table_add(met, (char *)name)) {
      placed = true;
    } else if (function) {
      placed = result->ranges[function->first_range].start >= previous;
      previous = result->ranges[function->first_range].start;
    }
    match.functions++;
    match.split += function && function->range_count > cluster->function->clusters->len;
    match.blocks_as_asked += ordered;
    match.placed_as_asked += placed;
    if (!(ordered && placed) && !match.first_mismatch)
      match.first_mismatch = name;
  }
  return match;
}
