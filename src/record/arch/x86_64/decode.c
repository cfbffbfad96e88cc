#include "record/arch/arch.h"

#include "base/parallel.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <limits.h>

// The runtime is assembled on an x86-64 host alone.
#ifdef __x86_64__
const uint16_t arch_machine = EM_X86_64;
#else
const uint16_t arch_machine = EM_NONE;
#endif

// What `inc` changes: all arithmetic flags but the carry.
static const ZydisAccessedFlagsMask COUNTER_FLAGS =
    ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_PF;

enum { MODRM_REGISTER = 3, RM_HAS_SIB = 4, RM_FRAME_OR_RIP = 5 };

static enum control control_of(const ZydisDecodedInstruction *decoded) {
  bool direct = decoded->raw.imm[0].is_relative;
  switch (decoded->meta.category) {
  case ZYDIS_CATEGORY_COND_BR:
    return direct ? CONTROL_BRANCH : CONTROL_PLAIN;
  case ZYDIS_CATEGORY_UNCOND_BR:
    if (decoded->mnemonic != ZYDIS_MNEMONIC_JMP)
      return CONTROL_PLAIN;
    return direct ? CONTROL_JUMP : CONTROL_INDIRECT_JUMP;
  case ZYDIS_CATEGORY_CALL:
    return direct ? CONTROL_CALL : CONTROL_OPAQUE_CALL;
  case ZYDIS_CATEGORY_SYSCALL:
  case ZYDIS_CATEGORY_INTERRUPT:
    return CONTROL_OPAQUE_CALL;
  case ZYDIS_CATEGORY_RET:
    return CONTROL_STOP;
  default:
    // A handler may step over a trap, so it is a call that seldom returns.
    return decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_UD1
               ? CONTROL_OPAQUE_CALL
               : CONTROL_PLAIN;
  }
}

static bool has_memory_operand(const ZydisDecodedInstruction *decoded) {
  return decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded->raw.modrm.mod != MODRM_REGISTER;
}

static void read_flags(const ZydisDecodedInstruction *decoded, struct instruction *instruction) {
  const ZydisAccessedFlags *flags = decoded->cpu_flags;
  // With a count of zero, these leave the flags alone.
  bool may_skip = decoded->meta.category == ZYDIS_CATEGORY_SHIFT ||
                  decoded->meta.category == ZYDIS_CATEGORY_ROTATE ||
                  decoded->meta.category == ZYDIS_CATEGORY_STRINGOP;
  if (decoded->meta.category == ZYDIS_CATEGORY_CALL) {
    instruction->flags_overwritten = (uint16_t)COUNTER_FLAGS;
  } else if (flags && instruction->control != CONTROL_OPAQUE_CALL) {
    instruction->flags_read = (uint16_t)(flags->tested & COUNTER_FLAGS);
    ZydisAccessedFlagsMask written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    instruction->flags_overwritten = may_skip ? 0 : (uint16_t)(written & COUNTER_FLAGS);
  }
}

// The traits of an instruction whose displacement is negative.
static unsigned stack_traits(const ZydisDecoder *decoder, const ZydisDecoderContext *context,
                             const ZydisDecodedInstruction *decoded, enum control control) {
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  if ((decoded->raw.modrm.rm != RM_HAS_SIB && decoded->raw.modrm.rm != RM_FRAME_OR_RIP) ||
      ZYAN_FAILED(
          ZydisDecoderDecodeOperands(decoder, context, decoded, operands, decoded->operand_count_visible)))
    return 0;
  for (int i = 0; i < decoded->operand_count_visible; i++) {
    if (operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY)
      continue;
    const ZydisDecodedOperandMem *memory = &operands[i].mem;
    bool stack = memory->base == ZYDIS_REGISTER_RSP;
    unsigned traits = stack && control == CONTROL_INDIRECT_JUMP ? TRAIT_READS_STACK : 0;
    // A locked operation there is a memory fence, which changes nothing.
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK)
      return traits;
    if (stack && memory->index == ZYDIS_REGISTER_NONE)
      return traits | TRAIT_BELOW_STACK;
    return stack || memory->base == ZYDIS_REGISTER_RBP ? traits | TRAIT_BELOW_FRAME : traits;
  }
  return 0;
}

static unsigned plain_traits(const ZydisDecodedInstruction *decoded) {
  unsigned traits = 0;
  if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP || decoded->mnemonic == ZYDIS_MNEMONIC_INT3)
    traits |= TRAIT_PADDING;
  if (decoded->meta.category == ZYDIS_CATEGORY_CALL)
    traits |= TRAIT_CALLS;
  if (decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS || decoded->mnemonic == ZYDIS_MNEMONIC_WRGSBASE)
    traits |= TRAIT_USES_LANE_BASE;
  return traits;
}

