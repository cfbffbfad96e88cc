// Each range of a copy gets a new FDE, which is the original's with its addresses moved, and shares the
// original's CIE. A new LSDA holds only the table of call sites: its offsets to the actions and the types are
// unsigned 64-bit sums, so they can wrap around to the original's tables at lower addresses.
#include "record/unwind.h"

#include "base/arrays.h"
#include "base/error.h"

#include <dwarf.h>

enum { WORD = 4, WIDE_ULEB = 10, PCREL_WORD = DW_EH_PE_pcrel | DW_EH_PE_sdata4 };
enum { HEADER_VERSION = 1, TABLE_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4 };

struct reader {
  struct cursor bytes;
  uint64_t base;
};

struct frame {
  uint64_t address; // of the FDE; 0 if the range has none
  uint64_t cie, lsda;
  uint8_t address_encoding, lsda_encoding;
  struct cursor program;
};

struct index_entry {
  uint64_t code, frame;
};

struct call_site {
  uint64_t start, end, pad, action; // the addresses are the copy's; `action` is the original record's
};

static struct reader reader_at(const struct binary *binary, uint64_t address) {
  return (struct reader){binary_bytes_at(binary, address), address};
}

static uint64_t reader_here(const struct reader *reader) {
  return reader->base + reader->bytes.position;
}

static size_t encoded_size(uint8_t encoding) {
  return (encoding & 0x7) == DW_EH_PE_udata4 ? WORD : sizeof(uint64_t);
}

static uint64_t read_encoded(struct reader *reader, uint8_t encoding) {
  uint64_t field = reader_here(reader), value = 0;
  switch (encoding & 0xf) {
  case DW_EH_PE_uleb128:
    value = cursor_uleb(&reader->bytes);
    break;
  case DW_EH_PE_sdata4:
    value = (uint64_t)(int32_t)cursor_unsigned(&reader->bytes, WORD);
    break;
  case DW_EH_PE_absptr:
  case DW_EH_PE_udata4:
  case DW_EH_PE_udata8:
  case DW_EH_PE_sdata8:
    value = cursor_unsigned(&reader->bytes, encoded_size(encoding));
    break;
  default:
    reader->bytes.failed = true;
  }
  reader->bytes.failed |= (encoding & 0x70) > DW_EH_PE_pcrel;
  return value && encoding & DW_EH_PE_pcrel ? field + value : value;
}

static void emit_encoded(struct assembler *out, uint8_t encoding, uint64_t address) {
  assembler_number(out, address && encoding & DW_EH_PE_pcrel ? address - assembler_here(out) : address,
                   encoded_size(encoding));
}

static void emit_wide_uleb(struct assembler *out, uint64_t value) {
  for (int i = 1; i <= WIDE_ULEB; i++, value >>= 7)
    assembler_number(out, (value & 0x7f) | (i < WIDE_ULEB ? 0x80 : 0), 1);
}

void unwind_index_open(struct unwind_index *index, const struct binary *binary) {
  *index = (struct unwind_index){.binary = binary, .added = array_new(struct index_entry)};
  const Elf64_Phdr *segment = binary_find_segment(binary, PT_GNU_EH_FRAME);
  if (!segment)
    return;
  index->header = segment->p_vaddr;
  struct reader reader = reader_at(binary, index->header);
  uint8_t version = cursor_byte(&reader.bytes), frames_encoding = cursor_byte(&reader.bytes);
  uint8_t count_encoding = cursor_byte(&reader.bytes), table_encoding = cursor_byte(&reader.bytes);
  index->frames = read_encoded(&reader, frames_encoding);
  index->count = (uint32_t)read_encoded(&reader, count_encoding);
  index->table = cursor_take(&reader.bytes, (uint64_t)index->count * 2 * WORD);
  if (version != HEADER_VERSION || table_encoding != TABLE_ENCODING || reader.bytes.failed)
    fatal("%s has no usable table in .eh_frame_hdr. Link it with lld.", binary->path);
}

void unwind_index_clear(struct unwind_index *index) {
  g_array_unref(index->added);
}

static struct index_entry original_entry(const struct unwind_index *index, uint32_t position) {
  int32_t offsets[2];
  memcpy(offsets, index->table + position * sizeof offsets, sizeof offsets);
  return (struct index_entry){index->header + (uint64_t)offsets[0], index->header + (uint64_t)offsets[1]};
}

