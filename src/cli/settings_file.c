#include "cli/settings_file.h"

#include "base/error.h"
#include "base/settings.h"

#define GROUP "optimize"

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
  g_autoptr(GKeyFile) file = settings_load(path, GROUP, false);
  g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, NULL);
  for (char **key = keys; *key; key++) {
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
