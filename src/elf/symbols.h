// A binary's symbol table.
#pragma once

#include "elf/binary.h"

struct symbol {
  const char *name;
  uint64_t address;
  uint32_t section;
};

struct symbol_table {
  const struct binary *binary;
  Elf_Data *symbols, *sections; // `sections` holds the section numbers that do not fit in a symbol
  size_t names;
};

struct symbol_table symbol_table_of(const struct binary *binary);

// The address of the symbol with that number, or 0.
uint64_t symbol_table_address(const struct symbol_table *table, size_t index);

// An array of the struct symbol of every function, by address and then name.
GArray *symbols_of_functions(const struct binary *binary);

// The address of the symbol of that name, or 0.
uint64_t symbol_address(const struct binary *binary, const char *name);
