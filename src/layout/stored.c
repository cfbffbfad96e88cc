#include "layout/stored.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"

static void stored_function_free(void *data) {
  struct stored_function *function = data;
  g_free(function->module);
  g_strfreev(function->names);
  g_ptr_array_unref(function->lines);
  g_free(function);
}

struct stored_layout *stored_layout_read(const char *cc_path, const char *ld_path) {
  struct stored_layout *layout = g_new(struct stored_layout, 1);
  *layout = (struct stored_layout){g_ptr_array_new_with_free_func(stored_function_free), file_lines(ld_path)};
  g_autoptr(GPtrArray) lines = file_lines(cc_path);
  if (!lines->len || !g_str_equal(lines->pdata[0], "v1"))
    fatal("%s does not start with `v1`, so it is damaged. Restore it, or run `turboprop optimize` again.",
          cc_path);
  struct stored_function *function = NULL;
  for (guint i = 1; i < lines->len; i++) {
    const char *line = lines->pdata[i], *before = lines->pdata[i - 1];
    if (g_str_has_prefix(line, "f ") && line[2]) {
      function = g_new(struct stored_function, 1);
      *function = (struct stored_function){*before == 'm' ? g_strdup(before) : NULL,
                                           g_strsplit(line + 2, " ", -1), strings_new()};
      g_ptr_array_add(layout->functions, function);
    } else if (function && strchr("cp", *line)) {
      strings_add(function->lines, line);
    } else if (!strchr("#mgh", *line)) {
      fatal("%s is damaged at `%.60s`. Restore it, or run `turboprop optimize` again.", cc_path, line);
    }
  }

  return layout;
}

static void append_function(GString *text, const struct stored_function *function) {
  if (function->module)
    g_string_append_printf(text, "%s\n", function->module);
  g_autofree char *names = g_strjoinv(" ", function->names);
  g_string_append_printf(text, "f %s\n", names);
  for (guint i = 0; i < function->lines->len; i++)
    g_string_append_printf(text, "%s\n", (const char *)function->lines->pdata[i]);
}

void stored_layout_write(const struct stored_layout *layout, const char *cc_path, const char *ld_path) {
  g_autoptr(GString) text = g_string_new("v1\n");
  for (guint i = 0; i < layout->functions->len; i++)
    append_function(text, layout->functions->pdata[i]);
  file_write(cc_path, text->str, (gssize)text->len);
  file_write_lines(ld_path, layout->symbols);
}

char *stored_layout_for(const struct stored_layout *layout, GHashTable *defined) {
  GString *text = NULL;
  for (guint i = 0; i < layout->functions->len; i++) {
    const struct stored_function *function = layout->functions->pdata[i];
    char **name = function->names;
    while (*name && !g_hash_table_contains(defined, *name))
      name++;
    if (*name)
      append_function(text = text ? text : g_string_new("v1\n"), function);
  }
  return text ? g_string_free(text, FALSE) : NULL;
}

GArray *stored_line_blocks(const char *line) {
  GArray *ids = array_new(uint32_t);
  for (const char *next = line; (next = strpbrk(next, G_CSET_DIGITS)); next = strchrnul(next, ' '))
    array_add(ids, uint32_t, (uint32_t)g_ascii_strtoull(next, NULL, 10));
  return ids;
}

GHashTable *stored_function_blocks(const struct stored_function *function) {
  GHashTable *set = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < function->lines->len; i++) {
    g_autoptr(GArray) ids = stored_line_blocks(function->lines->pdata[i]);
    array_for (const uint32_t, id, ids)
      g_hash_table_add(set, GUINT_TO_POINTER(*id));
  }
  return set;
}

void stored_layout_free(struct stored_layout *layout) {
  g_ptr_array_unref(layout->functions);
  g_ptr_array_unref(layout->symbols);
  g_free(layout);
}

char *lasting_name(const char *name) {
  const char *suffix = strstr(name, ".llvm.");
  return suffix ? g_strndup(name, (size_t)(suffix - name)) : g_strdup(name);
}

GHashTable *functions_by_lasting_name(const struct address_map *map) {
  GHashTable *table =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
  for (struct function *function = map->functions; function < map->functions + map->function_count;
       function++)
    for (uint32_t i = 0; i < function->name_count; i++) {
      g_autofree char *name = lasting_name(function->names[i].name);
      if (!g_hash_table_contains(table, name))
        g_hash_table_insert(table, g_strdup(name), g_ptr_array_new());
      g_ptr_array_add(g_hash_table_lookup(table, name), function);
    }
  return table;
}

bool function_has_name(const struct function *function, const char *name) {
  for (uint32_t i = 0; i < function->name_count; i++)
    if (g_str_equal(function->names[i].name, name))
      return true;
  return false;
}
