#include "pgo/frontend.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/strings.h"

#include <inttypes.h>

// The string that starts at a quote. LLVM escapes a byte as a backslash and two digits.
static char *unquote(const char *text) {
  GString *bytes = g_string_new(NULL);
  for (text++; *text && *text != '"'; text++) {
    bool escaped = *text == '\\' && g_ascii_isxdigit(text[1]) && g_ascii_isxdigit(text[2]);
    g_string_append_c(
        bytes, escaped ? (char)(g_ascii_xdigit_value(text[1]) * 16 + g_ascii_xdigit_value(text[2])) : *text);
    text += escaped ? 2 : text[0] == '\\' && text[1] == '\\';
  }
  return g_string_free(bytes, FALSE);
}

// The name after an @. A first byte of 1 only says that it takes no prefix.
static char *global_name(const char *at) {
  g_autofree char *name = at[1] == '"' ? unquote(at + 1) : g_strndup(at + 1, strcspn(at + 1, "(, "));
  return g_strdup(name + (*name == '\1'));
}

// What follows `label` in the line, or NULL.
static const char *after(const char *line, const char *label) {
  const char *found = strstr(line, label);
  return found ? found + strlen(label) : NULL;
}

static guint number_after(const char *line, const char *label) {
  const char *digits = after(line, label);
  return digits ? (guint)g_ascii_strtoull(digits, NULL, 10) : 0;
}

void frontend_list_accepted(char *ir, GString *accepted) {
  g_autofree char *source = g_strdup("");
  for (const char *line; (line = take_line(&ir));) {
    if (g_str_has_prefix(line, "source_filename = \"")) {
      g_free(source);
      source = unquote(strchr(line, '"'));
    }
    if (!g_str_has_prefix(line, "define ") || !strstr(line, " !prof !") || !strchr(line, '@'))
      continue;
    g_autofree char *name = global_name(strchr(line, '@'));
    if (g_str_has_prefix(line, "define internal "))
      g_string_append_printf(accepted, "%s:", path_name(source));
    g_string_append_printf(accepted, "%s\n", name);
  }
}

struct counted {
  const char *name;
  uint64_t hash;
  guint counters, subprogram;
};

// From a call such as @llvm.instrprof.increment(ptr @__profn_f, i64 24, i32 1, i32 0).
static void add_counted(GArray *functions, GHashTable *names, const char *call, guint subprogram) {
  g_autofree char *variable = global_name(strchr(call, '@'));
  const char *name = g_hash_table_lookup(names, variable), *hash = g_strrstr(call, ", i64 ");
  if (name && hash)
    array_add(functions, struct counted, name, (uint64_t)g_ascii_strtoll(after(hash, "i64 "), NULL, 10),
              number_after(hash, "i32 "), subprogram);
}

static char *place_of(GHashTable *metadata, guint subprogram) {
  const char *definition = g_hash_table_lookup(metadata, GUINT_TO_POINTER(subprogram));
  const char *file =
      definition ? g_hash_table_lookup(metadata, GUINT_TO_POINTER(number_after(definition, " file: !")))
                 : NULL;
  if (!file || !strchr(file, '"'))
    return g_strdup("");
  g_autofree char *path = g_strdelimit(unquote(strchr(file, '"')), "\t\n", ' ');
  return g_strdup_printf("%s:%u", path_name(path), number_after(definition, " line: "));
}

char *frontend_list_functions(char *ir) {
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr(GHashTable) metadata = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) functions = array_new(struct counted);
  const char *uncounted = NULL; // the open function's first line, until its first counter
  for (char *line; (line = take_line(&ir));) {
    const char *call = NULL;
    if (*line == '@' && g_str_has_prefix(line + 1 + (line[1] == '"'), "__profn_") && strstr(line, "] c\""))
      g_hash_table_insert(names, global_name(line), unquote(after(line, "] c")));
    else if (g_str_has_prefix(line, "define "))
      uncounted = line;
    else if (*line == '!' && (strstr(line, "= distinct !DISubprogram(") || strstr(line, "= !DIFile(")))
      g_hash_table_insert(metadata, GUINT_TO_POINTER(number_after(line, "!")), line);
    else if (uncounted && (call = after(line, "call void @llvm.instrprof.increment(ptr ")) && *call == '@') {
      add_counted(functions, names, call,
                  strstr(uncounted, " !dbg !") ? number_after(uncounted, " !dbg !") : G_MAXUINT);
      uncounted = NULL;
    }
  }
  GString *text = g_string_new(NULL);
  array_for (const struct counted, function, functions) {
    g_autofree char *place = place_of(metadata, function->subprogram);
    g_string_append_printf(text, "%" PRIu64 "\t%u\t%s\t%s\n", function->hash, function->counters, place,
                           function->name);
  }
  return g_string_free(text, FALSE);
}
