#include "cfg/cfg.h"

#include "base/arrays.h"
#include "base/error.h"

// Above this share of jumps into the middle of a block, the addresses belong to another build.
static const double MAX_STRAY_SHARE = 0.3;

struct builder {
  const struct address_map *map;
  struct pair_counts edges, calls;
  uint64_t *inflow, *outflow;
  uint64_t *at_least; // calls and returns show that a block ran, but may repeat within one visit
  double total, stray;
};

static void add_edge(struct builder *builder, uint32_t from, uint32_t to, uint64_t count) {
  pair_counts_add(&builder->edges, from, to, count);
  builder->outflow[from] += count;
  builder->inflow[to] += count;
}

static void note_ran(struct builder *builder, uint32_t block, uint64_t count) {
  builder->at_least[block] = MAX(builder->at_least[block], count);
}

static bool falls_to_next(const struct address_map *map, uint32_t block) {
  return map->blocks[block].flags & BLOCK_CAN_FALL_THROUGH && block + 1 < map->block_count &&
         map->blocks[block + 1].range == map->blocks[block].range;
}

static void add_return(struct builder *builder, uint32_t target, uint64_t address, uint64_t count) {
  const struct address_map *map = builder->map;
  note_ran(builder, target, count);
  // A call that ends a block returns to the start of the next one.
  if (address == map->blocks[target].address && target > 0 && falls_to_next(map, target - 1))
    add_edge(builder, target - 1, target, count);
}

static void add_branch(struct builder *builder, const struct pair_count *branch) {
  const struct address_map *map = builder->map;
  uint32_t source = address_map_block_at(map, branch->from);
  uint32_t target = address_map_branch_target(map, branch->to);
  if (source != NO_BLOCK)
    note_ran(builder, source, branch->count);
  if (target == NO_BLOCK)
    return;
  builder->total += (double)branch->count;

  uint32_t function = block_function(map, target);
  bool to_entry = branch->to == function_address(map, function);
  bool to_start = branch->to == map->blocks[target].address;
  bool from_return = source != NO_BLOCK && map->blocks[source].flags & BLOCK_RETURNS;
  bool local = source != NO_BLOCK && block_function(map, source) == function;
  // A conditional tail call shares its block with ordinary branches.
  bool jumps = local && (!from_return || map->blocks[source].flags & BLOCK_TAIL_CALLS);

  if (to_entry && jumps && !map->blocks[target].size && falls_to_next(map, target)) {
    // Nothing jumps to an entry block. Here it is empty, and a loop starts at its address.
    add_edge(builder, source, target + 1, branch->count);
  } else if (to_entry || (to_start && map->blocks[target].flags & BLOCK_IS_LANDING_PAD)) {
    builder->inflow[target] += branch->count;
    if (to_entry && source != NO_BLOCK)
      pair_counts_add(&builder->calls, source, function, branch->count);
  } else if (to_start && jumps) {
    add_edge(builder, source, target, branch->count);
  } else {
    if (source != NO_BLOCK && !from_return && source != target)
      builder->stray += (double)branch->count;
    add_return(builder, target, branch->to, branch->count);
  }
}

static void add_run(struct builder *builder, const struct pair_count *run) {
  uint32_t first = address_map_branch_target(builder->map, run->from);
  uint32_t last = address_map_block_at(builder->map, run->to);
  if (first == NO_BLOCK || last == NO_BLOCK || first > last)
    return;
  for (uint32_t block = first; block < last; block++)
    if (!falls_to_next(builder->map, block))
      return;
  for (uint32_t block = first; block < last; block++)
    add_edge(builder, block, block + 1, run->count);
}

struct cfg *cfg_build(const struct address_map *map, const struct branches *branches) {
  struct builder builder = {.map = map,
                            .inflow = g_new0(uint64_t, map->block_count),
                            .outflow = g_new0(uint64_t, map->block_count),
                            .at_least = g_new0(uint64_t, map->block_count)};
  for (size_t i = 0; i < branches->taken.capacity; i++)
    if (branches->taken.slots[i].count)
      add_branch(&builder, &branches->taken.slots[i]);
  for (size_t i = 0; i < branches->runs.capacity; i++)
    if (branches->runs.slots[i].count)
      add_run(&builder, &branches->runs.slots[i]);
  if (builder.stray > MAX_STRAY_SHARE * builder.total)
    fatal("%.0f of the profile's %.0f branches go where no branch of this binary can, so the binary was "
          "rebuilt since the profile was made. Record again.",
          builder.stray, builder.total);

  struct cfg *cfg = g_new(struct cfg, 1);
  *cfg = (struct cfg){.map = map, .block_counts = builder.at_least};
  for (uint32_t block = 0; block < map->block_count; block++) {
    uint64_t inflow = builder.inflow[block], outflow = builder.outflow[block];
    // An empty block has no instruction that could be seen to leave it.
    if (inflow > outflow && !map->blocks[block].size && falls_to_next(map, block))
      add_edge(&builder, block, block + 1, inflow - outflow);
    if (inflow || outflow)
      note_ran(&builder, block, MAX(inflow, outflow));
  }
  cfg->edges = pair_counts_sorted(&builder.edges);
  cfg->calls = pair_counts_sorted(&builder.calls);
  pair_counts_clear(&builder.edges);
  pair_counts_clear(&builder.calls);
  g_free(builder.inflow);
  g_free(builder.outflow);
  return cfg;
}

void cfg_free(struct cfg *cfg) {
  g_array_unref(cfg->edges);
  g_array_unref(cfg->calls);
  g_free(cfg->block_counts);
  g_free(cfg);
}

static size_t edges_before(const GArray *edges, uint32_t block) {
  size_t low = 0, high = edges->len;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (array_items(edges, struct pair_count)[middle].from < block)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const struct pair_count *cfg_function_edges(const struct cfg *cfg, uint32_t function, size_t *count) {
  const struct function *blocks = &cfg->map->functions[function];
  size_t first = edges_before(cfg->edges, blocks->first_block);
  *count = edges_before(cfg->edges, blocks->first_block + blocks->block_count) - first;
  return *count ? &array_items(cfg->edges, struct pair_count)[first] : NULL;
}
