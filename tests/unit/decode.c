// The recorder's decoder remembers shapes of instructions. Whatever it has seen, it must agree with Zydis.
#include "record/arch/arch.h"
#include "unit.h"

#include <Zydis/Zydis.h>

enum { ADDRESS = 0x400000, TRIALS = 200000 };

static void check_against_zydis(const uint8_t *bytes, size_t size) {
  ZydisDisassembledInstruction expected;
  bool valid =
      ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, ADDRESS, bytes, size, &expected));
  struct instruction found;
  if (!arch_decode(&(struct cursor){.data = bytes, .size = size}, ADDRESS, &found))
    return;
  assert_true(valid);
  assert_int_equal(found.length, expected.info.length);
  for (int i = 0; i < expected.info.operand_count_visible; i++) {
    const ZydisDecodedOperand *operand = &expected.operands[i];
    bool is_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
    ZyanU64 target = 0;
    if (is_memory ? operand->mem.base == ZYDIS_REGISTER_RIP
                  : operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
      ZydisCalcAbsoluteAddress(&expected.info, operand, ADDRESS, &target);
      assert_int_equal(found.target, target);
    }
    if (is_memory && operand->mem.base == ZYDIS_REGISTER_RSP && operand->mem.index == ZYDIS_REGISTER_NONE &&
        !(expected.info.attributes & ZYDIS_ATTRIB_HAS_LOCK))
      assert_int_equal(!!(found.traits & TRAIT_BELOW_STACK), operand->mem.disp.value < 0);
  }
}

// Changing one byte at a time gives many instructions of one shape, and more shapes than are remembered.
TEST(random_bytes_agree_with_zydis) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH] = {0};
  for (int trial = 0; trial < TRIALS; trial++) {
    bytes[g_rand_int_range(random, 0, 8)] = (uint8_t)g_rand_int(random);
    check_against_zydis(bytes, sizeof bytes);
    check_against_zydis(bytes, (size_t)g_rand_int_range(random, 0, 8));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(random_bytes_agree_with_zydis)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
