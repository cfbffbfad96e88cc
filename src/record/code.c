#include "record/code.h"

#include "base/error.h"

// Each indirect jump has a counter for each piece, and finds the piece by a 16-bit number.
enum { MAX_DISPATCH_PIECES = 1 << 16, MAX_DISPATCH_COUNTERS = 1 << 22 };

// Of an instruction: its block, and the instruction that it jumps to within the function, or NONE.
struct place {
  uint32_t block, target;
};

static const struct range *range_of(const struct code *code, uint32_t range) {
  return &code->map->ranges[code->function->first_range + range];
}

// Decodes [start, end). A gap between blocks must hold padding, which is dropped.
static bool decode_span(struct code *code, const struct binary *binary, uint64_t start, uint64_t end,
                        bool is_gap) {
  if (start == end)
    return true;
  struct cursor bytes = binary_bytes_at(binary, start);
  if (bytes.size < end - start)
    return false;
  bytes.size = end - start;
  while (cursor_left(&bytes)) {
    struct instruction *instruction = &code->instructions[code->instruction_count];
    if (!arch_decode(&bytes, start + bytes.position, instruction) ||
        (is_gap && !(instruction->traits & TRAIT_PADDING)))
      return false;
    if (instruction->traits & TRAIT_USES_LANE_BASE)
      fatal("%s uses the GS register, which the recorder needs. On a machine with branch records, use "
            "`turboprop record --hardware`.",
            binary->path);
    code->instruction_count += !is_gap;
  }
  return true;
}

// No function has more instructions than bytes.
static size_t instruction_room(const struct code *code, const struct binary *binary) {
  size_t room = 1;
  for (uint32_t r = 0; r < code->function->range_count; r++)
    room += MIN(range_of(code, r)->end - range_of(code, r)->start, binary->size);
  return room;
}

static bool decode_ranges(struct code *code, const struct binary *binary, struct place *places) {
  code->range_starts = g_new(uint32_t, code->function->range_count + 1);
  for (uint32_t r = 0; r < code->function->range_count; r++) {
    const struct range *range = range_of(code, r);
    code->range_starts[r] = code->instruction_count;
    uint64_t decoded = range->start;
    for (uint32_t b = range->first_block; b < range->first_block + range->block_count; b++) {
      const struct block *block = &code->map->blocks[b];
      uint32_t first = code->instruction_count;
      if (!decode_span(code, binary, decoded, block->address, true) ||
          !decode_span(code, binary, block->address, block->address + block->size, false))
        return false;
      decoded = block->address + block->size;
      for (uint32_t i = first; i < code->instruction_count; i++)
        places[i].block = b;
    }
  }
  code->range_starts[code->function->range_count] = code->instruction_count;
  return code->instruction_count && code->instructions[0].address == range_of(code, 0)->start;
}

uint32_t code_seek(const struct code *code, uint32_t range, uint64_t address) {
  uint32_t low = code->range_starts[range], high = code->range_starts[range + 1];
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (code->instructions[middle].address < address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// The instruction that control reaches at `address`. An empty block may have padding behind it.
static uint32_t instruction_at(const struct code *code, uint64_t address) {
  for (uint32_t r = 0; r < code->function->range_count; r++) {
    if (address < range_of(code, r)->start || address >= range_of(code, r)->end)
      continue;
    uint32_t found = code_seek(code, r, address);
    const struct instruction *before = found > code->range_starts[r] ? &code->instructions[found - 1] : NULL;
    bool inside_another = before && before->address + before->length > address;
    return found == code->range_starts[r + 1] || inside_another ? NONE : found;
  }
  return NONE;
}

uint32_t code_piece_at(const struct code *code, uint64_t address) {
  uint32_t instruction = instruction_at(code, address);
  uint32_t piece = instruction == NONE ? NONE : code->piece_of[instruction];
  return piece != NONE && code->pieces[piece].first == instruction ? piece : NONE;
}

// Where a jump or branch goes within the function: NONE for one that leaves it.
static uint32_t local_target(const struct code *code, const struct instruction *jump, uint32_t block) {
  bool calls_self =
      code->map->blocks[block].flags & BLOCK_TAIL_CALLS && jump->target == range_of(code, 0)->start;
  return calls_self ? NONE : instruction_at(code, jump->target);
}

// An unreachable block is empty, and may stand there.
static bool ends_a_range(const struct code *code, uint64_t address) {
  for (uint32_t r = 0; r < code->function->range_count; r++)
    if (range_of(code, r)->end == address)
      return true;
  return false;
}

// The instruction where the unwinder enters a block, or NONE. A pad that opens its range has a no-op ahead
// of it, as offset 0 would mean "no pad".
static uint32_t landing_in(const struct code *code, const struct block *block) {
  uint32_t first = block->flags & BLOCK_IS_LANDING_PAD ? instruction_at(code, block->address) : NONE;
  bool shifted = first != NONE && block->address == code->map->ranges[block->range].start &&
                 code->instructions[first].traits & TRAIT_PADDING;
  return shifted ? instruction_at(code, block->address + code->instructions[first].length) : first;
}

// Code that the compiler did not write may leave and come back, or use its own return address.
static bool transfer_is_understood(const struct code *code, const struct instruction *instruction,
                                   struct place place) {
  uint32_t flags = code->map->blocks[place.block].flags;
  switch (instruction->control) {
  case CONTROL_CALL: {
    uint32_t target = instruction_at(code, instruction->target);
    return target == NONE || target == 0;
  }
  case CONTROL_BRANCH:
  case CONTROL_JUMP:
    return flags & BLOCK_TAIL_CALLS || place.target != NONE || ends_a_range(code, instruction->target);
  case CONTROL_INDIRECT_JUMP:
    return flags & (BLOCK_TAIL_CALLS | BLOCK_BRANCHES_INDIRECTLY);
  default:
    return true;
  }
}

static bool is_direct_jump(const struct instruction *instruction) {
  return instruction->control == CONTROL_BRANCH || instruction->control == CONTROL_JUMP;
}

static bool number_pieces(struct code *code, struct place *places) {
  g_autofree bool *starts = g_new0(bool, code->instruction_count + 1);
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const struct instruction *instruction = &code->instructions[i];
    places[i].target = is_direct_jump(instruction) ? local_target(code, instruction, places[i].block) : NONE;
    if (!transfer_is_understood(code, instruction, places[i]))
      return false;
    starts[i] |= i == 0 || places[i].block != places[i - 1].block;
    starts[i + 1] |= instruction->control >= CONTROL_BRANCH;
    if (places[i].target != NONE)
      starts[places[i].target] = true;
  }
  for (uint32_t i = 0; i < code->function->block_count; i++) {
    uint32_t landing = landing_in(code, &code->map->blocks[code->function->first_block + i]);
    if (landing != NONE)
      starts[landing] = true;
  }
  code->piece_of = g_new(uint32_t, code->instruction_count);
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    code->piece_count += starts[i];
    code->piece_of[i] = code->piece_count - 1;
  }
  return true;
}

