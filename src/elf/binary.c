#include "elf/binary.h"

#include "base/error.h"
#include "base/strings.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

static char *read_build_id(const struct binary *binary) {
  const void *bytes = NULL;
  ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &bytes);
  return hex_string(bytes, size > 0 ? (size_t)size : 0);
}

// Code is placed as the kernel places a module's: in the order of the sections, with `.init` code apart.
static void place_sections(struct binary *binary) {
  elf_getshdrnum(binary->elf, &binary->section_count);
  binary->section_addresses = g_new0(uint64_t, binary->section_count);
  uint64_t size = 0;
  for (int init = 0; init <= 1; init++) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
      GElf_Shdr header;
      if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
          g_str_has_prefix(section_name(binary->elf, section), ".init") != init)
        continue;
      uint64_t alignment = MAX(header.sh_addralign, 1);
      size = (size + alignment - 1) / alignment * alignment;
      binary->section_addresses[elf_ndxscn(section)] = OBJECT_BASE + size;
      size += header.sh_size;
    }
  }
  binary->object_code = (Elf64_Phdr){
      .p_type = PT_LOAD, .p_flags = PF_X, .p_vaddr = OBJECT_BASE, .p_filesz = size, .p_memsz = size};
  binary->segments = &binary->object_code;
  binary->segment_count = 1;
}

// Returns what is wrong with the file, or NULL.
static const char *load(struct binary *binary, bool may_be_object) {
  int descriptor = open(binary->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return g_strerror(errno);
  elf_version(EV_CURRENT);
  binary->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
  if (binary->elf)
    binary->bytes = (const uint8_t *)elf_rawfile(binary->elf, &binary->size);
  close(descriptor);
  if (binary->bytes && binary->size > 2 && memcmp(binary->bytes, "#!", 2) == 0)
    return "it is a script. Name the compiled program that it runs";
  if (!binary->bytes || elf_kind(binary->elf) != ELF_K_ELF)
    return "it is not an ELF file. Name an executable or a shared library";
  binary->header = elf64_getehdr(binary->elf);
  if (!binary->header || binary->header->e_ident[EI_DATA] != ELFDATA2LSB)
    return "only 64-bit little-endian ELF files are supported";
  // libelf hands out these tables where they lie in the file.
  if ((binary->header->e_phoff | binary->header->e_shoff) % sizeof(uint64_t))
    return "its headers are damaged. Build or copy it again";
  if (may_be_object && binary_is_object(binary))
    place_sections(binary);
  else if (binary->header->e_type != ET_EXEC && binary->header->e_type != ET_DYN)
    return "it is not linked. Name an executable or a shared library";
  else if (elf_getphdrnum(binary->elf, &binary->segment_count) == 0)
    binary->segments = elf64_getphdr(binary->elf);
  if (!binary->segments || binary->header->e_shoff >= binary->size)
    return "it is damaged or cut short. Build or copy it again";
  binary->build_id = read_build_id(binary);
  return NULL;
}

static struct binary *open_or_explain(const char *path, bool may_be_object, const char **problem) {
  struct binary *binary = g_new0(struct binary, 1);
  binary->path = g_strdup(path);
  *problem = load(binary, may_be_object);
  if (!*problem)
    return binary;
  binary_close(binary);
  return NULL;
}

static struct binary *open_or_stop(const char *path, bool may_be_object) {
  const char *problem = NULL;
  struct binary *binary = open_or_explain(path, may_be_object, &problem);
  if (!binary)
    fatal("cannot use %s: %s.", path, problem);
  return binary;
}

struct binary *binary_open(const char *path) {
  return open_or_stop(path, false);
}

struct binary *binary_open_any(const char *path) {
  return open_or_stop(path, true);
}

struct binary *binary_try_open(const char *path) {
  const char *problem = NULL;
  return open_or_explain(path, false, &problem);
}

void binary_close(struct binary *binary) {
  elf_end(binary->elf);
  g_free(binary->section_addresses);
  g_free(binary->build_id);
  g_free(binary->path);
  g_free(binary);
}

char *build_id_of(const char *path) {
  g_autoptr(binary_t) binary = binary_try_open(path);
  return g_strdup(binary ? binary->build_id : "");
}

const char *section_name(Elf *elf, Elf_Scn *section) {
  size_t names = 0;
  GElf_Shdr header;
  const char *name = elf_getshdrstrndx(elf, &names) == 0 && gelf_getshdr(section, &header)
                         ? elf_strptr(elf, names, header.sh_name)
                         : NULL;
  return name ? name : "";
}

Elf_Scn *elf_find_section(Elf *elf, const char *name) {
  Elf_Scn *section = NULL;
  do
    section = elf_nextscn(elf, section);
  while (section && !g_str_equal(section_name(elf, section), name));
  return section;
}

struct cursor section_bytes(Elf_Scn *section) {
  Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
  if (!data || !data->d_buf)
    return (struct cursor){.data = (const uint8_t *)""};
  return (struct cursor){.data = data->d_buf, .size = data->d_size};
}

const Elf64_Phdr *binary_find_segment(const struct binary *binary, uint32_t type) {
  for (size_t i = 0; i < binary->segment_count; i++)
    if (binary->segments[i].p_type == type)
      return &binary->segments[i];
  return NULL;
}

struct cursor binary_bytes_at(const struct binary *binary, uint64_t address) {
  for (size_t i = 0; i < binary->segment_count; i++) {
    const Elf64_Phdr *segment = &binary->segments[i];
    uint64_t offset = address - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && offset < segment->p_filesz && segment->p_offset <= binary->size &&
        segment->p_filesz <= binary->size - segment->p_offset)
      return (struct cursor){.data = binary->bytes + segment->p_offset + offset,
                             .size = segment->p_filesz - offset};
  }
  return (struct cursor){.data = binary->bytes};
}

