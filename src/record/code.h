// One function, decoded and cut into pieces: runs of instructions that are entered only at the first and
// that branch only at the last. A block of the address map is one piece or several.
#pragma once

#include "elf/address_map.h"
#include "record/arch/arch.h"

#define NONE UINT32_MAX

struct piece {
  uint32_t first, last; // instructions
  uint32_t last_call;   // NONE if it calls nothing
  uint32_t taken, next; // pieces; NONE where control leaves the function or cannot go
  uint32_t block;       // of the address map
  uint16_t live_flags;  // on entry
  bool is_landing_pad;
  bool dispatches; // ends in an indirect jump to another piece
};

struct code {
  const struct address_map *map;
  const struct function *function;
  struct instruction *instructions; // range by range, without the padding between blocks
  uint32_t *range_starts;           // each range's first instruction, and then the count
  uint32_t *piece_of;               // for each instruction
  struct piece *pieces;
  uint32_t instruction_count, piece_count, dispatch_count;
  uint16_t any_live_flags;
  bool uses_red_zone;
};

// False if the function cannot run at another address. Call code_clear either way.
bool code_decode(struct code *code, const struct binary *binary, const struct address_map *map,
                 uint32_t function);
void code_clear(struct code *code);

// The first instruction of a range at or after `address`; failing that, the one after the range.
uint32_t code_seek(const struct code *code, uint32_t range, uint64_t address);

// The piece that control reaches at `address`, or NONE.
uint32_t code_piece_at(const struct code *code, uint64_t address);

// The flags that still matter just before an instruction, which may be one past the piece's last.
uint16_t code_live_flags(const struct code *code, const struct piece *piece, uint32_t instruction);

static inline const struct instruction *piece_end(const struct code *code, const struct piece *piece) {
  return &code->instructions[piece->last];
}

static inline uint64_t piece_address(const struct code *code, uint32_t piece) {
  return code->instructions[code->pieces[piece].first].address;
}

static inline bool control_continues(enum control control) {
  return control <= CONTROL_BRANCH;
}
