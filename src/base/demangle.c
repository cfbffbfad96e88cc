#include "base/demangle.h"

#include "base/error.h"
#include "base/process.h"
#include "base/strings.h"

const char *mangled_part(const char *name) {
  const char *colon = strrchr(name, strchr(name, ';') ? ';' : ':'), *symbol = colon ? colon + 1 : name;
  return g_str_has_prefix(symbol, "_Z") ? symbol : NULL;
}

GPtrArray *demangle_all(const char *demangler, const GPtrArray *names) {
  g_autoptr(GString) lines = g_string_new(NULL);
  for (const char *const *name = strings_vector(names); *name; name++)
    if (mangled_part(*name))
      g_string_append_printf(lines, "%s\n", mangled_part(*name));
  g_autofree char *output =
      !lines->len ? g_strdup("")
                  : command_output(&(struct command){.argv = STRINGS(demangler, "--no-strip-underscore"),
                                                     .input = lines->str});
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
