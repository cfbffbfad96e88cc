// The bytes of the segment that the recorder adds to a binary.
#pragma once

#include "base/error.h"

#include <stdint.h>

// As far as a 32-bit displacement reaches. Room that is not used costs nothing.
#define ASSEMBLER_ROOM ((size_t)INT32_MAX + 1)
#define TOO_LARGE_TO_RECORD                                                                                  \
  "the binary, its copy and its counters span more than 2 GiB, which is the recorder's limit. On a machine " \
  "with branch records, use `turboprop record --hardware`."

// The runtime ends the segment and the counters follow it, so their address is known last.
struct assembler {
  uint8_t *bytes; // a table of ASSEMBLER_ROOM
  size_t size;
  uint64_t base;        // the address of the first byte
  GArray *runtime_uses; // offsets of the 32-bit fields that still lack the runtime's offset
};

static inline uint64_t assembler_here(const struct assembler *out) {
  return out->base + out->size;
}

static inline void assembler_store(struct assembler *out, uint64_t address, uint64_t value, size_t size) {
  memcpy(out->bytes + (address - out->base), &value, size);
}

// Appends zeros and returns their address.
static inline uint64_t assembler_reserve(struct assembler *out, size_t size) {
  if (size > ASSEMBLER_ROOM - out->size)
    fatal(TOO_LARGE_TO_RECORD);
  out->size += size;
  return assembler_here(out) - size;
}

static inline void assembler_append(struct assembler *out, const void *bytes, size_t size) {
  memcpy(out->bytes + (assembler_reserve(out, size) - out->base), bytes, size);
}

// Little-endian, in `size` bytes.
static inline void assembler_number(struct assembler *out, uint64_t value, size_t size) {
  assembler_append(out, &value, size);
}

static inline uint64_t assembler_align(struct assembler *out, uint64_t alignment) {
  assembler_reserve(out, -assembler_here(out) % alignment);
  return assembler_here(out);
}
