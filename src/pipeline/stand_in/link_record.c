#include "pipeline/stand_in/link_record.h"

#include "base/files.h"
#include "base/json.h"
#include "base/strings.h"
#include "pipeline/stand_in/stand_in.h"

#include <string.h>

#define RECORD_NAME "link.json"

void link_record_write(const struct link_record *record) {
  json_auto_t *json =
      json_pack("{s:o,s:o,s:I,s:b,s:o,s:o,s:o,s:o,s:o}", "directory", json_bytes(record->directory), "output",
                json_bytes(record->output), "size", (json_int_t)record->size, "has_outside_bitcode",
                record->has_outside_bitcode, "arguments", json_bytes_list(record->arguments), "units",
                json_bytes_list(record->units), "libraries", json_bytes_list(record->libraries), "strangers",
                json_bytes_list(record->strangers), "kept", json_bytes_list(record->kept));
  g_autofree char *path = path_join(record->folder, RECORD_NAME);
  json_write(path, json);
}

struct link_record *link_record_read(const char *work, const char *build_id) {
  g_autofree char *path = path_join(work, LINKS_FOLDER, build_id, RECORD_NAME);
  if (!path_exists(path))
    return NULL;
  json_auto_t *json = json_read(path);
  struct link_record *record = g_new(struct link_record, 1);
  *record =
      (struct link_record){.folder = g_path_get_dirname(path),
                           .directory = json_bytes_value(json_object_get(json, "directory")),
                           .output = json_bytes_value(json_object_get(json, "output")),
                           .size = json_integer_value(json_object_get(json, "size")),
                           .has_outside_bitcode = json_is_true(json_object_get(json, "has_outside_bitcode")),
                           .arguments = json_bytes_list_value(json_object_get(json, "arguments")),
                           .units = json_bytes_list_value(json_object_get(json, "units")),
                           .libraries = json_bytes_list_value(json_object_get(json, "libraries")),
                           .strangers = json_bytes_list_value(json_object_get(json, "strangers")),
                           .kept = json_bytes_list_value(json_object_get(json, "kept"))};
  return record;
}

void link_record_free(struct link_record *record) {
  g_free(record->folder);
  g_free(record->directory);
  g_free(record->output);
  g_ptr_array_unref(record->arguments);
  g_ptr_array_unref(record->units);
  g_ptr_array_unref(record->libraries);
  g_ptr_array_unref(record->strangers);
  g_ptr_array_unref(record->kept);
  g_free(record);
}

static char *kept_copy(const struct link_record *record, guint index) {
  return g_strdup_printf("%s/%u", record->folder, index);
}

void link_record_keep_inputs(const struct link_record *record) {
  for (guint i = 0; i < record->kept->len; i++) {
    g_autofree char *copy = kept_copy(record, i);
    file_copy(record->kept->pdata[i], copy);
  }
}

// An input that is as it was keeps its time, so that a `make check` does not link again.
void link_record_restore_inputs(const struct link_record *record) {
  folder_create(record->directory);
  for (guint i = 0; i < record->kept->len; i++) {
    const char *input = record->kept->pdata[i];
    g_autofree char *copy = kept_copy(record, i);
    g_autofree char *wanted = file_digest(copy), *present = path_exists(input) ? file_digest(input) : NULL;
    if (g_strcmp0(wanted, present) != 0) {
      folder_create_for(input);
      file_copy(copy, input);
    }
  }
}
