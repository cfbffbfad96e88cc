// Little-endian binary data, read through one cursor that checks its bounds. A read past the end gives
// zero and sets `failed`, so a parser checks once for each record.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
  const uint8_t *data;
  size_t size, position;
  bool failed;
};

static inline size_t cursor_left(const struct cursor *cursor) {
  return cursor->size - cursor->position;
}

static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size) {
  if (size > cursor_left(cursor)) {
    cursor->failed = true;
    cursor->position = cursor->size;
    return NULL;
  }
  cursor->position += size;
  return cursor->data + cursor->position - size;
}

// `size` is at most 8.
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size) {
  uint64_t value = 0;
  const uint8_t *bytes = cursor_take(cursor, size);
  if (bytes)
    memcpy(&value, bytes, size);
  return value;
}

static inline uint8_t cursor_byte(struct cursor *cursor) {
  return (uint8_t)cursor_unsigned(cursor, 1);
}

static inline uint64_t cursor_uleb(struct cursor *cursor) {
  if (cursor_left(cursor) && cursor->data[cursor->position] < 0x80)
    return cursor->data[cursor->position++];
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint8_t byte = cursor_byte(cursor);
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  cursor->failed = true;
  return 0;
}

// In two's complement.
static inline uint64_t cursor_sleb(struct cursor *cursor) {
  size_t start = cursor->position;
  uint64_t value = cursor_uleb(cursor);
  size_t bits = 7 * (cursor->position - start);
  return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

// The next `size` bytes, as a cursor of their own.
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size) {
  const uint8_t *bytes = cursor_take(cursor, size);
  return (struct cursor){.data = bytes ? bytes : cursor->data, .size = bytes ? size : 0, .failed = !bytes};
}

// A string that ends in a NUL before the data does.
static inline const char *cursor_string(struct cursor *cursor) {
  size_t length = strnlen((const char *)cursor->data + cursor->position, cursor_left(cursor));
  const uint8_t *bytes = cursor_take(cursor, length + 1);
  return bytes ? (const char *)bytes : "";
}

// Anywhere in the data, whatever the position.
static inline bool cursor_holds_text(struct cursor bytes, const char *text) {
  return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}
