// Registers are saved in the 128 bytes below the stack pointer, which signals leave alone. The stack pointer
// then never moves, so the function's unwind tables stay true. Only a function that keeps its own data
// there has the pointer stepped over it.
#include "base/arrays.h"
#include "base/error.h"
#include "record/arch/arch.h"
#include "record/runtime/memory.h"

#define EMIT(out, bytes) assembler_append(out, bytes, sizeof(bytes) - 1)

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define SAVE_RAX "\x48\x89\x44\x24\xf8"    // mov %rax, -8(%rsp)
#define RESTORE_RAX "\x48\x8b\x44\x24\xf8" // mov -8(%rsp), %rax

#define SKIP_RED_ZONE "\x48\x8d\x64\x24\x80"               // lea -128(%rsp), %rsp
#define UNSKIP_RED_ZONE "\x48\x8d\xa4\x24\x80\x00\x00\x00" // lea 128(%rsp), %rsp

enum { FIELD = 4, JUMP_OPCODE = 0xe9, JUMP_SIZE = 1 + FIELD, ENDBR64_SIZE = 4 };
enum { SHORT_BRANCH_OPCODE = 0x70, SHORT_JUMP_OPCODE = 0xeb };

extern const uint8_t recorder_runtime[RUNTIME_BYTES];

void arch_link(struct assembler *out, uint64_t link, uint64_t target) {
  assembler_store(out, link, target - (link + FIELD), FIELD);
}

static void emit_field(struct assembler *out, uint64_t target) {
  arch_link(out, assembler_reserve(out, FIELD), target);
}

static void note_runtime_use(struct assembler *out) {
  array_add(out->runtime_uses, uint32_t, (uint32_t)out->size);
}

static void emit_runtime_field(struct assembler *out, uint64_t offset) {
  note_runtime_use(out);
  emit_field(out, out->base + offset);
}

static uint64_t counter_offset(uint32_t counter) {
  return LANES_OFFSET + sizeof(uint64_t) * counter;
}

static void emit_counter_field(struct assembler *out, uint32_t counter) {
  emit_runtime_field(out, counter_offset(counter));
}

// Appends the instruction from byte `first` on.
static void emit_tail(struct assembler *out, const struct instruction *instruction, size_t first) {
  assembler_append(out, instruction->bytes + first, instruction->length - first);
  uint64_t end = assembler_here(out);
  if (instruction->relative_field)
    assembler_store(out, end - instruction->length + instruction->relative_field, instruction->target - end,
                    FIELD);
}

void arch_emit_copy(struct assembler *out, const struct instruction *instruction) {
  emit_tail(out, instruction, 0);
}

uint64_t arch_emit_jump(struct assembler *out) {
  assembler_number(out, JUMP_OPCODE, 1);
  return assembler_reserve(out, FIELD);
}

uint64_t arch_emit_call(struct assembler *out) {
  EMIT(out, "\xe8");
  return assembler_reserve(out, FIELD);
}

uint64_t arch_emit_branch(struct assembler *out, const struct instruction *branch) {
  EMIT(out, "\x0f");
  assembler_number(out, 0x80U | branch->condition, 1);
  return assembler_reserve(out, FIELD);
}

void arch_emit_jump_back(struct assembler *out, const struct instruction *branch, uint64_t target) {
  uint64_t short_end = assembler_here(out) + 2;
  if (short_end - target > -INT8_MIN) {
    arch_link(out, branch ? arch_emit_branch(out, branch) : arch_emit_jump(out), target);
    return;
  }
  assembler_number(out, branch ? SHORT_BRANCH_OPCODE | branch->condition : SHORT_JUMP_OPCODE, 1);
  assembler_number(out, target - short_end, 1);
}

uint64_t arch_emit_skip(struct assembler *out, const struct instruction *branch) {
  assembler_number(out, SHORT_BRANCH_OPCODE | (branch->condition ^ 1U), 1);
  return assembler_reserve(out, 1);
}

void arch_end_skip(struct assembler *out, uint64_t link) {
  assembler_store(out, link, assembler_here(out) - (link + 1), 1);
}

