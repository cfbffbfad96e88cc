#include "record/image.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "record/runtime/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ADDED_SEGMENTS = 2 };

static size_t header_table_size(const struct binary *binary) {
  return (binary->segment_count + ADDED_SEGMENTS) * sizeof(Elf64_Phdr);
}

// The program headers move to the new segment. Linux before 5.18 finds them by adding e_phoff to the load
// address, so that segment keeps the same distance between address and file offset as the first.
static uint64_t file_bias(const struct binary *binary) {
  const Elf64_Phdr *first = binary_find_segment(binary, PT_LOAD);
  if (!first)
    fatal("%s has nothing to load. Name the binary, not its debug file.", binary->path);
  return first->p_vaddr - first->p_offset;
}

void image_begin(const struct binary *binary, struct assembler *out) {
  if (binary->header->e_machine != arch_machine)
    fatal("%s is not an x86-64 binary, and only those can be recorded in software. On a machine with branch "
          "records, use `turboprop record --hardware`.",
          binary->path);
  uint64_t end = file_bias(binary) + binary->size;
  for (size_t i = 0; i < binary->segment_count; i++)
    if (binary->segments[i].p_type == PT_LOAD)
      end = MAX(end, binary->segments[i].p_vaddr + binary->segments[i].p_memsz);
  *out = (struct assembler){g_byte_array_new(), end + -end % PAGE_BYTES, array_new(uint32_t)};
  assembler_reserve(out, header_table_size(binary));
}

static Elf64_Phdr segment(const struct binary *binary, uint32_t type, uint32_t flags, uint64_t address,
                          uint64_t size) {
  return (Elf64_Phdr){.p_type = type,
                      .p_flags = flags,
                      .p_offset = address - file_bias(binary),
                      .p_vaddr = address,
                      .p_paddr = address,
                      .p_filesz = size,
                      .p_memsz = size,
                      .p_align = type == PT_LOAD ? PAGE_BYTES : sizeof(uint32_t)};
}

static void write_program_headers(const struct shadow *shadow, uint64_t counter_bytes) {
  const struct binary *binary = shadow->binary;
  const struct assembler *out = &shadow->out;
  Elf64_Phdr *headers = (Elf64_Phdr *)out->bytes->data;
  for (size_t i = 0; i < binary->segment_count; i++, headers++) {
    *headers = binary->segments[i];
    if (headers->p_type == PT_PHDR)
      *headers = segment(binary, PT_PHDR, PF_R, out->base, header_table_size(binary));
    else if (headers->p_type == PT_GNU_EH_FRAME && shadow->unwind_header)
      *headers = segment(binary, PT_GNU_EH_FRAME, PF_R, shadow->unwind_header, shadow->unwind_header_size);
  }
  headers[0] = segment(binary, PT_LOAD, PF_R | PF_X, out->base, out->bytes->len);
  headers[1] = segment(binary, PT_LOAD, PF_R | PF_W, assembler_here(out), 0);
  headers[1].p_memsz = PAGE_BYTES + counter_bytes;
}

// The file offset of the address that runs first.
static size_t start_field(const struct binary *binary) {
  if (!binary_is_library(binary))
    return offsetof(Elf64_Ehdr, e_entry);
  const Elf64_Dyn *init = binary_dynamic_entry(binary, DT_INIT);
  if (!init)
    fatal("the library %s has no DT_INIT, where recording starts. Link it without -nostartfiles.",
          binary->path);
  return (size_t)((const uint8_t *)&init->d_un - binary->bytes);
}

static void patch_original(const struct shadow *shadow, uint8_t *file, uint64_t start) {
  const struct binary *binary = shadow->binary;
  Elf64_Ehdr *header = (Elf64_Ehdr *)file;
  header->e_phoff = shadow->out.base - file_bias(binary);
  header->e_phnum += ADDED_SEGMENTS;
  memcpy(file + start_field(binary), &start, sizeof start);
  for (uint32_t i = 0; i < shadow->function_count; i++) {
    uint64_t address = function_address(shadow->map, i);
    if (shadow->functions[i].redirected)
      arch_redirect(file + (binary_bytes_at(binary, address).data - binary->bytes), address,
                    shadow->functions[i].door);
  }
}

// A program may look up its own return addresses, so the copies get the names of their originals, in a longer
// symbol table that follows the new segment. Returns that table.
static GArray *name_copies(const struct shadow *shadow, uint8_t *file, uint64_t table_offset) {
  const struct binary *binary = shadow->binary;
  Elf_Scn *section = shadow->map && !elf_find_section(binary->elf, ".symtab_shndx")
                         ? elf_find_section(binary->elf, ".symtab")
                         : NULL;
  struct cursor original = section_bytes(section);
  guint count = (guint)(original.size / sizeof(Elf64_Sym));
  GArray *symbols = g_array_append_vals(array_new(Elf64_Sym), original.data, count);
  for (guint i = 0; i < count; i++) {
    Elf64_Sym symbol = array_items(symbols, Elf64_Sym)[i];
    const struct shadow_function *copy =
        ELF64_ST_TYPE(symbol.st_info) == STT_FUNC ? shadow_copy_of(shadow, symbol.st_value) : NULL;
    // Local symbols must come first, so these are weak.
    if (copy)
      array_add(symbols, Elf64_Sym, symbol.st_name, ELF64_ST_INFO(STB_WEAK, STT_FUNC), 0, symbol.st_shndx,
                copy->door, copy->end - copy->door);
  }
  if (count) {
    Elf64_Shdr *header = (Elf64_Shdr *)(file + binary->header->e_shoff) + elf_ndxscn(section);
    header->sh_offset = table_offset;
    header->sh_size = symbols->len * sizeof(Elf64_Sym);
  }
  return symbols;
}

static void write_at(int descriptor, const void *bytes, size_t size, uint64_t offset, const char *path) {
  if (pwrite(descriptor, bytes, size, (off_t)offset) != (ssize_t)size)
    fatal_errno("cannot write %s", path);
}

void image_write(struct shadow *shadow, struct runtime_parameters parameters, const char *path) {
  const struct binary *binary = shadow->binary;
  struct assembler *out = &shadow->out;
  memcpy(&parameters.resume, binary->bytes + start_field(binary), sizeof parameters.resume);
  uint64_t start = arch_emit_runtime(out, &parameters);
  write_program_headers(shadow, parameters.file_bytes);

  file_copy(binary->path, path);
  struct stat status;
  if (stat(path, &status) != 0 || chmod(path, (status.st_mode & 0777) | S_IWUSR) != 0)
    fatal_errno("cannot write %s", path);
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  uint8_t *file = mmap(NULL, binary->size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (file == MAP_FAILED)
    fatal_errno("cannot write %s", path);
  uint64_t segment_offset = out->base - file_bias(binary), table_offset = segment_offset + out->bytes->len;
  g_autoptr(GArray) symbols = name_copies(shadow, file, table_offset);
  write_at(descriptor, out->bytes->data, out->bytes->len, segment_offset, path);
  write_at(descriptor, symbols->data, symbols->len * sizeof(Elf64_Sym), table_offset, path);
  patch_original(shadow, file, start);
  munmap(file, binary->size);
  close(descriptor);
}
