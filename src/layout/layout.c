#include "layout/layout.h"

#include "base/arrays.h"
#include "base/error.h"
#include "layout/ext_tsp.h"
#include "layout/function_order.h"

#define NOT_HOT UINT32_MAX

static double function_count(const struct cfg *cfg, uint32_t index) {
  const struct function *function = &cfg->map->functions[index];
  double count = 0;
  for (uint32_t i = 0; i < function->block_count; i++)
    count += (double)cfg->block_counts[function->first_block + i];
  return count;
}

// The compiler finds a function by any of its names, and static functions may share one. A second entry for
// a name is fatal there, so the hottest function keeps the name.
static GArray *choose_functions(const struct cfg *cfg, uint32_t *namesakes) {
  const struct address_map *map = cfg->map;
  g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
  g_autofree double *counts = g_new(double, map->function_count);
  for (uint32_t i = 0; i < map->function_count; i++) {
    counts[i] = function_count(cfg, i);
    for (uint32_t k = 0; counts[i] > 0 && k < map->functions[i].name_count; k++) {
      char *name = (char *)map->functions[i].names[k].name;
      const double *owner = g_hash_table_lookup(owners, name);
      if (!owner || *owner < counts[i])
        g_hash_table_insert(owners, name, &counts[i]);
    }
  }

  GArray *chosen = array_new(uint32_t);
  for (uint32_t i = 0; i < map->function_count; i++) {
    if (counts[i] == 0 || !map->functions[i].name_count)
      continue;
    bool owns_names = true;
    for (uint32_t k = 0; k < map->functions[i].name_count; k++)
      owns_names &= g_hash_table_lookup(owners, map->functions[i].names[k].name) == &counts[i];
    if (owns_names)
      g_array_append_val(chosen, i);
    else
      ++*namesakes;
  }
  return chosen;
}

// Landing pads must share a section, so one hot pad makes them all hot.
static bool has_hot_landing_pad(const struct cfg *cfg, const struct function *function) {
  for (uint32_t block = function->first_block; block < function->first_block + function->block_count; block++)
    if (cfg->block_counts[block] && cfg->map->blocks[block].flags & BLOCK_IS_LANDING_PAD)
      return true;
  return false;
}

// An unreachable block is empty, and breaks exceptions if it opens the cold part. Alone there, its unwind
// entry hides that of the next code in lld's table. Ahead of a landing pad, LLVM may put the pad at offset 0,
// which means "no pad".
static bool stays_hot(const struct cfg *cfg, uint32_t index, uint32_t hot_flags) {
  const struct block *block = &cfg->map->blocks[index];
  return cfg->block_counts[index] || block->flags & hot_flags || block_is_unreachable(block);
}

static struct function_layout order_blocks(const struct cfg *cfg, uint32_t index) {
  const struct function *function = &cfg->map->functions[index];
  g_autofree struct tsp_node *nodes = g_new(struct tsp_node, function->block_count);
  g_autofree uint32_t *block_of_node = g_new(uint32_t, function->block_count);
  g_autofree uint32_t *node_of_block = g_new(uint32_t, function->block_count);
  uint32_t hot_flags = has_hot_landing_pad(cfg, function) ? BLOCK_IS_LANDING_PAD : 0;
  uint32_t node_count = 0;
  for (uint32_t i = 0; i < function->block_count; i++) {
    uint32_t block = function->first_block + i;
    if (i > 0 && !stays_hot(cfg, block, hot_flags))
      continue;
    node_of_block[i] = node_count;
    block_of_node[node_count] = block;
    nodes[node_count++] = (struct tsp_node){cfg->map->blocks[block].size, cfg->block_counts[block]};
  }

  size_t edge_count = 0;
  const struct pair_count *counts = cfg_function_edges(cfg, index, &edge_count);
  g_autofree struct tsp_edge *edges = g_new(struct tsp_edge, edge_count);
  for (size_t i = 0; i < edge_count; i++)
    edges[i] = (struct tsp_edge){node_of_block[counts[i].from - function->first_block],
                                 node_of_block[counts[i].to - function->first_block], counts[i].count};

  uint32_t *order = g_new(uint32_t, node_count);
  ext_tsp_order(&(struct tsp_graph){nodes, edges, node_count, (uint32_t)edge_count}, order);
  for (uint32_t i = 0; i < node_count; i++)
    order[i] = block_of_node[order[i]];
  return (struct function_layout){index, order, node_count};
}

static GArray *calls_between(const struct cfg *cfg, const struct function_layout *functions, uint32_t count) {
  g_autofree uint32_t *node_of_function = g_new(uint32_t, cfg->map->function_count);
  for (uint32_t i = 0; i < cfg->map->function_count; i++)
    node_of_function[i] = NOT_HOT;
  for (uint32_t i = 0; i < count; i++)
    node_of_function[functions[i].function] = i;

  struct pair_counts calls = {0};
  for (guint i = 0; i < cfg->calls->len; i++) {
    const struct pair_count *call = &array_items(cfg->calls, struct pair_count)[i];
    uint32_t caller = node_of_function[block_function(cfg->map, (uint32_t)call->from)];
    if (caller != NOT_HOT && node_of_function[call->to] != NOT_HOT)
      pair_counts_add(&calls, caller, node_of_function[call->to], call->count);
  }
  GArray *sorted = pair_counts_sorted(&calls);
  pair_counts_clear(&calls);
  return sorted;
}

struct layout *layout_compute(const struct cfg *cfg) {
  struct layout *layout = g_new0(struct layout, 1);
  g_autoptr(GArray) chosen = choose_functions(cfg, &layout->namesakes);
  uint32_t count = chosen->len;
  if (!cfg->map->symbols->len)
    fatal("the binary has no symbol table, and a layout names functions. Use the binary before it is "
          "stripped.");
  if (!count)
    fatal("the profile has no count in any function of the address map. Record a run that uses the code "
          "that was compiled with the map.");

  g_autofree struct function_layout *functions = g_new(struct function_layout, count);
  g_autofree struct call_node *nodes = g_new0(struct call_node, count);
  for (uint32_t i = 0; i < count; i++) {
    functions[i] = order_blocks(cfg, array_items(chosen, uint32_t)[i]);
    nodes[i].count = function_count(cfg, functions[i].function);
    for (uint32_t k = 0; k < functions[i].block_count; k++)
      nodes[i].size += cfg->map->blocks[functions[i].blocks[k]].size;
  }

  g_autoptr(GArray) calls = calls_between(cfg, functions, count);
  g_autofree uint32_t *order = g_new(uint32_t, count);
  function_order(nodes, count, calls, order);
  layout->cfg = cfg;
  layout->function_count = count;
  layout->functions = g_new(struct function_layout, count);
  for (uint32_t i = 0; i < count; i++)
    layout->functions[i] = functions[order[i]];
  return layout;
}

void layout_free(struct layout *layout) {
  for (uint32_t i = 0; i < layout->function_count; i++)
    g_free(layout->functions[i].blocks);
  g_free(layout->functions);
  g_free(layout);
}
