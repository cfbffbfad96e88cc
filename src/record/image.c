#include "record/image.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"
#include "record/runtime/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ADDED_SEGMENTS = 3 };

// The new segments are the program headers, the code and the counters. Linux before 5.18 finds the headers by
// adding e_phoff to the load address, so they keep the first segment's distance between address and file
// offset. The code keeps that of the old code, as symbolizers expect.
struct plan {
  Elf64_Phdr headers;
  uint64_t code_address, code_offset;
};

static Elf64_Phdr segment(uint32_t type, uint32_t flags, uint64_t address, uint64_t offset, uint64_t size) {
  return (Elf64_Phdr){.p_type = type,
                      .p_flags = flags,
                      .p_offset = offset,
                      .p_vaddr = address,
                      .p_paddr = address,
                      .p_filesz = size,
                      .p_memsz = size,
                      .p_align = type == PT_LOAD ? PAGE_BYTES : sizeof(uint32_t)};
}

static struct plan plan_of(const struct binary *binary) {
  const Elf64_Phdr *first = binary_find_segment(binary, PT_LOAD);
  if (!first)
    fatal("%s has nothing to load. Name the binary, not its debug file.", binary->path);
  uint64_t bias = first->p_vaddr - first->p_offset, code_bias = bias, end = bias + binary->size;
  for (size_t i = binary->segment_count; i-- > 0;) {
    const Elf64_Phdr *old = &binary->segments[i];
    if (old->p_type == PT_LOAD)
      end = MAX(end, old->p_vaddr + old->p_memsz);
    if (segment_is_code(old))
      code_bias = MAX(bias, old->p_vaddr - old->p_offset);
  }
  uint64_t address = round_up(end, PAGE_BYTES),
           size = (binary->segment_count + ADDED_SEGMENTS) * sizeof(Elf64_Phdr);
  uint64_t code_offset = address - bias + round_up(size, PAGE_BYTES);
  return (struct plan){segment(PT_LOAD, PF_R, address, address - bias, size), code_offset + code_bias,
                       code_offset};
}

void image_begin(const struct binary *binary, struct assembler *out) {
  if (binary->header->e_machine != arch_machine)
    fatal("%s cannot be recorded in software, which takes an x86-64 binary and machine. On a machine with "
          "branch records, use `turboprop record --hardware`.",
          binary->path);
  *out = (struct assembler){table_new(ASSEMBLER_ROOM), 0, plan_of(binary).code_address, array_new(uint32_t)};
}

static Elf64_Phdr *program_headers(const struct shadow *shadow, const struct plan *plan,
                                   uint64_t counter_bytes) {
  const struct binary *binary = shadow->binary;
  const struct assembler *out = &shadow->out;
  Elf64_Phdr *headers = g_malloc(plan->headers.p_filesz), *next = headers;
  for (size_t i = 0; i < binary->segment_count; i++, next++) {
    *next = binary->segments[i];
    if (next->p_type == PT_PHDR)
      *next = segment(PT_PHDR, PF_R, plan->headers.p_vaddr, plan->headers.p_offset, plan->headers.p_filesz);
    else if (next->p_type == PT_GNU_EH_FRAME && shadow->unwind_header)
      *next = segment(PT_GNU_EH_FRAME, PF_R, shadow->unwind_header,
                      plan->code_offset + (shadow->unwind_header - out->base), shadow->unwind_header_size);
  }
  next[0] = plan->headers;
  next[1] = segment(PT_LOAD, PF_R | PF_X, out->base, plan->code_offset, out->size);
  next[2] = segment(PT_LOAD, PF_R | PF_W, assembler_here(out), plan->code_offset + out->size, 0);
  next[2].p_memsz = PAGE_BYTES + counter_bytes;
  return headers;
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
  header->e_phoff = plan_of(binary).headers.p_offset;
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
  struct plan plan = plan_of(binary);
  g_autofree Elf64_Phdr *headers = program_headers(shadow, &plan, parameters.file_bytes);

  file_copy(binary->path, path);
  struct stat status;
  if (stat(path, &status) != 0 || chmod(path, (status.st_mode & 0777) | S_IWUSR) != 0)
    fatal_errno("cannot write %s", path);
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  uint8_t *file = mmap(NULL, binary->size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (file == MAP_FAILED)
    fatal_errno("cannot write %s", path);
  uint64_t table_offset = plan.code_offset + out->size;
  g_autoptr(GArray) symbols = name_copies(shadow, file, table_offset);
  write_at(descriptor, headers, plan.headers.p_filesz, plan.headers.p_offset, path);
  write_at(descriptor, out->bytes, out->size, plan.code_offset, path);
  write_at(descriptor, symbols->data, symbols->len * sizeof(Elf64_Sym), table_offset, path);
  patch_original(shadow, file, start);
  munmap(file, binary->size);
  close(descriptor);
}