static uint64_t find_frame(const struct unwind_index *index, uint64_t code) {
  for (uint32_t low = 0, high = index->count; low < high;) {
    uint32_t middle = (low + high) / 2;
    struct index_entry entry = original_entry(index, middle);
    if (entry.code == code)
      return entry.frame;
    if (entry.code < code)
      low = middle + 1;
    else
      high = middle;
  }
  return 0;
}

// An absolute address in a relocatable binary would need a relocation.
static bool can_emit(const struct binary *binary, uint8_t encoding) {
  return (encoding & 0xf) != DW_EH_PE_uleb128 &&
         (encoding & DW_EH_PE_pcrel || binary->header->e_type == ET_EXEC);
}

static bool read_cie(const struct binary *binary, struct frame *frame) {
  struct reader reader = reader_at(binary, frame->cie);
  cursor_take(&reader.bytes, 2 * WORD + 1); // length, ID and version
  const char *augmentation = (const char *)reader.bytes.data + reader.bytes.position;
  while (cursor_byte(&reader.bytes))
    continue;
  if (reader.bytes.failed || *augmentation != 'z' || cursor_uleb(&reader.bytes) != 1)
    return false;
  for (int i = 0; i < 3; i++) // data alignment, return register and the length of what follows
    cursor_uleb(&reader.bytes);
  frame->lsda_encoding = DW_EH_PE_omit;
  while (*++augmentation) {
    if (*augmentation == 'P')
      read_encoded(&reader, cursor_byte(&reader.bytes));
    else if (*augmentation == 'L')
      frame->lsda_encoding = cursor_byte(&reader.bytes);
    else if (*augmentation == 'R')
      frame->address_encoding = cursor_byte(&reader.bytes);
    else if (*augmentation != 'S')
      return false;
  }
  return !reader.bytes.failed && can_emit(binary, frame->address_encoding) &&
         (frame->lsda_encoding == DW_EH_PE_omit || can_emit(binary, frame->lsda_encoding));
}

static bool read_frame(const struct binary *binary, struct frame *frame) {
  struct reader reader = reader_at(binary, frame->address);
  uint64_t length = cursor_unsigned(&reader.bytes, WORD);
  if (length < WORD || length > cursor_left(&reader.bytes))
    return false;
  reader.bytes.size = WORD + length;
  frame->cie = frame->address + WORD - cursor_unsigned(&reader.bytes, WORD);
  if (!read_cie(binary, frame))
    return false;
  cursor_take(&reader.bytes, 2 * encoded_size(frame->address_encoding));
  if (cursor_uleb(&reader.bytes))
    frame->lsda = read_encoded(&reader, frame->lsda_encoding);
  frame->program = reader.bytes;
  return !reader.bytes.failed;
}

static const struct range *original_range(const struct placement *placement, uint32_t range) {
  return &placement->code->map->ranges[placement->code->function->first_range + range];
}

static uint64_t copy_start(const struct placement *placement, uint32_t range) {
  return range ? placement->range_ends[range - 1] : placement->start;
}

static uint64_t moved(const struct placement *placement, uint32_t range, uint64_t address) {
  uint32_t instruction = code_seek(placement->code, range, address);
  return instruction < placement->code->range_starts[range + 1] ? placement->rows[instruction]
                                                                : placement->range_ends[range];
}

// The ranges of a split function share their actions, and each one's table of call sites claims to reach
// them. It really ends where the next range's LSDA starts.
static uint64_t call_sites_end(const struct frame *frames, uint32_t count, uint32_t range, uint64_t actions) {
  for (uint32_t i = 0; i < count; i++)
    if (frames[i].lsda > frames[range].lsda)
      actions = MIN(actions, frames[i].lsda);
  return actions;
}

