// A function's name without what differs between ABIs.
#pragma once

#include <glib.h>

// Each of `names` demangled, or as it is. A static function's FILE: stays ahead of it.
GPtrArray *names_demangle(const char *demangler, const GPtrArray *names);

char *name_without_abi(const char *mangled, const char *demangled);
