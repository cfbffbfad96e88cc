// Lists of owned strings. A list ends in NULL, so its `pdata` serves as an argument vector.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

GPtrArray *strings_new(void);
void strings_add_all(GPtrArray *list, const char *const *strings);
void strings_addf(GPtrArray *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool strings_contain(GPtrArray *list, const char *string);
void strings_sort(GPtrArray *list);

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define strings_add(list, ...) strings_add_all(list, STRINGS(__VA_ARGS__))
#define strings_of(...) strings_from(STRINGS(__VA_ARGS__))
#define strings_vector(list) ((const char *const *)(list)->pdata)

GPtrArray *strings_from(const char *const *strings);

// The words as a shell would need them typed.
char *strings_quote(const char *const *words);

// Splits `*text` in place: returns its next line without the line ending, or NULL at the end.
char *take_line(char **text);

// Bytes as lower-case hexadecimal digits.
char *hex_string(const uint8_t *bytes, size_t size);

// Much faster than printf.
void append_hex(GString *text, uint64_t number);

GHashTable *string_set_new(void);
