// Direct jumps and calls in a copy go to copies. Everything that holds an address as data (function pointers,
// jump tables, labels) still holds the original's: an original function starts with a jump to its copy, and
// a copy's indirect jumps look their target up in a table. The rest of the original text stays as it is.
#include "record/shadow.h"

#include "base/arrays.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "record/flow.h"
#include "record/image.h"
#include "record/runtime/memory.h"
#include "record/unwind.h"

enum { FUNCTION_ALIGNMENT = 16, LABEL_SIZE = 4, BATCH = 128 };
enum { SLOTS_PER_CALL = 2, MIN_CALL_SLOTS = 1 << 12, MAX_CALL_SLOTS = 1 << 18 };

struct link {
  uint64_t link, target; // a piece, or an original address
};

struct builder {
  struct shadow *shadow;
  struct unwind_index unwind;
  GArray *outer_links;
  GArray *steps;
  uint32_t indirect_calls;
  struct dispatch whole_text; // the table of numbers that split functions share
};

struct copier {
  struct builder *builder;
  struct assembler *out;
  const struct code *code;
  struct flow flow;
  struct placement placement;
  struct dispatch dispatch;
  uint32_t first_counter;
  GArray *inner_links;
};

static void count(struct copier *copier, uint32_t piece, enum site site, uint16_t live_flags) {
  uint32_t counter = copier->flow.counters[piece][site];
  if (counter != NONE)
    arch_emit_count(copier->out, copier->first_counter + counter, live_flags != 0,
                    copier->code->uses_red_zone);
}

static void step(struct copier *copier, const struct piece *piece, uint32_t instruction) {
  if (copier->builder->steps)
    arch_emit_step(copier->out, steps_add(copier->builder->steps, copier->code, instruction),
                   code_live_flags(copier->code, piece, instruction) != 0, copier->code->uses_red_zone);
}

static uint16_t live_on_entry(const struct code *code, uint32_t piece) {
  return piece == NONE ? 0 : code->pieces[piece].live_flags;
}

static void link_to(struct copier *copier, uint64_t link, uint32_t piece, uint64_t address) {
  if (piece != NONE)
    array_add(copier->inner_links, struct link, link, piece);
  else
    array_add(copier->builder->outer_links, struct link, link, address);
}

// Goes where a piece's direct jump does. Without `branch` it is unconditional.
static void emit_taken(struct copier *copier, uint32_t index, const struct instruction *branch) {
  const struct piece *piece = &copier->code->pieces[index];
  if (piece->taken <= index)
    arch_emit_jump_back(copier->out, branch, copier->placement.labels[piece->taken]);
  else
    link_to(copier, branch ? arch_emit_branch(copier->out, branch) : arch_emit_jump(copier->out),
            piece->taken, piece_end(copier->code, piece)->target);
}

static void copy_branch(struct copier *copier, uint32_t index, const struct instruction *branch) {
  if (copier->flow.counters[index][SITE_TAKEN] == NONE) {
    emit_taken(copier, index, branch);
    return;
  }
  uint64_t skip = arch_emit_skip(copier->out, branch);
  count(copier, index, SITE_TAKEN, live_on_entry(copier->code, copier->code->pieces[index].taken));
  emit_taken(copier, index, NULL);
  arch_end_skip(copier->out, skip);
}

static void copy_instruction(struct copier *copier, uint32_t index, const struct instruction *instruction) {
  const struct piece *piece = &copier->code->pieces[index];
  if (!control_continues(instruction->control))
    count(copier, index, SITE_TAKEN, live_on_entry(copier->code, piece->taken));
  if (instruction->control == CONTROL_CALL) {
    link_to(copier, arch_emit_call(copier->out), NONE, instruction->target);
  } else if (instruction->control == CONTROL_BRANCH) {
    copy_branch(copier, index, instruction);
  } else if (instruction->control == CONTROL_JUMP) {
    emit_taken(copier, index, NULL);
  } else if (instruction->control == CONTROL_INDIRECT_JUMP && piece->dispatches) {
    arch_emit_dispatch(copier->out, instruction, &copier->dispatch, copier->code->uses_red_zone);
    copier->dispatch.first_counter += copier->code->piece_count;
  } else {
    bool is_indirect = instruction->control == CONTROL_INDIRECT_JUMP || instruction->traits & TRAIT_CALLS;
    // A tail call may take its target from below the stack pointer.
    if (is_indirect && !(copier->code->uses_red_zone &&
                         instruction->traits & (TRAIT_BELOW_STACK | TRAIT_BELOW_FRAME | TRAIT_READS_STACK))) {
      arch_emit_call_count(copier->out, instruction);
      copier->builder->indirect_calls++;
    }
    arch_emit_copy(copier->out, instruction);
  }
}

