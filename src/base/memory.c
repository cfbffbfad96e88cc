#include "base/memory.h"

#include "base/error.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, SMALL_TABLE = HUGE_PAGE / 2 };

void *table_new(size_t size) {
  if (size < SMALL_TABLE)
    return g_malloc0(size);
  char *area = mmap(NULL, round_up(size, HUGE_PAGE) + HUGE_PAGE, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (area == MAP_FAILED)
    fatal_errno("cannot get %zu MiB of memory", size >> 20);
  size_t lead = -(uintptr_t)area % HUGE_PAGE;
  munmap(area, lead);
  munmap(area + lead + round_up(size, HUGE_PAGE), HUGE_PAGE - lead);
  madvise(area + lead, round_up(size, HUGE_PAGE), MADV_HUGEPAGE);
  return area + lead;
}

void table_free(void *table, size_t size) {
  if (size < SMALL_TABLE)
    g_free(table);
  else
    munmap(table, round_up(size, HUGE_PAGE));
}

void memory_hold_on(void) {
  mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
  mallopt(M_TRIM_THRESHOLD, 16 * HUGE_PAGE);
  mallopt(M_TOP_PAD, 4 * HUGE_PAGE);
}
