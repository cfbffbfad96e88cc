// Memory for large tables. In a virtual machine, page faults and TLB misses cost more than the work on them.
#pragma once

#include <stddef.h>

static inline size_t round_up(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

// Zeroed, and on huge pages if it is large and the kernel has them. Pages that are never touched cost
// nothing.
void *table_new(size_t size);
void table_free(void *table, size_t size);

// Keeps freed memory for reuse. Giving it back at once interrupts every thread.
void memory_hold_on(void);
