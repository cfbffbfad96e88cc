#include "record/arch/arch.h"

#include <Zydis/Zydis.h>
#include <elf.h>

const uint16_t arch_machine = EM_X86_64;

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

static unsigned stack_traits(const ZydisDecoder *decoder, const ZydisDecoderContext *context,
                             const ZydisDecodedInstruction *decoded, enum control control) {
  bool negative = decoded->raw.disp.value < 0;
  bool may_use_stack = decoded->raw.modrm.rm == RM_HAS_SIB || decoded->raw.modrm.rm == RM_FRAME_OR_RIP;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
  if (!may_use_stack || !(negative || control == CONTROL_INDIRECT_JUMP) ||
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
    if (!negative || decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK)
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

bool arch_decode(struct cursor *bytes, uint64_t address, struct instruction *instruction) {
  ZydisDecoder decoder;
  ZydisDecoderContext context;
  ZydisDecodedInstruction decoded;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, bytes->data + bytes->position,
                                                cursor_left(bytes), &decoded)) ||
      decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
    return false;

  enum control control = control_of(&decoded);
  *instruction = (struct instruction){.address = address,
                                      .bytes = cursor_take(bytes, decoded.length),
                                      .length = decoded.length,
                                      .control = (uint8_t)control,
                                      .traits = (uint8_t)plain_traits(&decoded),
                                      .operand_field = decoded.raw.modrm.offset,
                                      .condition = decoded.opcode & 0xf};
  read_flags(&decoded, instruction);
  uint64_t end = address + decoded.length;
  if (decoded.raw.imm[0].is_relative) {
    instruction->target = end + decoded.raw.imm[0].value.u;
    return is_movable_transfer(&decoded, control);
  }
  if (!has_memory_operand(&decoded))
    return true;
  if (decoded.raw.modrm.mod == 0 && decoded.raw.modrm.rm == RM_FRAME_OR_RIP) {
    instruction->relative_field = decoded.raw.disp.offset;
    instruction->target = end + (uint64_t)decoded.raw.disp.value;
  } else {
    instruction->traits |= (uint8_t)stack_traits(&decoder, &context, &decoded, control);
  }
  return true;
}
