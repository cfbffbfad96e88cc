// The path profile: how often each short sequence of blocks ran within one call of a function.
#pragma once

#include "elf/address_map.h"
#include "input/input.h"

enum { MAX_PATH_BLOCKS = 16 };

// The blocks that led up to a visit, and last the visited one. Every occurrence of a shorter sequence is the
// end of exactly one of these.
struct path {
  double count;
  uint32_t length;
  uint32_t blocks[MAX_PATH_BLOCKS];
};

// `length` is at most MAX_PATH_BLOCKS.
struct paths *paths_new(const struct address_map *map, uint32_t length);
void paths_free(struct paths *paths);

// Takes a struct paths.
trace_visitor paths_add_trace;

// Call after the last trace. Returns whether there was any.
bool paths_finish(struct paths *paths);

// An array of struct path in a fixed order, or NULL if the function has none.
const GPtrArray *paths_of_function(const struct paths *paths, uint32_t function);
