#include "layout/verify.h"

static bool has_blocks(const struct layout *layout, const struct function_layout *asked,
                       const struct address_map *result, const struct function *function) {
  const struct range *hot = &result->ranges[function->first_range];
  if (hot->block_count != asked->block_count)
    return false;
  for (uint32_t i = 0; i < asked->block_count; i++)
    if (result->blocks[hot->first_block + i].id != layout->cfg->map->blocks[asked->blocks[i]].id)
      return false;
  return true;
}

// For each function of the layout, its counterpart in the result: of several with its name, one that fits.
static const struct function **find_counterparts(const struct layout *layout,
                                                 const struct address_map *result) {
  const struct function **counterparts = g_new0(const struct function *, layout->function_count);
  g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
  for (uint32_t i = 0; i < layout->function_count; i++) {
    const struct function *function = &layout->cfg->map->functions[layout->functions[i].function];
    g_hash_table_insert(asked, (char *)function->names[0].name, &layout->functions[i]);
  }
  for (uint32_t i = 0; i < result->function_count; i++) {
    const struct function *function = &result->functions[i];
    for (uint32_t k = 0; k < function->name_count; k++) {
      const struct function_layout *hot = g_hash_table_lookup(asked, function->names[k].name);
      if (hot && (!counterparts[hot - layout->functions] || has_blocks(layout, hot, result, function)))
        counterparts[hot - layout->functions] = function;
    }
  }
  return counterparts;
}

struct layout_match layout_verify(const struct layout *layout, const struct address_map *result) {
  struct layout_match match = {0};
  g_autofree const struct function **counterparts = find_counterparts(layout, result);
  uint64_t previous = 0;
  for (uint32_t i = 0; i < layout->function_count; i++) {
    const struct function_layout *asked = &layout->functions[i];
    const struct function *function = counterparts[i];
    bool ordered = false, placed = false;
    if (function) {
      uint64_t address = result->ranges[function->first_range].start;
      ordered = has_blocks(layout, asked, result, function);
      placed = address >= previous;
      previous = address;
      match.split += function->range_count > 1;
    }
    match.blocks_as_asked += ordered;
    match.placed_as_asked += placed;
    if (!(ordered && placed) && !match.first_mismatch)
      match.first_mismatch = layout->cfg->map->functions[asked->function].names[0].name;
  }
  return match;
}
