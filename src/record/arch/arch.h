// All that the recorder needs to know of an instruction set.
#pragma once

#include "base/cursor.h"
#include "record/assembler.h"

enum control {
  CONTROL_PLAIN,
  CONTROL_CALL,
  CONTROL_OPAQUE_CALL, // an indirect call or a system call
  CONTROL_BRANCH,      // conditional
  CONTROL_JUMP,
  CONTROL_INDIRECT_JUMP,
  CONTROL_STOP, // a return or a trap
};

enum trait {
  TRAIT_PADDING = 1 << 0,
  TRAIT_CALLS = 1 << 1,
  TRAIT_BELOW_STACK = 1 << 2,   // addresses memory below the stack pointer
  TRAIT_BELOW_FRAME = 1 << 3,   // addresses memory that may be, if the function calls nothing
  TRAIT_READS_STACK = 1 << 4,   // an indirect jump whose operand depends on the stack pointer
  TRAIT_USES_LANE_BASE = 1 << 5 // uses the register that selects a thread's counters
};

struct instruction {
  uint64_t address;
  uint64_t target; // of a direct transfer, or of an operand relative to the instruction
  const uint8_t *bytes;
  uint16_t flags_read, flags_overwritten; // only those that a counter would change
  uint8_t length, control, traits;
  uint8_t relative_field, operand_field; // offsets in `bytes`; 0 for none
  uint8_t condition;
};

extern const uint16_t arch_machine;

// False for bytes that are no instruction, or one that cannot run at another address.
bool arch_decode(struct cursor *bytes, uint64_t address, struct instruction *instruction);

void arch_emit_copy(struct assembler *out, const struct instruction *instruction);

// Each of these returns a link, which arch_link aims later.
uint64_t arch_emit_jump(struct assembler *out);
uint64_t arch_emit_call(struct assembler *out);
uint64_t arch_emit_branch(struct assembler *out, const struct instruction *branch);
void arch_link(struct assembler *out, uint64_t link, uint64_t target);

// To a place that is already emitted. Without `branch` it is unconditional.
void arch_emit_jump_back(struct assembler *out, const struct instruction *branch, uint64_t target);

// Between these two go a counter and a jump, which run only if `branch` would be taken.
uint64_t arch_emit_skip(struct assembler *out, const struct instruction *branch);
void arch_end_skip(struct assembler *out, uint64_t link);

// `keep_red_zone` says that the function has data below the stack pointer.
void arch_emit_count(struct assembler *out, uint32_t counter, bool keep_flags, bool keep_red_zone);

struct dispatch {
  // The distances from a block's original address to the two bytes of its number. With few blocks the second
  // is 0.
  uint64_t to_low_bytes, to_high_bytes;
  uint64_t labels;        // for each block, the 32-bit distance from this table to its copy
  uint32_t first_counter; // for each block, a counter
};

// An indirect jump that counts its target and goes to the target's copy.
void arch_emit_dispatch(struct assembler *out, const struct instruction *jump, const struct dispatch *tables,
                        bool keep_red_zone);

// With `keep_red_zone`, that jump must reach `label` through this. Returns its address.
uint64_t arch_emit_dispatch_end(struct assembler *out, uint64_t label);

// Counts the target of the indirect call or tail call that follows. Nothing below the stack pointer may be
// live.
void arch_emit_call_count(struct assembler *out, const struct instruction *call);

// A place that a burst notes when it passes.
void arch_emit_step(struct assembler *out, uint32_t step, bool keep_flags, bool keep_red_zone);

// Makes sure that the calling thread has a lane of counters to itself. For a function's entry.
void arch_emit_lane_check(struct assembler *out);

// How many bytes of a function's start arch_redirect needs, and the change itself.
size_t arch_redirect_size(const struct instruction *first);
void arch_redirect(uint8_t *bytes, uint64_t address, uint64_t target);

// What the runtime is told. It maps the counter file at start-up and then goes to `resume`.
struct runtime_parameters {
  uint64_t resume;
  uint64_t lane_bytes, lane_count, file_bytes;
  uint64_t start_counter;
  uint64_t first_call_counter, call_slots; // a power of two
  const char *counter_file;
};

// Returns the address to start at. The runtime's own page and then the lanes must follow in memory.
uint64_t arch_emit_runtime(struct assembler *out, const struct runtime_parameters *parameters);