const Elf64_Dyn *binary_dynamic(const struct binary *binary, size_t *count) {
  *count = 0;
  const Elf64_Phdr *segment = binary_find_segment(binary, PT_DYNAMIC);
  if (!segment)
    return NULL;
  struct cursor bytes = binary_bytes_at(binary, segment->p_vaddr);
  const Elf64_Dyn *entries = (const Elf64_Dyn *)bytes.data;
  while (*count < bytes.size / sizeof *entries && entries[*count].d_tag != DT_NULL)
    ++*count;
  return entries;
}

const Elf64_Dyn *binary_dynamic_entry(const struct binary *binary, int64_t tag) {
  size_t count = 0;
  const Elf64_Dyn *entries = binary_dynamic(binary, &count);
  for (size_t i = 0; i < count; i++)
    if (entries[i].d_tag == tag)
      return &entries[i];
  return NULL;
}

const char *binary_dynamic_string(const struct binary *binary, const Elf64_Dyn *entry) {
  const Elf64_Dyn *table = binary_dynamic_entry(binary, DT_STRTAB);
  struct cursor bytes = binary_bytes_at(binary, table ? table->d_un.d_ptr + entry->d_un.d_val : UINT64_MAX);
  if (!memchr(bytes.data, 0, bytes.size))
    fatal("cannot use %s: its dynamic section is damaged. Build or copy it again.", binary->path);
  return (const char *)bytes.data;
}

bool binary_has_code_at(const struct binary *binary, uint64_t address) {
  for (size_t i = 0; i < binary->segment_count; i++)
    if (segment_is_code(&binary->segments[i]) &&
        address - binary->segments[i].p_vaddr < binary->segments[i].p_filesz)
      return true;
  return false;
}

bool binary_is_library(const struct binary *binary) {
  const Elf64_Dyn *flags = binary_dynamic_entry(binary, DT_FLAGS_1);
  return binary->header->e_type == ET_DYN && !(flags && flags->d_un.d_val & DF_1_PIE);
}

// GCC's counters have no section. GCC's runtime reads a variable that
// clang's reads too, so the name of a file of counts must be there as well.
bool binary_is_instrumented(const struct binary *binary) {
  struct cursor constants = section_bytes(elf_find_section(binary->elf, ".rodata"));
  // Spelled in parts, or turboprop would take itself for instrumented.
  g_autofree char *variable = g_strconcat("GCOV_PREFIX", "_STRIP", NULL);
  return section_bytes(elf_find_section(binary->elf, "__llvm_prf_cnts")).size > 0 ||
         elf_find_section(binary->elf, ".bolt.instr.counters") ||
         (cursor_holds_text(constants, variable) && cursor_holds_text(constants, ".gcda"));
}

unsigned binary_clang_version(const struct binary *binary) {
  static const char prefix[] = "clang version ";
  struct cursor comment = section_bytes(elf_find_section(binary->elf, ".comment"));
  const char *found = memmem(comment.data, comment.size, prefix, strlen(prefix));
  if (!found || comment.data[comment.size - 1] != '\0')
    return 0;
  return (unsigned)strtoul(found + strlen(prefix), NULL, 10);
}
