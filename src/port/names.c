// A mangled name cannot be edited as text: it refers back to earlier types by number, and which types are
// equal differs between targets.
#include "port/names.h"

#include "base/error.h"
#include "base/process.h"
#include "base/strings.h"

static const char *mangled_part(const char *name) {
  const char *colon = strrchr(name, ':'), *symbol = colon ? colon + 1 : name;
  return g_str_has_prefix(symbol, "_Z") ? symbol : NULL;
}

GPtrArray *names_demangle(const char *demangler, const GPtrArray *names) {
  g_autoptr(GString) lines = g_string_new(NULL);
  for (const char *const *name = strings_vector(names); *name; name++)
    if (mangled_part(*name))
      g_string_append_printf(lines, "%s\n", mangled_part(*name));
  g_autofree char *output = command_output(
      &(struct command){.argv = STRINGS(demangler, "--no-strip-underscore"), .input = lines->str});
  if (!output)
    fatal("%s failed. Install it again.", demangler);
  char *rest = output;
  GPtrArray *demangled = strings_new();
  for (const char *const *name = strings_vector(names); *name; name++) {
    const char *symbol = mangled_part(*name), *line = symbol ? take_line(&rest) : NULL;
    if (line)
      strings_addf(demangled, "%.*s%s", (int)(symbol - *name), *name, line);
    else
      strings_add(demangled, *name);
  }
  return demangled;
}

// size_t and the 64-bit types are long on one ABI and long long on another, in literals too. libc++ tags its
// functions with its version and modes.
char *name_without_abi(const char *mangled, const char *demangled) {
  static GRegex *differences, *file_type;
  if (!differences) {
    differences = g_regex_new("(?<=\\blong) long\\b|(?<=[0-9]l|[0-9]ul)l\\b|\\[abi:[^]]*\\]",
                              G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    file_type = g_regex_new("\\b(_IO_FILE|_iobuf|__sFILE)\\b", G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
  }
  g_autofree char *shorter = g_regex_replace_literal(differences, demangled, -1, 0, "", 0, NULL);
  GString *name = g_string_new(NULL);
  g_autofree char *plain = g_regex_replace_literal(file_type, shorter, -1, 0, "FILE", 0, NULL);
  g_string_append(name, plain);
  // The variants of a constructor or a destructor demangle alike.
  for (const char *next = mangled_part(mangled); next && *next; next++)
    if (strchr("CD", *next) && g_ascii_isdigit(next[1]) && next[2] && strchr("BEI", next[2]))
      g_string_append_len(name, next, 2);
  return g_string_free(name, FALSE);
}
