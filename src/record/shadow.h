// The shadow text: a copy of every function in the address map, with counters in it.
#pragma once

#include "record/bursts.h"

struct shadow_function {
  uint64_t door;  // where the original's entry jumps to; 0 if the function has no copy
  uint64_t entry; // where other copies call it
  uint64_t end;
  bool redirected; // false if the original is too short to hold a jump, and runs uncounted if it is called
  uint32_t first_counter, counter_count;
};

struct shadow {
  const struct binary *binary;
  const struct address_map *map; // NULL for a shadow with no functions
  struct assembler out;
  struct shadow_function *functions;
  uint32_t function_count, uncopied_count;
  uint64_t unwind_header, unwind_header_size;
  uint32_t first_call_counter, call_slots; // the table of indirect calls
};

// Counters are numbered from `*next_counter`, which moves past them. Without `steps` no bursts are traced.
void shadow_build(struct shadow *shadow, const struct binary *binary, const struct address_map *map,
                  uint32_t *next_counter, GArray *steps);
void shadow_clear(struct shadow *shadow);

// The copy of the function that starts at `address`, or NULL.
const struct shadow_function *shadow_copy_of(const struct shadow *shadow, uint64_t address);
