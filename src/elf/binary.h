// A 64-bit little-endian ELF executable or shared library, mapped for reading.
#pragma once

#include "base/cursor.h"

#include <glib.h>
#include <libelf.h>

struct binary {
  char *path;
  Elf *elf;
  const uint8_t *bytes;
  size_t size;
  const Elf64_Ehdr *header;
  const Elf64_Phdr *segments;
  size_t segment_count;
  char *build_id; // in hexadecimal; empty if there is none
};

// Stops the program, with the reason, if the file is anything else.
struct binary *binary_open(const char *path);

// Returns NULL instead.
struct binary *binary_try_open(const char *path);

void binary_close(struct binary *binary);
typedef struct binary binary_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(binary_t, binary_close)

// The build ID of the file at `path`, or "" if it is no binary or has none.
char *build_id_of(const char *path);

// These two take any ELF file, an object too.
Elf_Scn *elf_find_section(Elf *elf, const char *name);
struct cursor section_bytes(Elf_Scn *section);

const Elf64_Phdr *binary_find_segment(const struct binary *binary, uint32_t type);

// The file's bytes from `address` to the end of its segment: an empty cursor if there are none.
struct cursor binary_bytes_at(const struct binary *binary, uint64_t address);

// The entries of the dynamic section, up to DT_NULL.
const Elf64_Dyn *binary_dynamic(const struct binary *binary, size_t *count);

// The first entry with that tag, or NULL.
const Elf64_Dyn *binary_dynamic_entry(const struct binary *binary, int64_t tag);

// The string that a DT_NEEDED, DT_SONAME or DT_RUNPATH entry names.
const char *binary_dynamic_string(const struct binary *binary, const Elf64_Dyn *entry);

bool binary_is_library(const struct binary *binary);
bool binary_is_instrumented(const struct binary *binary);

// The major version of the clang that compiled it, or 0.
unsigned binary_clang_version(const struct binary *binary);

struct symbol {
  const char *name;
  uint64_t address, size;
};

// An array of the struct symbol of every function, by address and then name.
GArray *binary_functions(const struct binary *binary);
