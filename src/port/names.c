// A mangled name cannot be edited as text: it refers back to earlier types by number, and which types are
// equal differs between targets.
#include "port/names.h"

#include "base/demangle.h"

#include <string.h>

// size_t and the 64-bit types are long on one ABI and long long on another, in literals too. libc++ tags its
// functions with its version and modes.
char *name_without_abi(const char *demangled) {
  static GRegex *differences, *file_type;
  if (!differences) {
    differences = g_regex_new("(?<=\\blong) long\\b|(?<=[0-9]l|[0-9]ul)l\\b|\\[abi:[^]]*\\]",
                              G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    file_type = g_regex_new("\\b(_IO_FILE|_iobuf|__sFILE)\\b", G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
  }
  g_autofree char *shorter = g_regex_replace_literal(differences, demangled, -1, 0, "", 0, NULL);
  return g_regex_replace_literal(file_type, shorter, -1, 0, "FILE", 0, NULL);
}

char name_variant(const char *mangled) {
  char variant = 0;
  for (const char *next = mangled_part(mangled); next && *next; next++)
    if (strchr("CD", *next) && g_ascii_isdigit(next[1]) && next[2] && strchr("BEI", next[2]))
      variant = next[1];
  return variant;
}