static void copy_piece(struct copier *copier, uint32_t index) {
  const struct code *code = copier->code;
  const struct piece *piece = &code->pieces[index];
  copier->placement.labels[index] = assembler_here(copier->out);
  count(copier, index, SITE_START, piece->live_flags);
  step(copier, piece, piece->first);
  for (uint32_t i = piece->first; i <= piece->last; i++) {
    copy_instruction(copier, index, &code->instructions[i]);
    // A counter behind an instruction runs under the rules of the next one.
    copier->placement.rows[i + 1] = assembler_here(copier->out);
    if (i == piece->last_call)
      count(copier, index, SITE_AFTER_CALL, code_live_flags(code, piece, i + 1));
    if (code->instructions[i].traits & TRAIT_CALLS && i < piece->last)
      step(copier, piece, i + 1);
  }
  count(copier, index, SITE_NEXT, live_on_entry(code, piece->next));
  const struct instruction *end = piece_end(code, piece);
  if (piece->next == NONE && control_continues(end->control))
    link_to(copier, arch_emit_jump(copier->out), NONE, end->address + end->length);
}

static void copy_ranges(struct copier *copier) {
  const struct code *code = copier->code;
  uint32_t piece = 0;
  for (uint32_t range = 0; range < code->function->range_count; range++) {
    copier->placement.rows[code->range_starts[range]] = assembler_here(copier->out);
    while (piece < code->piece_count && code->pieces[piece].first < code->range_starts[range + 1])
      copy_piece(copier, piece++);
    copier->placement.range_ends[range] = assembler_here(copier->out);
  }
  for (guint i = 0; i < copier->inner_links->len; i++) {
    const struct link *link = &array_items(copier->inner_links, struct link)[i];
    arch_link(copier->out, link->link, copier->placement.labels[link->target]);
  }
}

static struct dispatch reserve_numbers(struct assembler *out, uint64_t start, uint64_t end) {
  uint64_t low_bytes = assembler_reserve(out, 2 * (end - start));
  return (struct dispatch){.to_low_bytes = low_bytes - start,
                           .to_high_bytes = low_bytes + (end - start) - start};
}

static void reserve_dispatch_tables(const struct builder *builder, struct copier *copier) {
  const struct code *code = copier->code;
  const struct range *range = &code->map->ranges[code->function->first_range];
  assembler_align(copier->out, LABEL_SIZE);
  uint64_t labels = assembler_reserve(copier->out, (size_t)LABEL_SIZE * code->piece_count);
  copier->dispatch = code->function->range_count > 1 ? builder->whole_text
                                                     : reserve_numbers(copier->out, range->start, range->end);
  if (code->piece_count <= UINT8_MAX)
    copier->dispatch.to_high_bytes = 0;
  copier->dispatch.labels = labels;
  copier->dispatch.first_counter = copier->first_counter + copier->flow.dispatch_counters;
}

static void fill_dispatch_tables(const struct copier *copier) {
  const struct code *code = copier->code;
  const struct dispatch *tables = &copier->dispatch;
  uint64_t previous_end = 0;
  for (uint32_t i = 0; i < code->piece_count; i++) {
    // A label may stand ahead of the padding that aligns its piece.
    uint64_t start = piece_address(code, i);
    bool follows = i > 0 && code->map->blocks[code->pieces[i - 1].block].range ==
                                code->map->blocks[code->pieces[i].block].range;
    for (uint64_t address = follows ? previous_end : start; address <= start; address++) {
      assembler_store(copier->out, address + tables->to_low_bytes, i, 1);
      if (tables->to_high_bytes)
        assembler_store(copier->out, address + tables->to_high_bytes, i >> CHAR_BIT, 1);
    }
    uint64_t label = copier->placement.labels[i];
    if (code->uses_red_zone)
      label = arch_emit_dispatch_end(copier->out, label);
    assembler_store(copier->out, tables->labels + (uint64_t)LABEL_SIZE * i, label - tables->labels,
                    LABEL_SIZE);
    const struct instruction *end = piece_end(code, &code->pieces[i]);
    previous_end = end->address + end->length;
  }
}

