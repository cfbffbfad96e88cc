// The bytes of the segment that the recorder adds to a binary.
#pragma once

#include <glib.h>
#include <stdint.h>

// The runtime ends the segment and the counters follow it, so their address is known last.
struct assembler {
  GByteArray *bytes;
  uint64_t base;        // the address of the first byte
  GArray *runtime_uses; // offsets of the 32-bit fields that still lack the runtime's offset
};

static inline uint64_t assembler_here(const struct assembler *out) {
  return out->base + out->bytes->len;
}

static inline void assembler_append(struct assembler *out, const void *bytes, size_t size) {
  g_byte_array_append(out->bytes, bytes, (guint)size);
}

// Little-endian, in `size` bytes.
static inline void assembler_number(struct assembler *out, uint64_t value, size_t size) {
  assembler_append(out, &value, size);
}

static inline void assembler_store(struct assembler *out, uint64_t address, uint64_t value, size_t size) {
  memcpy(out->bytes->data + (address - out->base), &value, size);
}

// Appends zeros and returns their address.
static inline uint64_t assembler_reserve(struct assembler *out, size_t size) {
  guint start = out->bytes->len;
  g_byte_array_set_size(out->bytes, start + (guint)size);
  memset(out->bytes->data + start, 0, size);
  return out->base + start;
}

static inline uint64_t assembler_align(struct assembler *out, uint64_t alignment) {
  assembler_reserve(out, -assembler_here(out) % alignment);
  return assembler_here(out);
}
