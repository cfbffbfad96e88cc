// Lets a command line for generate_propeller_profiles or create_llvm_prof work as one for `layout`.
#pragma once

#include <glib.h>
#include <stdbool.h>

bool is_peer_name(const char *program);

// Returns the arguments with those programs' own flags rewritten as `entries` has them.
char **translate_peer_flags(char *const *argv, const GOptionEntry *entries);
