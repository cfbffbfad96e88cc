// Numbers and words in the lines of a stream. Each parser moves `*text` past what it took.
#pragma once

#include "base/sse2.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Text is read 16 bytes at a time, so this many must be readable behind its end.
enum { TEXT_PADDING = 32 };

static inline bool is_space(char letter) {
  return letter == ' ' || letter == '\t';
}

static inline const char *skip_spaces(const char *text) {
  while (is_space(*text))
    text++;
  return text;
}

static inline __m128i bytes_between(__m128i bytes, char low, char high) {
  __m128i above_low = _mm_sub_epi8(bytes, _mm_set1_epi8(low));
  return _mm_cmpeq_epi8(_mm_min_epu8(above_low, _mm_set1_epi8((char)(high - low))), above_low);
}

// To the next white space or control character.
static inline const char *skip_word(const char *text) {
  for (;; text += sizeof(__m128i)) {
    int ends = _mm_movemask_epi8(bytes_between(_mm_loadu_si128((const __m128i *)text), 0, ' '));
    if (ends)
      return text + __builtin_ctz((unsigned)ends);
  }
}

// Up to 16 hexadecimal digits, with or without "0x". All 16 bytes are turned into nibbles and packed at
// once, and those behind the last digit are then shifted out.
G_ALWAYS_INLINE static inline bool parse_hex(const char **text, uint64_t *value) {
  const char *digits = *text;
  if (digits[0] == '0' && (digits[1] | 0x20) == 'x')
    digits += 2;
  __m128i bytes = _mm_loadu_si128((const __m128i *)digits);
  __m128i letters = bytes_between(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), 'a', 'f');
  int length =
      __builtin_ctz(~(unsigned)_mm_movemask_epi8(_mm_or_si128(letters, bytes_between(bytes, '0', '9'))));
  __m128i nibbles =
      _mm_and_si128(_mm_add_epi8(bytes, _mm_and_si128(letters, _mm_set1_epi8(9))), _mm_set1_epi8(15));
  __m128i pairs = _mm_srli_epi16(_mm_or_si128(nibbles, _mm_slli_epi16(nibbles, 12)), 8);
  *value = __builtin_bswap64((uint64_t)_mm_cvtsi128_si64(_mm_packus_epi16(pairs, pairs))) >>
           ((64 - 4 * length) & 63);
  *text = digits + length;
  return length && (length < 16 || !g_ascii_isxdigit(**text));
}

// Up to 18 digits, so that sums have room.
static inline bool parse_decimal(const char **text, uint64_t *value) {
  const char *start = *text;
  for (*value = 0; **text >= '0' && **text <= '9'; ++*text)
    *value = *value * 10 + (uint64_t)(**text - '0');
  return *text > start && *text - start <= 18;
}

// Checks that a field ends here, and goes on to the next.
static inline bool next_field(const char **text) {
  bool ends = !**text || is_space(**text);
  *text = skip_spaces(*text);
  return ends;
}

static inline bool hex_field(const char **text, uint64_t *value) {
  return parse_hex(text, value) && next_field(text);
}

static inline bool decimal_field(const char **text, uint64_t *value) {
  return parse_decimal(text, value) && next_field(text);
}
