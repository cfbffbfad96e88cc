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

  // An object has no addresses, so its code is given some, in one made-up segment.
  uint64_t *section_addresses;
  size_t section_count;
  Elf64_Phdr object_code;
};

// Where an object's code starts. It is not 0, which stands for "no address".
enum { OBJECT_BASE = 0x10000 };

// Stops the program, with the reason, if the file is anything else.
struct binary *binary_open(const char *path);

// Also takes a relocatable object, such as a kernel module.
struct binary *binary_open_any(const char *path);

// As binary_open, but returns NULL for any other file.
struct binary *binary_try_open(const char *path);

void binary_close(struct binary *binary);
typedef struct binary binary_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(binary_t, binary_close)

// The build ID of the file at `path`, or "" if it is no binary or has none.
char *build_id_of(const char *path);

// These three take any ELF file.
const char *section_name(Elf *elf, Elf_Scn *section);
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

static inline bool binary_is_object(const struct binary *binary) {
  return binary->header->e_type == ET_REL;
}

static inline bool segment_is_code(const Elf64_Phdr *segment) {
  return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

// An address as people and other tools write it: in an object, it counts from the start of the code.
static inline uint64_t binary_written_address(const struct binary *binary, uint64_t written) {
  return written + (binary_is_object(binary) ? OBJECT_BASE : 0);
}

bool binary_has_code_at(const struct binary *binary, uint64_t address);
bool binary_is_library(const struct binary *binary);
bool binary_is_instrumented(const struct binary *binary);

// The major version of the clang that compiled it, or 0.
unsigned binary_clang_version(const struct binary *binary);