// The jump to the copy may run on into the padding behind a short function.
static bool has_room_for_redirect(const struct binary *binary, const struct code *code) {
  const struct function *function = code->function;
  const struct range *range = &code->map->ranges[function->first_range];
  uint64_t needed_end = range->start + arch_redirect_size(&code->instructions[0]);
  if (needed_end <= range->end)
    return true;
  const struct symbol *symbols_end = array_items(code->map->symbols, struct symbol) + code->map->symbols->len;
  const struct symbol *next = function->names ? function->names + function->name_count : NULL;
  if (!next || (next < symbols_end && next->address < needed_end))
    return false;
  struct cursor bytes = binary_bytes_at(binary, range->end);
  while (range->end + bytes.position < needed_end) {
    struct instruction filler;
    if (address_map_block_at(code->map, range->end + bytes.position) != NO_BLOCK ||
        !arch_decode(&bytes, 0, &filler) || !(filler.traits & TRAIT_PADDING))
      return false;
  }
  return true;
}

static bool copy_function(struct builder *builder, const struct flow *flow, struct shadow_function *copy) {
  const struct code *code = flow->code;
  struct assembler *out = &builder->shadow->out;
  g_autofree uint64_t *range_ends = g_new(uint64_t, code->function->range_count);
  g_autofree uint64_t *rows = g_new(uint64_t, code->instruction_count + 1);
  g_autofree uint64_t *labels = g_new(uint64_t, code->piece_count);
  g_autoptr(GArray) inner_links = array_new(struct link);
  struct copier copier = {.builder = builder,
                          .out = out,
                          .code = code,
                          .flow = *flow,
                          .placement = {code, 0, range_ends, rows, labels},
                          .first_counter = copy->first_counter,
                          .inner_links = inner_links};
  if (code->dispatch_count)
    reserve_dispatch_tables(builder, &copier);

  copier.placement.start = assembler_align(out, FUNCTION_ALIGNMENT);
  arch_emit_lane_check(out);
  uint64_t entry = assembler_here(out);
  count(&copier, 0, SITE_CALLED, 0);
  copy_ranges(&copier);
  if (code->dispatch_count)
    fill_dispatch_tables(&copier);

  // Without its unwind tables the copy stays where it is, and nothing leads to it.
  bool usable = unwind_copy(&builder->unwind, &copier.placement, out);
  if (usable)
    *copy = (struct shadow_function){copier.placement.start,
                                     entry,
                                     range_ends[code->function->range_count - 1],
                                     has_room_for_redirect(builder->shadow->binary, code),
                                     copy->first_counter,
                                     copier.flow.counter_count};
  return usable;
}

const struct shadow_function *shadow_copy_of(const struct shadow *shadow, uint64_t address) {
  uint32_t block = address_map_block_at(shadow->map, address);
  uint32_t function = block == NO_BLOCK ? NONE : block_function(shadow->map, block);
  bool copied = function != NONE && function_address(shadow->map, function) == address &&
                shadow->functions[function].door;
  return copied ? &shadow->functions[function] : NULL;
}

static void reserve_whole_text_table(struct builder *builder) {
  const struct address_map *map = builder->shadow->map;
  uint64_t start = UINT64_MAX, end = 0;
  for (uint32_t i = 0; i < map->range_count; i++) {
    if (map->functions[map->ranges[i].function].range_count > 1) {
      start = MIN(start, map->ranges[i].start);
      end = MAX(end, map->ranges[i].end);
    }
  }
  if (end && binary_bytes_at(builder->shadow->binary, start).size && end <= builder->shadow->out.base)
    builder->whole_text = reserve_numbers(&builder->shadow->out, start, end);
}