static void connect_piece(struct code *code, uint32_t index, struct place *places) {
  struct piece *piece = &code->pieces[index];
  const struct block *block = &code->map->blocks[piece->block];
  const struct instruction *end = piece_end(code, piece);
  uint32_t target = places[piece->last].target;
  piece->taken = target == NONE ? NONE : code->piece_of[target];
  bool range_continues = piece->last + 1 < code->instruction_count &&
                         code->map->blocks[places[piece->last + 1].block].range == block->range;
  piece->next = control_continues(end->control) && range_continues ? index + 1 : NONE;
  piece->dispatches = end->control == CONTROL_INDIRECT_JUMP && !(block->flags & BLOCK_TAIL_CALLS);
  code->dispatch_count += piece->dispatches;
}

static void build_pieces(struct code *code, struct place *places) {
  code->pieces = g_new0(struct piece, code->piece_count);
  unsigned traits = 0;
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const struct instruction *instruction = &code->instructions[i];
    struct piece *piece = &code->pieces[code->piece_of[i]];
    if (i == 0 || code->piece_of[i] != code->piece_of[i - 1])
      *piece = (struct piece){.first = i, .last_call = NONE, .block = places[i].block};
    piece->last = i;
    if (instruction->control == CONTROL_CALL || instruction->control == CONTROL_OPAQUE_CALL)
      piece->last_call = i;
    traits |= instruction->traits;
  }
  code->uses_red_zone = traits & TRAIT_BELOW_STACK || (traits & TRAIT_BELOW_FRAME && !(traits & TRAIT_CALLS));
  for (uint32_t i = 0; i < code->piece_count; i++)
    connect_piece(code, i, places);
  for (uint32_t i = 0; i < code->function->block_count; i++) {
    uint32_t landing = landing_in(code, &code->map->blocks[code->function->first_block + i]);
    if (landing != NONE)
      code->pieces[code->piece_of[landing]].is_landing_pad = true;
  }
}

uint16_t code_live_flags(const struct code *code, const struct piece *piece, uint32_t instruction) {
  unsigned live = piece->dispatches ? code->any_live_flags : 0;
  if (piece->taken != NONE)
    live |= code->pieces[piece->taken].live_flags;
  if (piece->next != NONE)
    live |= code->pieces[piece->next].live_flags;
  for (uint32_t i = piece->last + 1; i-- > instruction;)
    live = (live & ~(unsigned)code->instructions[i].flags_overwritten) | code->instructions[i].flags_read;
  return (uint16_t)live;
}

static void find_live_flags(struct code *code) {
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t i = code->piece_count; i-- > 0;) {
      struct piece *piece = &code->pieces[i];
      uint16_t live = code_live_flags(code, piece, piece->first);
      changed |= live != piece->live_flags;
      piece->live_flags = live;
      code->any_live_flags |= live;
    }
  }
}

static bool dispatches_fit(const struct code *code) {
  for (uint32_t i = 0; code->uses_red_zone && i < code->piece_count; i++)
    if (code->pieces[i].dispatches && piece_end(code, &code->pieces[i])->traits & TRAIT_READS_STACK)
      return false;
  return !code->dispatch_count ||
         (code->piece_count <= MAX_DISPATCH_PIECES &&
          (uint64_t)code->dispatch_count * code->piece_count <= MAX_DISPATCH_COUNTERS);
}

bool code_decode(struct code *code, const struct binary *binary, const struct address_map *map,
                 uint32_t function) {
  *code = (struct code){.map = map, .function = &map->functions[function]};
  code->instructions = g_new(struct instruction, instruction_room(code, binary));
  g_autofree struct place *places = g_new(struct place, instruction_room(code, binary));
  if (!decode_ranges(code, binary, places))
    return false;
  code->instructions = g_renew(struct instruction, code->instructions, code->instruction_count);
  if (!number_pieces(code, places))
    return false;
  build_pieces(code, places);
  find_live_flags(code);
  return dispatches_fit(code);
}

void code_clear(struct code *code) {
  g_free(code->instructions);
  g_free(code->range_starts);
  g_free(code->piece_of);
  g_free(code->pieces);
}
