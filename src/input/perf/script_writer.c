#include "input/perf/script.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/strings.h"

#include <inttypes.h>

enum { FIRST_PROCESS = 1000, STACK_DEPTH = 32, PAGE_BYTES = 4096 };
static const uint64_t ELSEWHERE = 0x7f0000000000;

static void add_address(GString *text, const char *before, uint64_t address) {
  append_hex(g_string_append(text, before), address == OUTSIDE_BINARY ? ELSEWHERE : address);
}

// Each binary is a process of its own, loaded where its ELF file says.
void perf_script_add(GString *text, const struct binary *binary, unsigned index, const GPtrArray *traces) {
  unsigned process = FIRST_PROCESS + index;
  g_autofree char *path = path_resolve(binary->path);
  for (const Elf64_Phdr *segment = binary->segments; segment < binary->segments + binary->segment_count;
       segment++) {
    uint64_t lead = segment->p_vaddr % PAGE_BYTES, length = lead + segment->p_filesz;
    if (segment_is_code(segment))
      g_string_append_printf(text,
                             " %u PERF_RECORD_MMAP2 %u/%u: [0x%" PRIx64 "(0x%" PRIx64 ") @ %#" PRIx64
                             " 00:00 0 0]: r-xp %s\n",
                             process, process, process, segment->p_vaddr - lead, round_up(length, PAGE_BYTES),
                             segment->p_offset - lead, path);
  }
  for (guint i = 0; i < traces->len; i++) {
    const GArray *trace = traces->pdata[i];
    for (guint first = 0; first + 1 < trace->len; first += STACK_DEPTH) {
      g_string_append_printf(text, " %u", process);
      for (guint k = MIN(first + STACK_DEPTH, trace->len); k-- > first;) {
        add_address(text, " 0x", array_items(trace, struct branch_record)[k].from);
        add_address(text, "/0x", array_items(trace, struct branch_record)[k].to);
        g_string_append(text, "/P/-/-/0/ ");
      }
      g_string_append_c(text, '\n');
    }
  }
}