static void reserve_call_table(struct shadow *shadow, uint32_t indirect_calls, uint32_t *next_counter) {
  shadow->call_slots = MIN_CALL_SLOTS;
  while (shadow->call_slots < MAX_CALL_SLOTS && shadow->call_slots / SLOTS_PER_CALL < indirect_calls)
    shadow->call_slots *= 2;
  shadow->first_call_counter = *next_counter + *next_counter % CALL_SLOT_WORDS;
  *next_counter = shadow->first_call_counter + (shadow->call_slots + CALL_PROBES) * CALL_SLOT_WORDS;
}

// Decoding and planning are most of the work, and any thread can do them. Meanwhile one thread copies the
// batch before.
struct assembly_line {
  struct builder *builder;
  uint32_t *next_counter;
  uint32_t first; // of the batch that is being decoded
  struct code codes[2 * BATCH];
  struct flow flows[2 * BATCH]; // with no `code` if the function cannot be copied
};

static void copy_batch(struct assembly_line *line, uint32_t first) {
  struct shadow *shadow = line->builder->shadow;
  for (uint32_t i = first; i < MIN(first + BATCH, shadow->function_count); i++) {
    struct flow *flow = &line->flows[i % (2 * BATCH)];
    shadow->functions[i].first_counter = *line->next_counter;
    if (flow->code && copy_function(line->builder, flow, &shadow->functions[i]))
      *line->next_counter += shadow->functions[i].counter_count;
    shadow->uncopied_count += !shadow->functions[i].redirected;
  }
}

static void work_on_line(size_t job, void *context) {
  struct assembly_line *line = context;
  const struct shadow *shadow = line->builder->shadow;
  if (job == 0) {
    if (line->first)
      copy_batch(line, line->first - BATCH);
    return;
  }
  uint32_t function = line->first + (uint32_t)job - 1, slot = function % (2 * BATCH);
  flow_clear(&line->flows[slot]);
  code_clear(&line->codes[slot]);
  line->flows[slot] = (struct flow){0};
  line->codes[slot] = (struct code){0};
  if (function < shadow->function_count &&
      code_decode(&line->codes[slot], shadow->binary, shadow->map, function))
    flow_plan(&line->flows[slot], &line->codes[slot]);
}

static void copy_functions(struct shadow *shadow, uint32_t *next_counter, GArray *steps) {
  struct builder builder = {.shadow = shadow, .steps = steps, .outer_links = array_new(struct link)};
  unwind_index_open(&builder.unwind, shadow->binary);
  reserve_whole_text_table(&builder);
  g_autofree struct assembly_line *line = g_new0(struct assembly_line, 1);
  line->builder = &builder;
  line->next_counter = next_counter;
  // The last two rounds decode nothing, and free what is left.
  for (; line->first < shadow->function_count + 2 * BATCH; line->first += BATCH)
    parallel_for(1 + BATCH, work_on_line, line);
  for (guint i = 0; i < builder.outer_links->len; i++) {
    const struct link *link = &array_items(builder.outer_links, struct link)[i];
    const struct shadow_function *callee = shadow_copy_of(shadow, link->target);
    arch_link(&shadow->out, link->link, callee ? callee->entry : link->target);
  }
  if (builder.unwind.header) {
    shadow->unwind_header = assembler_align(&shadow->out, sizeof(uint32_t));
    unwind_index_emit(&builder.unwind, &shadow->out);
    shadow->unwind_header_size = assembler_here(&shadow->out) - shadow->unwind_header;
  }
  reserve_call_table(shadow, builder.indirect_calls, next_counter);
  unwind_index_clear(&builder.unwind);
  g_array_unref(builder.outer_links);
}

void shadow_build(struct shadow *shadow, const struct binary *binary, const struct address_map *map,
                  uint32_t *next_counter, GArray *steps) {
  *shadow = (struct shadow){.binary = binary, .map = map, .function_count = map ? map->function_count : 0};
  shadow->functions = g_new0(struct shadow_function, shadow->function_count);
  image_begin(binary, &shadow->out);
  if (map)
    copy_functions(shadow, next_counter, steps);
}

void shadow_clear(struct shadow *shadow) {
  table_free(shadow->out.bytes, ASSEMBLER_ROOM);
  g_array_unref(shadow->out.runtime_uses);
  g_free(shadow->functions);
}