static void emit_lsda(struct assembler *out, const struct placement *placement, uint32_t range,
                      uint8_t type_encoding, uint64_t types, const GArray *sites) {
  assembler_number(out, PCREL_WORD, 1);
  emit_encoded(out, PCREL_WORD, placement->start);
  assembler_number(out, type_encoding, 1);
  if (type_encoding != DW_EH_PE_omit)
    emit_wide_uleb(out, types - (assembler_here(out) + WIDE_ULEB));
  assembler_number(out, DW_EH_PE_udata4, 1);
  uint64_t size = (uint64_t)sites->len * (3 * WORD + WIDE_ULEB);
  emit_wide_uleb(out, size);
  uint64_t actions = assembler_here(out) + size;
  for (guint i = 0; i < sites->len; i++) {
    const struct call_site *site = &array_items(sites, struct call_site)[i];
    assembler_number(out, site->start - copy_start(placement, range), WORD);
    assembler_number(out, site->end - site->start, WORD);
    assembler_number(out, site->pad ? site->pad - placement->start : 0, WORD);
    emit_wide_uleb(out, site->action ? site->action - actions + 1 : 0);
  }
}

static bool copy_lsda(const struct binary *binary, const struct placement *placement,
                      const struct frame *frames, uint32_t range, struct assembler *out) {
  enum { SMALLEST_CALL_SITE = 4 };
  uint64_t origin = original_range(placement, range)->start;
  struct reader reader = reader_at(binary, frames[range].lsda);
  uint8_t pads_encoding = cursor_byte(&reader.bytes);
  uint64_t pads = pads_encoding == DW_EH_PE_omit ? origin : read_encoded(&reader, pads_encoding);
  uint8_t type_encoding = cursor_byte(&reader.bytes);
  uint64_t types = type_encoding == DW_EH_PE_omit ? 0 : cursor_uleb(&reader.bytes);
  types += reader_here(&reader);
  uint8_t site_encoding = cursor_byte(&reader.bytes);
  uint64_t actions = cursor_uleb(&reader.bytes);
  actions += reader_here(&reader);

  uint64_t end = call_sites_end(frames, placement->code->function->range_count, range, actions);
  g_autoptr(GArray) sites = array_new(struct call_site);
  while (reader_here(&reader) + SMALLEST_CALL_SITE <= end && !reader.bytes.failed) {
    uint64_t start = origin + read_encoded(&reader, site_encoding);
    uint64_t length = read_encoded(&reader, site_encoding), pad = read_encoded(&reader, site_encoding);
    uint64_t action = cursor_uleb(&reader.bytes);
    uint32_t piece = pad ? code_piece_at(placement->code, pads + pad) : NONE;
    if (pad && (piece == NONE || !placement->code->pieces[piece].is_landing_pad))
      return false;
    array_add(sites, struct call_site, moved(placement, range, start),
              moved(placement, range, start + length), pad ? placement->labels[piece] : 0,
              action ? actions + action - 1 : 0);
  }
  emit_lsda(out, placement, range, type_encoding, types, sites);
  return !reader.bytes.failed;
}

// The operands of a call frame instruction: 'n' for a LEB128 number, 'b' for a block. NULL if unknown.
static const char *operands_of(uint8_t opcode) {
  static const char *const operands[] = {
      [DW_CFA_nop] = "",
      [DW_CFA_offset_extended] = "nn",
      [DW_CFA_restore_extended] = "n",
      [DW_CFA_undefined] = "n",
      [DW_CFA_same_value] = "n",
      [DW_CFA_register] = "nn",
      [DW_CFA_remember_state] = "",
      [DW_CFA_restore_state] = "",
      [DW_CFA_def_cfa] = "nn",
      [DW_CFA_def_cfa_register] = "n",
      [DW_CFA_def_cfa_offset] = "n",
      [DW_CFA_def_cfa_expression] = "b",
      [DW_CFA_expression] = "nb",
      [DW_CFA_offset_extended_sf] = "nn",
      [DW_CFA_def_cfa_sf] = "nn",
      [DW_CFA_def_cfa_offset_sf] = "n",
      [DW_CFA_val_offset] = "nn",
      [DW_CFA_val_offset_sf] = "nn",
      [DW_CFA_val_expression] = "nb",
      [DW_CFA_GNU_args_size] = "n",
  };
  if (opcode >= DW_CFA_offset)
    return opcode >= DW_CFA_restore ? "" : "n";
  return opcode < G_N_ELEMENTS(operands) ? operands[opcode] : NULL;
}

