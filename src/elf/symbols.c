#include "elf/symbols.h"

#include "base/arrays.h"
#include "base/sort.h"

#include <gelf.h>
#include <stdlib.h>

struct symbol_table symbol_table_of(const struct binary *binary) {
  struct symbol_table table = {.binary = binary};
  for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
      continue;
    if (header.sh_type == SHT_SYMTAB) {
      table.symbols = elf_getdata(section, NULL);
      table.names = header.sh_link;
    } else if (header.sh_type == SHT_SYMTAB_SHNDX) {
      table.sections = elf_getdata(section, NULL);
    }
  }
  return table;
}

static bool read_symbol(const struct symbol_table *table, size_t index, GElf_Sym *entry,
                        struct symbol *symbol) {
  uint32_t section = 0;
  if (!table->symbols || index > INT_MAX ||
      !gelf_getsymshndx(table->symbols, table->sections, (int)index, entry, &section))
    return false;
  *symbol = (struct symbol){.address = entry->st_value,
                            .section = entry->st_shndx == SHN_XINDEX ? section : entry->st_shndx};
  if (symbol->section < table->binary->section_count)
    symbol->address += table->binary->section_addresses[symbol->section];
  return true;
}

uint64_t symbol_table_address(const struct symbol_table *table, size_t index) {
  GElf_Sym entry;
  struct symbol symbol;
  return read_symbol(table, index, &entry, &symbol) ? symbol.address : 0;
}

static int compare_names(const void *left, const void *right) {
  return strcmp(((const struct symbol *)left)->name, ((const struct symbol *)right)->name);
}

static GArray *in_order(const GArray *symbols) {
  g_autofree struct sort_key *keys = g_new(struct sort_key, symbols->len);
  for (guint i = 0; i < symbols->len; i++)
    keys[i] = (struct sort_key){array_items(symbols, struct symbol)[i].address, i};
  sort_keys(keys, symbols->len);
  GArray *ordered = g_array_set_size(array_new(struct symbol), symbols->len);
  struct symbol *items = array_items(ordered, struct symbol);
  for (guint i = 0, first = 0; i < symbols->len; i++) {
    items[i] = array_items(symbols, struct symbol)[keys[i].index];
    if (i + 1 < symbols->len && keys[i + 1].key == keys[i].key)
      continue;
    if (first < i)
      qsort(items + first, i + 1 - first, sizeof *items, compare_names);
    first = i + 1;
  }
  return ordered;
}

GArray *symbols_of_functions(const struct binary *binary) {
  g_autoptr(GArray) functions = array_new(struct symbol);
  struct symbol_table table = symbol_table_of(binary);
  GElf_Sym entry;
  struct symbol symbol;
  for (size_t i = 0; read_symbol(&table, i, &entry, &symbol); i++) {
    if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || symbol.section == SHN_UNDEF)
      continue;
    symbol.name = elf_strptr(binary->elf, table.names, entry.st_name);
    if (symbol.name && *symbol.name)
      g_array_append_val(functions, symbol);
  }
  return in_order(functions);
}

uint64_t symbol_address(const struct binary *binary, const char *name) {
  struct symbol_table table = symbol_table_of(binary);
  GElf_Sym entry;
  struct symbol symbol;
  for (size_t i = 0; read_symbol(&table, i, &entry, &symbol); i++)
    if (g_strcmp0(elf_strptr(binary->elf, table.names, entry.st_name), name) == 0)
      return symbol.address;
  return 0;
}
