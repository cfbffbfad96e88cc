#include "base/settings.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"

static void require_single_keys(GKeyFile *file, const char *path) {
  g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
  for (char **group = groups; *group; group++) {
    g_auto(GStrv) keys = g_key_file_get_keys(file, *group, NULL, NULL);
    for (char **key = keys; *key; key++)
      if (g_strv_contains((const char *const *)key + 1, *key))
        fatal_usage("%s sets `%s` twice. Set it once; the items of a list go on one line.", path, *key);
  }
}

// A key file must open with a group and knows only # comments, and people's files differ in both.
GKeyFile *settings_load(const char *path, const char *first_group, bool has_sections) {
  size_t size = 0;
  g_autofree char *text = file_read_text(path, &size);
  if (strlen(text) != size)
    fatal_usage("%s is not UTF-8 text. Save it in that encoding.", path);
  char *rest = text;
  g_autoptr(GString) normal = g_string_new(NULL);
  g_string_printf(normal, "[%s]\n", first_group);
  for (char *line; (line = take_line(&rest));)
    if (*g_strstrip(line) != ';' && (has_sections || *line != '['))
      g_string_append_printf(normal, "%s\n", line);

  GKeyFile *file = g_key_file_new();
  g_autoptr(GError) error = NULL;
  if (!g_key_file_load_from_data(file, normal->str, normal->len, G_KEY_FILE_NONE, &error))
    fatal_usage("%s: %s. Write each option as `key = value`, on one line.", path, error->message);
  require_single_keys(file, path);
  return file;
}
