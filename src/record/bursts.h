// A burst is a short list of the steps that a thread passed: the starts of pieces, and the places that calls
// return to. The taken branches between them follow from the code.
#pragma once

#include "record/code.h"

struct step_point {
  const struct address_map *map;
  uint32_t address;
  uint32_t return_address; // of the call just before it, or 0
  uint32_t exit, target;   // the next instruction that may branch, and where to if it is direct
  uint32_t next;           // the step that it may fall through to, or 0
  uint8_t control;
  bool is_entry, is_landing_pad;
};

// Adds the step ahead of an instruction to an array of struct step_point, and returns its number, from 1.
uint32_t steps_add(GArray *steps, const struct code *code, uint32_t instruction);

// Adds arrays of struct branch_record to `traces`, for the part of the burst that is in the map's binary.
void burst_to_traces(const GArray *steps, const struct address_map *map, const uint32_t *burst,
                     GPtrArray *traces);
