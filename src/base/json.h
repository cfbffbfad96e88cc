// Jansson, with files that are written by rename and errors that stop the program.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

json_t *json_read(const char *path);
void json_write(const char *path, const json_t *value);

// Paths and commands are bytes, not always UTF-8. These carry any bytes through a JSON file.
json_t *json_bytes(const char *bytes);
char *json_bytes_value(const json_t *value);
json_t *json_bytes_list(const GPtrArray *strings);
GPtrArray *json_bytes_list_value(const json_t *list); // empty, if it is no list of strings

bool json_is_string_list(const json_t *value);

// A string for people to read: bytes that are not UTF-8 become U+FFFD.
json_t *json_text(const char *bytes);

json_t *json_count(guint64 count);

const char *json_string_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);

// The string, or "" if there is none.
const char *json_text_at(const json_t *object, const char *key);