static bool read_advance(struct cursor *program, uint8_t opcode, uint64_t *address) {
  if ((opcode & 0xc0) == DW_CFA_advance_loc)
    *address += opcode & 0x3fU;
  else if (opcode >= DW_CFA_advance_loc1 && opcode <= DW_CFA_advance_loc4)
    *address += cursor_unsigned(program, 1U << (opcode - DW_CFA_advance_loc1));
  else
    return false;
  return true;
}

static void emit_advance(struct assembler *out, uint64_t distance) {
  bool short_form = distance <= 0x3f;
  assembler_number(out, short_form ? DW_CFA_advance_loc | distance : DW_CFA_advance_loc4, 1);
  if (!short_form)
    assembler_number(out, distance, WORD);
}

static bool copy_program(struct cursor program, const struct placement *placement, uint32_t range,
                         struct assembler *out) {
  uint64_t original = original_range(placement, range)->start, copy = copy_start(placement, range);
  while (cursor_left(&program)) {
    size_t start = program.position;
    uint8_t opcode = cursor_byte(&program);
    if (read_advance(&program, opcode, &original)) {
      uint64_t next = moved(placement, range, original);
      emit_advance(out, next - copy);
      copy = next;
      continue;
    }
    const char *operands = operands_of(opcode);
    if (!operands)
      return false;
    for (; *operands; operands++) {
      uint64_t number = cursor_uleb(&program);
      if (*operands == 'b')
        cursor_take(&program, number);
    }
    assembler_append(out, program.data + start, program.position - start);
  }
  return !program.failed;
}

static bool copy_frame(struct unwind_index *index, const struct placement *placement,
                       const struct frame *frames, uint32_t range, struct assembler *out) {
  const struct frame *frame = &frames[range];
  uint64_t lsda = frame->lsda ? assembler_here(out) : 0;
  if (lsda && !copy_lsda(index->binary, placement, frames, range, out))
    return false;

  uint64_t address = assembler_align(out, WORD), start = copy_start(placement, range);
  assembler_reserve(out, WORD);
  assembler_number(out, assembler_here(out) - frame->cie, WORD);
  emit_encoded(out, frame->address_encoding, start);
  assembler_number(out, placement->range_ends[range] - start, encoded_size(frame->address_encoding));
  bool has_lsda_field = frame->lsda_encoding != DW_EH_PE_omit;
  assembler_number(out, has_lsda_field ? encoded_size(frame->lsda_encoding) : 0, 1);
  if (has_lsda_field)
    emit_encoded(out, frame->lsda_encoding, lsda);
  if (!copy_program(frame->program, placement, range, out))
    return false;
  assembler_store(out, address, assembler_align(out, WORD) - (address + WORD), WORD);
  array_add(index->added, struct index_entry, start, address);
  return true;
}

bool unwind_copy(struct unwind_index *index, const struct placement *placement, struct assembler *out) {
  uint32_t count = placement->code->function->range_count;
  g_autofree struct frame *frames = g_new0(struct frame, count);
  for (uint32_t i = 0; i < count; i++) {
    if (placement->range_ends[i] > copy_start(placement, i))
      frames[i].address = find_frame(index, original_range(placement, i)->start);
    if (frames[i].address && !read_frame(index->binary, &frames[i]))
      return false;
  }
  guint indexed = index->added->len;
  for (uint32_t i = 0; i < count; i++) {
    if (frames[i].address && !copy_frame(index, placement, frames, i, out)) {
      g_array_set_size(index->added, indexed);
      return false;
    }
  }
  return true;
}

void unwind_index_emit(const struct unwind_index *index, struct assembler *out) {
  uint64_t header = assembler_here(out);
  assembler_append(out, (uint8_t[]){HEADER_VERSION, PCREL_WORD, DW_EH_PE_udata4, TABLE_ENCODING}, WORD);
  emit_encoded(out, PCREL_WORD, index->frames);
  assembler_number(out, index->count + index->added->len, WORD);
  // The copies lie above all originals, in the order they were made, so the table stays sorted.
  for (uint32_t i = 0; i < index->count + index->added->len; i++) {
    struct index_entry entry = i < index->count
                                   ? original_entry(index, i)
                                   : array_items(index->added, struct index_entry)[i - index->count];
    assembler_number(out, entry.code - header, WORD);
    assembler_number(out, entry.frame - header, WORD);
  }
}
