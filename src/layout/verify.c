#include "layout/verify.h"

#include "base/arrays.h"

static bool is_cluster(const GArray *ids, const struct address_map *result, const struct range *range) {
  if (range->block_count != ids->len)
    return false;
  for (uint32_t i = 0; i < range->block_count; i++)
    if (result->blocks[range->first_block + i].id != array_items(ids, uint32_t)[i])
      return false;
  return true;
}

// How many clusters were asked for, or 0 if the function lacks one of them.
static uint32_t clusters_found(const struct stored_function *asked, const struct address_map *result,
                               const struct function *function) {
  uint32_t count = 0;
  for (guint i = 0; i < asked->lines->len; i++) {
    const char *line = asked->lines->pdata[i];
    g_autoptr(GArray) ids = stored_line_blocks(line);
    bool found = *line != 'c';
    for (uint32_t k = 0; k < function->range_count && !found; k++)
      found = is_cluster(ids, result, &result->ranges[function->first_range + k]);
    if (!found)
      return 0;
    count += *line == 'c';
  }
  return count;
}

static const struct function *match_blocks(struct layout_match *match, const struct stored_function *asked,
                                           const struct address_map *result, GHashTable *by_name) {
  g_autofree char *name = lasting_name(asked->names[0]);
  const GPtrArray *namesakes = g_hash_table_lookup(by_name, name);
  const struct function *function = NULL;
  uint32_t clusters = 0;
  for (guint i = 0; namesakes && i < namesakes->len && !clusters; i++)
    if (function_has_name(namesakes->pdata[i], asked->names[0]))
      clusters = clusters_found(asked, result, function = namesakes->pdata[i]);
  match->blocks_as_asked += clusters > 0;
  match->split += clusters && function->range_count > clusters;
  for (guint i = 0; clusters && i < asked->lines->len; i++)
    match->cloned_paths += *(const char *)asked->lines->pdata[i] == 'p';
  if (!clusters && !match->first_mismatch)
    match->first_mismatch = asked->names[0];
  return function;
}

struct layout_match layout_verify(const struct stored_layout *layout, const struct address_map *result) {
  struct layout_match match = {.functions = layout->functions->len};
  g_autoptr(GHashTable) by_name = functions_by_lasting_name(result);
  g_autoptr(GHashTable) unplaced = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < layout->functions->len; i++) {
    const struct stored_function *asked = layout->functions->pdata[i];
    const struct function *function = match_blocks(&match, asked, result, by_name);
    // The linker puts all functions of one name where the first is listed.
    if (function && !g_hash_table_insert(unplaced, asked->names[0], (void *)function))
      match.placed_as_asked++;
  }
  uint64_t previous = 0;
  for (guint i = 0; i < layout->symbols->len; i++) {
    const char *name = layout->symbols->pdata[i];
    const struct function *function = g_hash_table_lookup(unplaced, name);
    if (!g_hash_table_remove(unplaced, name))
      continue;
    uint64_t start = result->ranges[function->first_range].start;
    match.placed_as_asked += start >= previous;
    if (start < previous && !match.first_mismatch)
      match.first_mismatch = name;
    previous = start;
  }
  return match;
}
