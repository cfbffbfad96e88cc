#include "base/json.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"

json_t *json_read(const char *path) {
  json_error_t error;
  size_t size = 0;
  g_autofree char *text = file_read_text(path, &size);
  json_t *value = json_loadb(text, size, 0, &error);
  if (!value)
    fatal("%s:%d: %s", path, error.line, error.text);
  return value;
}

void json_write(const char *path, const json_t *value) {
  g_autofree char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
  g_assert(text);
  g_autofree char *terminated = g_strconcat(text, "\n", NULL);
  file_write(path, terminated, -1);
}

json_t *json_bytes(const char *bytes) {
  g_autofree char *escaped = g_strescape(bytes, NULL);
  return json_string(escaped);
}

char *json_bytes_value(const json_t *value) {
  return g_strcompress(json_string_value(value));
}

json_t *json_bytes_list(const GPtrArray *strings) {
  json_t *list = json_array();
  for (guint i = 0; i < strings->len; i++)
    json_array_append_new(list, json_bytes(strings->pdata[i]));
  return list;
}

bool json_is_string_list(const json_t *value) {
  for (size_t i = 0; i < json_array_size(value); i++)
    if (!json_is_string(json_array_get(value, i)))
      return false;
  return json_is_array(value);
}

GPtrArray *json_bytes_list_value(const json_t *list) {
  GPtrArray *strings = strings_new();
  size_t count = json_is_string_list(list) ? json_array_size(list) : 0;
  for (size_t i = 0; i < count; i++)
    g_ptr_array_add(strings, json_bytes_value(json_array_get(list, i)));
  return strings;
}

json_t *json_text(const char *bytes) {
  g_autofree char *valid = g_utf8_make_valid(bytes, -1);
  return json_string(valid);
}

json_t *json_count(guint64 count) {
  return json_integer((json_int_t)MIN(count, G_MAXINT64));
}

const char *json_string_at(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

double json_number_at(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

const char *json_text_at(const json_t *object, const char *key) {
  return json_string_at(object, key) ? json_string_at(object, key) : "";
}
