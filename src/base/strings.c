#include "base/strings.h"

#include <string.h>

GPtrArray *strings_new(void) {
  return g_ptr_array_new_null_terminated(1, g_free, TRUE);
}

void strings_add_all(GPtrArray *list, const char *const *strings) {
  for (; strings && *strings; strings++)
    g_ptr_array_add(list, g_strdup(*strings));
}

GPtrArray *strings_from(const char *const *strings) {
  GPtrArray *list = strings_new();
  strings_add_all(list, strings);
  return list;
}

void strings_addf(GPtrArray *list, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_ptr_array_add(list, g_strdup_vprintf(format, arguments));
  va_end(arguments);
}

bool strings_contain(GPtrArray *list, const char *string) {
  return g_ptr_array_find_with_equal_func(list, string, g_str_equal, NULL);
}

static int compare_strings(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void strings_sort(GPtrArray *list) {
  g_ptr_array_sort(list, compare_strings);
}

char *strings_quote(const char *const *words) {
  GString *line = g_string_new(NULL);
  for (; *words; words++) {
    size_t plain = strspn(*words, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./:=@_");
    g_autofree char *word = plain && !(*words)[plain] ? g_strdup(*words) : g_shell_quote(*words);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
  }
  return g_string_free(line, FALSE);
}

char *take_line(char **text) {
  return *text && **text ? strsep(text, "\n") : NULL;
}

GHashTable *string_set_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static const char digits[] = "0123456789abcdef";

void append_hex(GString *text, uint64_t number) {
  for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
    g_string_append_c(text, digits[number >> shift & 15]);
}

char *hex_string(const uint8_t *bytes, size_t size) {
  char *text = g_malloc0(2 * size + 1);
  for (size_t i = 0; i < size; i++) {
    text[2 * i] = digits[bytes[i] >> 4];
    text[2 * i + 1] = digits[bytes[i] & 15];
  }
  return text;
}