void arch_emit_count(struct assembler *out, uint32_t counter, bool keep_flags, bool keep_red_zone) {
  if (!keep_flags) {
    EMIT(out, "\x65\x48\xff\x05"); // incq %gs:X(%rip)
    emit_counter_field(out, counter);
    return;
  }
  if (keep_red_zone)
    EMIT(out, SKIP_RED_ZONE);
  EMIT(out, SAVE_RAX "\x65\x48\x8b\x05"); // mov %gs:X(%rip), %rax
  emit_counter_field(out, counter);
  EMIT(out, "\x48\x8d\x40\x01"   // lea 1(%rax), %rax
            "\x65\x48\x89\x05"); // mov %rax, %gs:X(%rip)
  emit_counter_field(out, counter);
  EMIT(out, RESTORE_RAX);
  if (keep_red_zone)
    EMIT(out, UNSKIP_RED_ZONE);
}

// Turns `jmp *OPERAND` or `call *OPERAND` into `mov OPERAND, %rax`.
static void emit_load_target(struct assembler *out, const struct instruction *jump) {
  enum {
    REX = 0x40,
    REX_WIDE = 0x48,
    REX_INDEX_AND_BASE = 3,
    FS = 0x64,
    ADDRESS_SIZE = 0x67,
    NOT_REG = 0xc7
  };
  unsigned rex = REX_WIDE;
  for (const uint8_t *prefix = jump->bytes; prefix < jump->bytes + jump->operand_field - 1; prefix++) {
    if ((*prefix & 0xf0) == REX)
      rex |= *prefix & REX_INDEX_AND_BASE;
    else if (*prefix == FS || *prefix == ADDRESS_SIZE)
      assembler_append(out, prefix, 1);
  }
  assembler_number(out, rex, 1);
  EMIT(out, "\x8b");
  assembler_number(out, jump->bytes[jump->operand_field] & NOT_REG, 1);
  emit_tail(out, jump, jump->operand_field + 1U);
}

// No instruction here changes a flag.
void arch_emit_dispatch(struct assembler *out, const struct instruction *jump, const struct dispatch *tables,
                        bool keep_red_zone) {
  if (keep_red_zone)
    EMIT(out, SKIP_RED_ZONE);
  EMIT(out, SAVE_RAX "\x48\x89\x4c\x24\xf0"   // mov %rcx, -16(%rsp)
                     "\x48\x89\x54\x24\xe8"); // mov %rdx, -24(%rsp)
  emit_load_target(out, jump);
  EMIT(out, "\x0f\xb6\x88"); // movzbl X(%rax), %ecx
  assembler_number(out, tables->to_low_bytes, FIELD);
  if (tables->to_high_bytes) {
    EMIT(out, "\x8a\xa8"); // mov X(%rax), %ch
    assembler_number(out, tables->to_high_bytes, FIELD);
  }
  EMIT(out, "\x48\x8d\x05"); // lea X(%rip), %rax
  emit_field(out, tables->labels);
  uint64_t counters = out->base + counter_offset(tables->first_counter) - tables->labels;
  EMIT(out, "\x65\x48\x8b\x94\xc8"); // mov %gs:X(%rax,%rcx,8), %rdx
  note_runtime_use(out);
  assembler_number(out, counters, FIELD);
  EMIT(out, "\x48\x8d\x52\x01"       // lea 1(%rdx), %rdx
            "\x65\x48\x89\x94\xc8"); // mov %rdx, %gs:X(%rax,%rcx,8)
  note_runtime_use(out);
  assembler_number(out, counters, FIELD);
  EMIT(out, "\x48\x63\x0c\x88"       // movslq (%rax,%rcx,4), %rcx
            "\x48\x8d\x04\x08"       // lea (%rax,%rcx), %rax
            "\x48\x8b\x4c\x24\xf0"   // mov -16(%rsp), %rcx
            "\x48\x8b\x54\x24\xe8"); // mov -24(%rsp), %rdx
  if (keep_red_zone)
    EMIT(out, "\x3e\xff\xe0"); // notrack jmp *%rax
  else
    EMIT(out, "\x48\x89\x44\x24\xf0"          // mov %rax, -16(%rsp)
         RESTORE_RAX "\x3e\xff\x64\x24\xf0"); // notrack jmp *-16(%rsp)
}

uint64_t arch_emit_dispatch_end(struct assembler *out, uint64_t label) {
  uint64_t start = assembler_here(out);
  EMIT(out, RESTORE_RAX UNSKIP_RED_ZONE);
  arch_emit_jump_back(out, NULL, label);
  return start;
}

