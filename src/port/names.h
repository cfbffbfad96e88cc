// A function's name without what differs between ABIs.
#pragma once

#include <glib.h>

char *name_without_abi(const char *demangled);

// Tells apart the variants of a constructor or a destructor, which demangle alike.
char name_variant(const char *mangled);
