#include "cli/settings_file.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"

#define GROUP "optimize"

// A key file must open with a group and knows only # comments, and people's files differ in both.
static GKeyFile *load(const char *path) {
  size_t size = 0;
  g_autofree char *text = file_read(path, &size);
  if (strlen(text) != size)
    fatal_usage("%s is not UTF-8 text. Save it in that encoding.", path);
  char *rest = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
  g_autoptr(GString) normal = g_string_new("[" GROUP "]\n");
  for (char *line; (line = take_line(&rest));)
    if (*g_strstrip(line) != ';' && *line != '[')
      g_string_append_printf(normal, "%s\n", line);

  GKeyFile *file = g_key_file_new();
  g_autoptr(GError) error = NULL;
  if (!g_key_file_load_from_data(file, normal->str, normal->len, G_KEY_FILE_NONE, &error))
    fatal_usage("%s: %s. Write each option as `key = value`, on one line.", path, error->message);
  return file;
}

static void apply(GKeyFile *file, const char *key, const GOptionEntry *entry, GError **error) {
  g_autofree char *value = g_key_file_get_value(file, GROUP, key, NULL);
  void *variable = entry->arg_data;
  if (entry->arg == G_OPTION_ARG_NONE)
    *(gboolean *)variable |= g_key_file_get_boolean(file, GROUP, key, error);
  else if (entry->arg == G_OPTION_ARG_INT && !*(int *)variable)
    *(int *)variable = g_key_file_get_integer(file, GROUP, key, error);
  else if (entry->arg == G_OPTION_ARG_DOUBLE && *(double *)variable == 0)
    *(double *)variable = g_key_file_get_double(file, GROUP, key, error);
  else if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY && !*(char ***)variable && *value)
    g_shell_parse_argv(value, NULL, variable, error);
  else if (entry->arg == G_OPTION_ARG_FILENAME && !*(char **)variable && *value)
    *(char **)variable = g_steal_pointer(&value);
}

void settings_file_apply(const char *path, const GOptionEntry *entries) {
  g_autoptr(GKeyFile) file = load(path);
  g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, NULL);
  for (char **key = keys; *key; key++) {
    if (g_strv_contains((const char *const *)key + 1, *key))
      fatal_usage("%s sets `%s` twice. Set it once; the items of a list go on one line.", path, *key);
    g_autofree char *name = g_strdelimit(g_ascii_strdown(*key, -1), "_", '-');
    const GOptionEntry *entry = entries;
    while (entry->long_name && !g_str_equal(entry->long_name, name))
      entry++;
    if (!entry->long_name || entry->short_name == 'C')
      fatal_usage("%s has the unknown key `%s`. The keys are the options of `turboprop optimize --help`.",
                  path, *key);
    g_autoptr(GError) error = NULL;
    apply(file, *key, entry, &error);
    if (error)
      fatal_usage("%s: `%s`: %s", path, *key, error->message);
  }
}
