#include "elf/section.h"

#include "base/error.h"
#include "elf/symbols.h"

#include <gelf.h>
#include <zstd.h>

enum { SECTION_COMPACT_RELOCATIONS = 0x40000014, COMPRESSION_ZSTD = 2, MAX_COMPRESSION_RATIO = 1024 };

struct sections {
  const struct binary *binary;
  struct symbol_table symbols;
  Elf_Scn **relocations; // by the number of the section that they change
};

struct sections *sections_new(const struct binary *binary) {
  struct sections *sections = g_new(struct sections, 1);
  *sections = (struct sections){binary, symbol_table_of(binary), g_new0(Elf_Scn *, binary->section_count)};
  for (size_t i = 0; i < binary->section_count; i++) {
    Elf_Scn *section = elf_getscn(binary->elf, i);
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) && header.sh_info < binary->section_count &&
        (header.sh_type == SHT_RELA || header.sh_type == SECTION_COMPACT_RELOCATIONS))
      sections->relocations[header.sh_info] = section;
  }
  return sections;
}

void sections_free(struct sections *sections) {
  g_free(sections->relocations);
  g_free(sections);
}

static _Noreturn void fail(const struct sections *sections, Elf_Scn *section, const char *problem) {
  fatal("cannot use %s: its section %zu, %s, %s. Build or copy it again.", sections->binary->path,
        elf_ndxscn(section), section_name(sections->binary->elf, section), problem);
}

static GBytes *unpacked(const struct sections *sections, Elf_Scn *section) {
  GElf_Chdr packing;
  if (!gelf_getchdr(section, &packing)) {
    struct cursor plain = section_bytes(section);
    return g_bytes_new_static(plain.data, plain.size);
  }
  struct cursor packed = section_bytes(section);
  if (packing.ch_size / MAX_COMPRESSION_RATIO > packed.size || !cursor_take(&packed, sizeof(Elf64_Chdr)))
    fail(sections, section, "is damaged");
  if (packing.ch_type != COMPRESSION_ZSTD) {
    Elf_Data *data = elf_compress(section, 0, 0) == 1 ? elf_getdata(section, NULL) : NULL;
    if (!data)
      fail(sections, section, "cannot be unpacked");
    return g_bytes_new_static(data->d_buf, data->d_size);
  }
  g_autofree void *bytes = g_malloc(packing.ch_size);
  if (ZSTD_decompress(bytes, packing.ch_size, packed.data + packed.position, cursor_left(&packed)) !=
      packing.ch_size)
    fail(sections, section, "cannot be unpacked");
  return g_bytes_new_take(g_steal_pointer(&bytes), packing.ch_size);
}

struct relocation {
  uint64_t offset, symbol, addend;
};

// CREL stores each relocation as its difference from the one before. The low bits of the first number say
// which fields follow, and the rest of it is the step in the offset.
static void next_compact(struct cursor *table, uint64_t head, struct relocation *relocation) {
  enum { NEW_SYMBOL = 1, NEW_TYPE = 2, NEW_ADDEND = 4, SHIFT_MASK = 3 };
  uint64_t first = cursor_uleb(table);
  relocation->offset += first >> (head & NEW_ADDEND ? 3 : 2) << (head & SHIFT_MASK);
  if (first & NEW_SYMBOL)
    relocation->symbol += cursor_sleb(table);
  if (first & NEW_TYPE)
    cursor_sleb(table);
  if (first & head & NEW_ADDEND)
    relocation->addend += cursor_sleb(table);
}

static void next_plain(struct cursor *table, struct relocation *relocation) {
  relocation->offset = cursor_unsigned(table, sizeof(uint64_t));
  relocation->symbol = ELF64_R_SYM(cursor_unsigned(table, sizeof(uint64_t)));
  relocation->addend = cursor_unsigned(table, sizeof(uint64_t));
}

static void relocate(const struct sections *sections, Elf_Scn *relocations, uint8_t *bytes, size_t size) {
  bool compact = elf64_getshdr(relocations)->sh_type == SECTION_COMPACT_RELOCATIONS;
  struct cursor table = section_bytes(relocations);
  uint64_t head = compact ? cursor_uleb(&table) : 0;
  struct relocation relocation = {0};
  while (cursor_left(&table)) {
    if (compact)
      next_compact(&table, head, &relocation);
    else
      next_plain(&table, &relocation);
    uint64_t address = symbol_table_address(&sections->symbols, relocation.symbol) + relocation.addend;
    if (table.failed || size < sizeof address || relocation.offset > size - sizeof address)
      fail(sections, relocations, "is damaged");
    memcpy(bytes + relocation.offset, &address, sizeof address);
  }
}

GBytes *sections_contents(const struct sections *sections, Elf_Scn *section) {
  GBytes *contents = unpacked(sections, section);
  size_t index = elf_ndxscn(section), size = 0;
  if (index >= sections->binary->section_count || !sections->relocations[index])
    return contents;
  g_autofree uint8_t *bytes = g_bytes_unref_to_data(contents, &size);
  relocate(sections, sections->relocations[index], bytes, size);
  return g_bytes_new_take(g_steal_pointer(&bytes), size);
}
