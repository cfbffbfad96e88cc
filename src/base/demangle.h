// C++ names for people, from the toolchain's own demangler.
#pragma once

#include <glib.h>

// Each of `names` demangled, or as it is. The file ahead of a static function's name in a profile stays.
GPtrArray *demangle_all(const char *demangler, const GPtrArray *names);

// The mangled symbol in such a name, or NULL.
const char *mangled_part(const char *name);
