// Unwind and exception tables for the copied functions, so that throws and backtraces pass through them.
#pragma once

#include "record/code.h"

// Where a function's code went.
struct placement {
  const struct code *code;
  uint64_t start;
  uint64_t *range_ends; // a range starts where the one before it ends
  uint64_t *rows;       // for each instruction, the address from which its unwind rules hold
  uint64_t *labels;     // for each piece
};

struct unwind_index {
  const struct binary *binary;
  uint64_t header, frames; // the addresses of .eh_frame_hdr and .eh_frame; 0 without them
  const uint8_t *table;    // of the original functions
  uint32_t count;
  GArray *added;
};

void unwind_index_open(struct unwind_index *index, const struct binary *binary);
void unwind_index_clear(struct unwind_index *index);

// Appends the tables of one copy. False if the original's cannot be understood.
bool unwind_copy(struct unwind_index *index, const struct placement *placement, struct assembler *out);

// Appends an .eh_frame_hdr that finds both originals and copies.
void unwind_index_emit(const struct unwind_index *index, struct assembler *out);