// The conditional jumps are 7x and 0F 8x. LOOP, JRCXZ and XBEGIN have no form that the copy could use.
static bool is_movable_transfer(const ZydisDecodedInstruction *decoded, enum control control) {
  if (control == CONTROL_BRANCH)
    return decoded->opcode >> 4 == (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 7 : 8);
  return control == CONTROL_JUMP || control == CONTROL_CALL;
}

// What all instructions share that differ only in their displacement and immediates, which come last.
struct shape {
  struct instruction instruction;    // with the traits that a negative displacement gives
  uint8_t length;                    // of the bytes that they share
  uint8_t number_field, number_size; // the displacement, or the distance to the target
  bool is_relative;
};

static bool decode_shape(const uint8_t *bytes, size_t size, struct shape *shape) {
  ZydisDecoder decoder;
  ZydisDecoderContext context;
  ZydisDecodedInstruction decoded;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, &decoded)) ||
      decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
    return false;

  enum control control = control_of(&decoded);
  const ZydisDecodedInstructionRaw *raw = &decoded.raw;
  *shape = (struct shape){.instruction = {.length = decoded.length,
                                          .control = (uint8_t)control,
                                          .traits = (uint8_t)plain_traits(&decoded),
                                          .operand_field = raw->modrm.offset,
                                          .condition = decoded.opcode & 0xf},
                          .length = raw->imm[0].size ? raw->imm[0].offset : decoded.length};
  read_flags(&decoded, &shape->instruction);
  if (raw->imm[0].is_relative) {
    shape->number_field = raw->imm[0].offset;
    shape->number_size = raw->imm[0].size / CHAR_BIT;
    shape->is_relative = true;
    return is_movable_transfer(&decoded, control);
  }
  if (raw->disp.size)
    shape->length = raw->disp.offset;
  if (!has_memory_operand(&decoded))
    return true;
  shape->number_field = raw->disp.offset;
  shape->number_size = raw->disp.size / CHAR_BIT;
  shape->is_relative = raw->modrm.mod == 0 && raw->modrm.rm == RM_FRAME_OR_RIP;
  if (shape->is_relative)
    shape->instruction.relative_field = raw->disp.offset;
  else
    shape->instruction.traits |= (uint8_t)stack_traits(&decoder, &context, &decoded, control);
  return true;
}

// A million instructions have a few thousand shapes, so those are kept in a trie of their bytes. A slot has
// the number of a node or, from SHAPE_SLOT on, that of a shape. Readers take no lock.
enum { MAX_NODES = 1 << 13, SHAPE_SLOT = MAX_NODES, MAX_SHAPES = (1 << 16) - SHAPE_SLOT };

static struct {
  _Atomic uint16_t nodes[MAX_NODES][1 << CHAR_BIT];
  struct shape shapes[MAX_SHAPES];
  unsigned last_node, shape_count;
  GMutex lock;
} known;

static const struct shape *known_shape(const uint8_t *bytes, size_t size) {
  unsigned slot = 0;
  for (size_t i = 0; i < size; i++) {
    slot = known.nodes[slot][bytes[i]];
    if (slot >= SHAPE_SLOT)
      return &known.shapes[slot - SHAPE_SLOT];
    if (!slot)
      break;
  }
  return NULL;
}

static void remember_shape(const uint8_t *bytes, const struct shape *shape) {
  parallel_lock(&known.lock);
  if (known.shape_count < MAX_SHAPES && known.last_node + shape->length < MAX_NODES &&
      !known_shape(bytes, shape->length)) {
    _Atomic uint16_t *slot = &known.nodes[0][bytes[0]];
    for (size_t i = 1; i < shape->length; i++) {
      if (!*slot)
        *slot = (uint16_t)++known.last_node;
      slot = &known.nodes[*slot][bytes[i]];
    }
    known.shapes[known.shape_count] = *shape;
    *slot = (uint16_t)(SHAPE_SLOT + known.shape_count++);
  }
  g_mutex_unlock(&known.lock);
}

static int64_t read_signed(const uint8_t *bytes, size_t size) {
  int32_t number = size ? (int8_t)bytes[size - 1] : 0;
  for (size_t i = size; i-- > 1;)
    number = number * (1 << CHAR_BIT) + bytes[i - 1];
  return number;
}

bool arch_decode(struct cursor *bytes, uint64_t address, struct instruction *instruction) {
  const uint8_t *start = bytes->data + bytes->position;
  struct shape fresh;
  const struct shape *shape = known_shape(start, cursor_left(bytes));
  if (!shape) {
    if (!decode_shape(start, cursor_left(bytes), &fresh))
      return false;
    remember_shape(start, shape = &fresh);
  }
  if (!cursor_take(bytes, shape->instruction.length))
    return false;
  *instruction = shape->instruction;
  instruction->address = address;
  instruction->bytes = start;
  int64_t number = read_signed(start + shape->number_field, shape->number_size);
  if (shape->is_relative)
    instruction->target = address + instruction->length + (uint64_t)number;
  if (number >= 0)
    instruction->traits &= (uint8_t)~(TRAIT_BELOW_STACK | TRAIT_BELOW_FRAME);
  return true;
}