static void emit_runtime_call(struct assembler *out, uint64_t entry_point) {
  EMIT(out, "\xe8");
  emit_runtime_field(out, entry_point);
}

static void emit_argument(struct assembler *out, uint64_t value) {
  EMIT(out, "\xc7\x44\x24\xe8"); // movl $X, -24(%rsp)
  assembler_number(out, value, FIELD);
}

void arch_emit_lane_check(struct assembler *out) {
  emit_runtime_call(out, RUNTIME_LANE_CHECK);
}

void arch_emit_call_count(struct assembler *out, const struct instruction *call) {
  EMIT(out, "\x48\x89\x44\x24\xf0"); // mov %rax, -16(%rsp)
  emit_load_target(out, call);
  emit_argument(out, call->address);
  emit_runtime_call(out, RUNTIME_COUNT_CALL);
}

void arch_emit_step(struct assembler *out, uint32_t step, bool keep_flags, bool keep_red_zone) {
  if (!keep_flags) {
    EMIT(out, "\x65\x48\xff\x0d"); // decq %gs:X(%rip)
    emit_counter_field(out, LANE_COUNTDOWN_WORD);
    EMIT(out, "\x79\x00"); // jns past the rest
  }
  uint64_t rest = assembler_here(out);
  if (keep_red_zone)
    EMIT(out, SKIP_RED_ZONE);
  emit_argument(out, step);
  emit_runtime_call(out, keep_flags ? RUNTIME_COUNT_DOWN_AND_STEP : RUNTIME_STEP);
  if (keep_red_zone)
    EMIT(out, UNSKIP_RED_ZONE);
  if (!keep_flags)
    arch_end_skip(out, rest - 1);
}

// Indirect calls must still land on the ENDBR64.
static size_t kept_bytes(const uint8_t *bytes) {
  return memcmp(bytes, ENDBR64, ENDBR64_SIZE) == 0 ? ENDBR64_SIZE : 0;
}

size_t arch_redirect_size(const struct instruction *first) {
  return (first->length == ENDBR64_SIZE ? kept_bytes(first->bytes) : 0) + JUMP_SIZE;
}

void arch_redirect(uint8_t *bytes, uint64_t address, uint64_t target) {
  size_t kept = kept_bytes(bytes);
  uint32_t distance = (uint32_t)(target - (address + kept + JUMP_SIZE));
  bytes[kept] = JUMP_OPCODE;
  memcpy(bytes + kept + 1, &distance, FIELD);
}

uint64_t arch_emit_runtime(struct assembler *out, const struct runtime_parameters *parameters) {
  uint64_t runtime = assembler_align(out, PAGE_BYTES);
  if (runtime + LANES_OFFSET + parameters->lane_bytes > INT32_MAX)
    fatal(TOO_LARGE_TO_RECORD);
  assembler_append(out, recorder_runtime, RUNTIME_BYTES);
  const uint64_t words[][2] = {
      {PARAMETER_RESUME, parameters->resume - runtime},
      {PARAMETER_LANE_BYTES, parameters->lane_bytes},
      {PARAMETER_LANE_COUNT, parameters->lane_count},
      {PARAMETER_START_COUNTER, parameters->start_counter},
      {PARAMETER_FILE_BYTES, parameters->file_bytes},
      {PARAMETER_ADDRESS, runtime},
      {PARAMETER_CALLS, LANES_OFFSET + parameters->first_call_counter * sizeof(uint64_t)},
      {PARAMETER_CALL_MASK, (parameters->call_slots - 1) * CALL_SLOT_BYTES},
      {PARAMETER_BURSTS, LANES_OFFSET + parameters->lane_bytes * parameters->lane_count},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
    assembler_store(out, runtime + words[i][0], words[i][1], sizeof(uint64_t));
  g_strlcpy((char *)out->bytes + (runtime - out->base) + PARAMETER_PATH, parameters->counter_file,
            RUNTIME_BYTES - PARAMETER_PATH);

  for (guint i = 0; i < out->runtime_uses->len; i++) {
    uint32_t offset = array_items(out->runtime_uses, uint32_t)[i], distance = 0;
    memcpy(&distance, out->bytes + offset, FIELD);
    assembler_store(out, out->base + offset, distance + (runtime - out->base), FIELD);
  }
  return runtime + RUNTIME_START;
}
