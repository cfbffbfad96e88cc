// The basic block address map that clang writes with -fbasic-block-address-map: the bounds and the ID of
// every block in every function.
#pragma once

#include "elf/binary.h"
#include "elf/symbols.h"

#define NO_BLOCK UINT32_MAX

enum block_flag {
  BLOCK_RETURNS = 1 << 0, // or ends in a tail call
  BLOCK_TAIL_CALLS = 1 << 1,
  BLOCK_IS_LANDING_PAD = 1 << 2,
  BLOCK_CAN_FALL_THROUGH = 1 << 3,
  BLOCK_BRANCHES_INDIRECTLY = 1 << 4,
  BLOCK_MAY_CALL = 1 << 5, // it has a call, or the map is too old to say
};

struct block {
  uint64_t address;
  uint32_t size, range;
  uint32_t id : 24, flags : 8;
  float frequency; // the compiler's estimate, relative within the function; 0 if the map has none
};

// A contiguous part of a function. Only a split function has several.
struct range {
  uint64_t start, end;
  uint32_t function, first_block, block_count;
};

struct function {
  uint32_t first_range, range_count; // the first range starts with the entry block
  uint32_t first_block, block_count;
  uint64_t entry_count; // from the PGO profile; 0 if the map has none
  const struct symbol *names;
  uint32_t name_count;
  bool has_hashes;
};

struct call_end {
  uint32_t block, offset;
};

struct address_map {
  struct function *functions;
  struct range *ranges;
  struct block *blocks;
  uint32_t function_count, range_count, block_count;
  size_t block_room;
  uint32_t *ranges_by_address;
  uint64_t *range_starts; // in the same order
  GArray *symbols;
  GArray *hashes, *call_ends; // the details: a uint64_t for each block, and struct call_end
};

// Stops the program if the binary has no map or a damaged one. The binary must outlive the map.
struct address_map *address_map_read(const struct binary *binary);
struct address_map *address_map_read_details(const struct binary *binary);
bool address_map_exists(const struct binary *binary);

void address_map_free(struct address_map *map);
typedef struct address_map address_map_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(address_map_t, address_map_free)

// The block that holds the byte at `address`, or NO_BLOCK.
uint32_t address_map_block_at(const struct address_map *map, uint64_t address);

// The block that a branch to `address` enters. It may be an empty one, or the one that ends there.
uint32_t address_map_branch_target(const struct address_map *map, uint64_t address);

// How many of the block's calls end at or before `address`. Needs the details.
uint32_t address_map_calls_before(const struct address_map *map, uint32_t block, uint64_t address);

static inline bool block_falls_to_next(const struct address_map *map, uint32_t block) {
  return map->blocks[block].flags & BLOCK_CAN_FALL_THROUGH && block + 1 < map->block_count &&
         map->blocks[block + 1].range == map->blocks[block].range;
}

// What `unreachable` leaves, as after a throw.
static inline bool block_is_unreachable(const struct block *block) {
  return !block->size && !(block->flags & BLOCK_CAN_FALL_THROUGH);
}

static inline uint32_t block_function(const struct address_map *map, uint32_t block) {
  return map->ranges[map->blocks[block].range].function;
}

static inline uint64_t function_address(const struct address_map *map, uint32_t function) {
  return map->ranges[map->functions[function].first_range].start;
}
